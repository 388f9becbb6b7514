"""The data of a result, from which a report is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from evoframe.arrays import Floats
from evoframe.core.plain import plain
from evoframe.evaluations.history import rows_of
from evoframe.evaluations.table import StageTable
from evoframe.evaluations.trade_offs import Front


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What a run has found. It holds data alone: reading it evaluates nothing."""

    problem: str
    algorithm: str
    direction: str | tuple[str, ...]
    seed: int
    best: Any
    """The best candidate, decoded. With several objectives, the most balanced one of the front."""
    fitness: Any
    """Its fitness: a float, or with several objectives a tuple of them."""
    violation: float
    evaluations: int
    generations: int
    failures: int
    """How many evaluations gave NaN, or were skipped after an error."""
    stop_reason: str
    seconds: float
    population: Any
    """The last population, best first, as a decoded batch."""
    history: dict[str, Floats]
    """Columns with a row per generation."""
    label: str = ""
    front: Front | None = None
    stages: tuple[Self, ...] = ()
    """The result of each stage, where the problem has a plan."""
    answer: Any = None
    """The best candidate as the problem presents it, if it does: text or JSON values."""
    metrics: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What could not be measured or saved after the search. Each is also in `notes`."""
    model: Any = None
    out: Path | None = None
    workers: int = 1
    """How many evaluations could run at once."""
    busy: float | None = None
    """With several workers, the fraction of their time that they spent evaluating."""
    tables: Callable[[], Sequence[StageTable]] = field(default=list, repr=False)
    """Returns each stage's evaluations, which may have to be read from the run folder."""

    @property
    def feasible(self) -> bool:
        """Whether the best candidate meets every constraint."""
        return self.violation == 0

    @cached_property
    def logbook(self) -> Any:
        """The history as a `deap.tools.Logbook`."""
        from deap.tools import Logbook

        logbook = Logbook()
        logbook.header = list(self.history)
        logbook.extend(dict(zip(self.history, row, strict=True)) for row in rows_of(self.history))
        return logbook

    def summary(self) -> dict[str, Any]:
        """The main facts of the result, as a dict of JSON values."""
        names = ["problem", "algorithm", "seed", "fitness", "feasible", "evaluations"]
        names += ["failures", "generations", "stop_reason", "seconds", "out", "metrics"]
        names += [name for name in ("answer", "front") if getattr(self, name) is not None]
        summary = {name: plain(getattr(self, name)) for name in names}
        if self.front is not None and self.front.answers is None:
            del summary["front"]["answers"]
        return summary

    def __repr__(self) -> str:
        names = ["best", "fitness", "feasible", "evaluations", "stop_reason", "algorithm", "seed"]
        names += ["front"] * (self.front is not None)
        names += ["metrics"] * bool(self.metrics)
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"
