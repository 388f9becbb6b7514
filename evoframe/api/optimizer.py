"""Ask and tell, for those who own their loop."""

from collections.abc import Iterable, Mapping, Sequence, Set
from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from evoframe.api.execution import seed_of
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.score import Score
from evoframe.encodings import Encoding
from evoframe.engine import RunOptions
from evoframe.engine.evaluator import Job
from evoframe.engine.options import LIMITS, SEARCH
from evoframe.engine.stage import Stage
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.problem import Direction
from evoframe.plugin.result import Result

NO_LOCAL_SEARCH = "An Optimizer runs no local search. Take it out of the toolbox."


class Optimizer:
    """The same search as `minimize` or `maximize` makes, with you scoring the candidates.

    `options` are those run options that define or limit a search, and `seed`.
    """

    def __init__(
        self,
        encoding: Encoding,
        direction: Direction | Sequence[Direction] = "minimize",
        **options: Any,
    ) -> None:
        given = RunOptions(**options)
        if idle := options.keys() - {*SEARCH, *LIMITS, "seed"}:
            raise UsageError(f"An Optimizer leaves the loop to you, so it takes no {min(idle)}=.")
        problem = FunctionProblem(self.ask, encoding, direction, batch=False)
        search = RunOptions(**given.only(SEARCH))
        self._stage = Stage(problem, search, given.only(LIMITS), seed_of(given))
        self._stage.refuse_unused(given)
        if hasattr(self._stage.loop.search.toolbox, "improve"):
            raise UsageError(NO_LOCAL_SEARCH)
        self._began = perf_counter()
        self._stop_reason = ""
        self._jobs = self._stage.loop.jobs(self._after_generation)
        self._job = self._advance(None)

    @property
    def done(self) -> bool:
        """Whether a limit has been reached, or the search has stalled."""
        return self._job is None

    def ask(self) -> list[Any]:
        """The candidates to score next: the same until they are told, and none once `done`."""
        if self._job is None:
            return []
        return list(self._stage.evaluator.encoding.candidates(self._job.genomes))

    def tell(self, values: Iterable[Any]) -> None:
        """A fitness or a `Score` for each candidate asked, in order. NaN ranks last."""
        answers, asked = _in_order(values), len(self._job or ())
        if len(answers) != asked:
            raise UsageError(
                f"tell needs a value for each of {asked} candidates, not {len(answers)}."
            )
        if self._job is not None:
            scored = self._stage.evaluator.read_each(
                self._job.genomes, answers, "The caller of tell"
            )
            self._job = self._advance(scored)

    @property
    def result(self) -> Result:
        """The search so far."""
        ending = self._stage.loop.ending(self._stop_reason or "running")
        if not ending.has_scored:
            raise UsageError("There is no result until tell has been given a score.")
        return self._stage.result(ending, perf_counter() - self._began)

    def _advance(self, scored: Population | None) -> Job | None:
        try:
            job = next(self._jobs) if scored is None else self._jobs.send(scored)
        except StopIteration as end:
            if end.value is None:
                raise UsageError("An earlier error has ended this Optimizer's search.") from None
            self._stop_reason = end.value
            return None
        if job.slot:
            raise UsageError(NO_LOCAL_SEARCH)
        return job

    def _after_generation(self, record: dict[str, float]) -> str | None:
        if record["gen"] == 1:
            self._stage.check_slots_used()
        late = perf_counter() - self._began >= self._stage.loop.referee.limits.seconds
        return "max_seconds" if late else None


def _in_order(values: Any) -> list[Any]:
    """The values as a list, if it is plain which candidate each belongs to."""
    index = list(values.index) if hasattr(values, "iloc") else []
    shuffled = set(index) == set(range(len(index))) and index != sorted(index)
    unordered = isinstance(values, Mapping | Set | str | bytes) or hasattr(values, "columns")
    if unordered or shuffled or not isinstance(values, Iterable):
        raise UsageError(
            "tell takes a list with a value for each candidate, in the order that ask gave them, "
            f"not {'a shuffled' if shuffled else 'a'} {type(values).__name__}."
        )
    if isinstance(values, Sequence) and len(values) > 1:
        for parts in zip(*map(_parts, values), strict=True):
            if isinstance(parts[0], list | np.ndarray) and len(set(map(id, parts))) == 1:
                raise UsageError(
                    "tell got one and the same list for every candidate, so only its last "
                    "contents are left. Give each candidate a copy."
                )
    return list(map(deepcopy, values))  # a generator may refill what it has yielded


def _parts(answer: Any) -> tuple[Any, Any]:
    return (answer.value, answer.violations) if isinstance(answer, Score) else (answer, None)
