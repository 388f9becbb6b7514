"""Raising an error for an option that the search would silently ignore."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from evoframe.algorithms import Algorithm
from evoframe.core.errors import UsageError
from evoframe.engine.stage import Stage
from evoframe.engine.toolbox import SLOTS, offered_by, registered
from evoframe.operators import is_new

DEAP_SLOTS = {
    "evaluate": "Pass the fitness function itself",
    "map": "To evaluate in parallel, use workers= or executor=",
    "clone": "Genomes are copied as arrays",
    "individual": "Candidates come from the encoding, or from initial=",
    "population": "Candidates come from the encoding, or from initial=",
}


def refuse_unused_starts(stage: Stage) -> None:
    algorithm, search, budget = stage.algorithm, stage.search, stage.limits.evaluations
    starts = search.initial[is_new(search.initial, (search.known or stage.none).genomes)]
    if len(starts) > 1 and algorithm.default_size(search.encoding) == 1:
        raise UsageError(
            f"{algorithm.name} trains one candidate, and initial= holds {len(starts):,}. "
            "Give one, or use ega."
        )
    if len(starts) > budget and np.sum(stage.constraints.violations(starts) == 0) > budget:
        raise UsageError(
            f"initial= holds {len(starts):,} candidates, and max_evaluations leaves {budget:,.0f} "
            "evaluations for them. Give fewer, or allow more."
        )


def refuse_unused_slots(stage: Stage, toolbox: Any) -> Callable[[], None]:
    """Returns a second check, for after generation 1, as an algorithm need not name its slots."""
    algorithm, search = stage.algorithm, stage.search
    given = {slot for slot, op in registered(toolbox, search.problem).items() if op is not None}
    for slot in sorted(given & DEAP_SLOTS.keys()):
        raise UsageError(
            f"evoframe never calls the toolbox's {slot!r}. {DEAP_SLOTS[slot]}, and unregister it."
        )
    is_trainer = algorithm.patience(search) is None
    called = algorithm.operators().keys() if is_trainer else algorithm.slots(search)
    if called is not None:
        unused = given - set(called)
        if "climb" in called:  # a climber that is not the algorithm's may ask for a local search
            offered = offered_by(search.problem, algorithm)
            unused &= {*SLOTS} if "climb" in given else {*SLOTS} | (unused - offered.keys())
        _refuse(algorithm, unused)
        return lambda: None

    doubtful = (given & {*SLOTS}) | ({"improve"} & vars(search.toolbox).keys())
    doubtful -= algorithm.operators().keys()
    for slot in doubtful - {"improve"}:
        operator = partial(_noting, stage.slots_used, slot, getattr(search.toolbox, slot))
        setattr(search.toolbox, slot, operator)
    return lambda: _refuse(algorithm, doubtful - stage.slots_used)


def _noting(used: set[str], slot: str, operator: Any, /, *arguments: Any, **keywords: Any) -> Any:
    used.add(slot)
    return operator(*arguments, **keywords)


def _refuse(algorithm: Algorithm[Any], slots: Collection[str]) -> None:
    if slots:
        raise UsageError(
            f"In this search {algorithm.name} never calls {' or '.join(map(repr, sorted(slots)))}. "
            "Leave it out, or change the algorithm or its options."
        )
