"""One search of a run, put together from the options or taken up from a checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.population import Population
from evoframe.encodings import Encoding
from evoframe.encodings.stand_ins import for_saving
from evoframe.engine.constraints import Constraints
from evoframe.engine.evaluation import Journalling
from evoframe.engine.evaluator import Evaluator
from evoframe.engine.journal import Entry
from evoframe.engine.loop import Boundary, Ending, Loop, fitness_columns, fitness_of
from evoframe.engine.options import LIMITS, RunOptions
from evoframe.engine.pools import Pool
from evoframe.engine.recheck import Recheck, ResumeRefused
from evoframe.engine.rounds import Referee
from evoframe.engine.setup import defaults_of, set_up
from evoframe.engine.stopping import Tally, resolve
from evoframe.engine.toolbox import SLOTS
from evoframe.engine.unused import refuse_unused_slots, refuse_unused_starts
from evoframe.evaluations.front import compromise
from evoframe.evaluations.history import History
from evoframe.evaluations.summary import Front
from evoframe.operators.pareto import thinned
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.storage.archive import restore

MARKED = "Designs with a huge, round cost such as 1e9 were taken as failed, and left off the front."


@dataclass(frozen=True)
class Bookmark:
    """Where an unfinished search stands: its last boundary, and the evaluations made since."""

    boundary: Boundary
    history: dict[str, Floats]
    entries: list[Entry]
    budget: int | None
    generations: int | None


class Stage:
    def __init__(
        self,
        problem: Problem[Any],
        options: RunOptions,
        user_limits: dict[str, Any],
        seed: int,
        number: int = 0,
        bookmark: Bookmark | None = None,
    ) -> None:
        """`options` holds the search's options, with the limits that a plan sets."""
        self.seed = seed
        plan_limits = options.only(LIMITS)
        budget, generations = (
            min((part[name] for part in (user_limits, plan_limits) if name in part), default=None)
            for name in ("max_evaluations", "max_generations")
        )
        if bookmark:
            budget, generations = bookmark.budget, bookmark.generations
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number + 1,)))
        algorithm, search = set_up(problem, options, rng, budget, generations)

        local = {slot: op for slot, op in vars(search.toolbox).items() if slot not in SLOTS}
        skip_errors = options.on_error == "skip"
        self.evaluator = Evaluator(problem, search.encoding, local, skip_errors, (seed, number))
        signs, defaults = self.evaluator.signs, defaults_of(problem)
        limits = resolve(
            user_limits, plan_limits, defaults, algorithm.patience(search), signs, search
        )

        tally, state, history = Tally(), None, None
        if bookmark:
            rng.bit_generator.state = bookmark.boundary.rng
            tally, history = bookmark.boundary.tally, History(bookmark.history)
            if bookmark.boundary.state is not None:
                state = restore(algorithm.state_type(), bookmark.boundary.state)
        probing = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number + 1, 1)))
        rules = defaults.constraints + options.constraints
        constraints = Constraints(rules, search.encoding, problem.batched, skip_errors, probing)
        referee = Referee(search, constraints, limits, tally)
        self.loop = Loop(algorithm, referee, signs, state, history)
        self.check_slots_used: Callable[[], None] = lambda: None

    def refuse_unused(self, given: RunOptions) -> None:
        """Raise if the search would pass over some of the user's options."""
        algorithm, referee = self.loop.algorithm, self.loop.referee
        self.check_slots_used = refuse_unused_slots(algorithm, referee, given.toolbox)
        if given.initial is not None:
            refuse_unused_starts(algorithm, referee)

    def recheck(self, pool: Pool) -> Recheck:
        return Recheck(self.evaluator, pool, self.loop.referee.constraints, self.loop.search.noisy)

    def check_saved_scores(self, journalling: Journalling, upgraded: bool) -> None:
        """Refuse scores that no longer hold. After an upgrade, mend them instead."""
        loop, recheck = self.loop, self.recheck(journalling.pool)
        is_checked = loop.tally.best is not None and loop.tally.best.cost[0] < np.inf
        try:
            recheck.of_stage(loop.tally, loop.state.population if loop.state else None)
        except ResumeRefused:
            if not upgraded:
                raise
            loop.rescore(recheck.rescored)
            is_checked = False
        if not is_checked and upgraded:
            journalling.known.clear()
        elif not is_checked:
            journalling.recheck = recheck.of_journal

    def bookmark(self, entries: list[Entry]) -> Bookmark:
        boundary = self.loop.boundary
        history = self.loop.history.columns(boundary.tally.generation + 1)
        search = self.loop.search
        return Bookmark(boundary, history, entries, search.budget, search.generations)

    def result(self, ending: Ending, seconds: float, label: str = "") -> Result:
        return self._result(self.evaluator.encoding, ending, seconds, label)

    def saved_result(self, ending: Ending) -> Result:
        """The same with stand-ins for the user's objects, as a run folder keeps it."""
        return self._result(for_saving(self.evaluator.encoding), ending, 0.0, "")

    def _result(self, encoding: Encoding, ending: Ending, seconds: float, label: str) -> Result:
        tally, problem = ending.tally, self.evaluator.problem
        members = thinned(tally.front.trade_offs, self.loop.search.size) if tally.front else None
        best = compromise(members) if members else tally.best
        assert best is not None
        dropped = tally.front and tally.front.trade_offs is not tally.front.members
        return Result(
            problem=problem.name,
            algorithm=self.loop.algorithm.name,
            direction=problem.directions if tally.front else problem.directions[0],
            seed=self.seed,
            best=encoding.candidates(best.genomes)[0],
            fitness=fitness_of(best, self.evaluator.signs),
            violation=best.key()[0],
            evaluations=tally.evaluations,
            generations=max(tally.generation, 0),
            failures=tally.failures,
            stop_reason=ending.stop_reason,
            seconds=seconds,
            population=encoding.decode(ending.genomes),
            history=ending.history,
            label=label,
            front=self._front(members, encoding) if members else None,
            notes=[MARKED] if dropped else [],
        )

    def _front(self, members: Population, encoding: Encoding) -> Front:
        members = members.ranked()
        candidates = list(encoding.candidates(members.genomes))
        return Front(candidates, fitness_columns(members, self.evaluator.signs))
