"""Ask and tell, for those who own their loop."""

from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any

from evoframe.api.execution import seed_of
from evoframe.encodings import Encoding
from evoframe.engine import RunOptions
from evoframe.engine.options import LIMITS, SEARCH
from evoframe.engine.scoring import Job
from evoframe.engine.stage import Stage
from evoframe.errors import UsageError
from evoframe.function import FunctionProblem
from evoframe.population import Population
from evoframe.problem import Direction
from evoframe.result import Result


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
        self._began = perf_counter()
        self._stop_reason = ""
        self._jobs = self._stage.loop.jobs(self._out_of_time)
        self._job = self._advance(None)

    @property
    def done(self) -> bool:
        """Whether a limit has been reached, or the search has stalled."""
        return self._job is None

    def ask(self) -> list[Any]:
        """The candidates to score next: the same until they are told, and none once `done`."""
        if self._job is None:
            return []
        return list(self._stage.scorer.encoding.candidates(self._job.genomes))

    def tell(self, values: Iterable[Any]) -> None:
        """A fitness or a `Score` for each candidate asked, in order. NaN ranks last."""
        answers, asked = list(values), len(self._job or ())
        if len(answers) != asked:
            raise UsageError(
                f"tell needs a value for each of {asked} candidates, not {len(answers)}."
            )
        if self._job is not None:
            scored = self._stage.scorer.read_each(self._job.genomes, answers, "The caller of tell")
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
            self._stop_reason = self._stop_reason or end.value
            return None
        if job.slot:
            raise UsageError("An Optimizer runs no local search. Take it out of the toolbox.")
        return job

    def _out_of_time(self, record: dict[str, float]) -> str | None:
        late = perf_counter() - self._began >= self._stage.loop.referee.limits.seconds
        return "max_seconds" if late else None
