"""What a run gives back, and what an observer sees on the way."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.store import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COUNTS = {"stage", "gen", "nevals", "evaluations", "restarts", "front"}


@dataclass(frozen=True, eq=False)
class Front:
    """The best trade-offs of several objectives, from the best in the first to the worst."""

    candidates: list[Any]
    fitness: Floats
    """A row for each candidate, and a column for each objective."""

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} candidates>"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a run. It holds data alone: reading it evaluates nothing."""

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
    stages: tuple["Result", ...] = ()
    """The result of each stage, where the problem has a plan."""
    metrics: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What could not be measured or saved after the search. The notes say it too."""
    model: Any = None
    out: Path | None = None

    @property
    def feasible(self) -> bool:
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
        """The headline facts, as JSON values."""
        names = ["problem", "algorithm", "seed", "fitness", "feasible", "evaluations"]
        names += ["failures", "generations", "stop_reason", "seconds", "out", "metrics"]
        names += ["front"] * (self.front is not None)
        return {name: plain(getattr(self, name)) for name in names}

    def plot(self) -> "Figure":
        """Convergence, diversity and the self-adapted rates, as a matplotlib figure."""
        from evoframe.report.search import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from evoframe.report.page import snippet

        return snippet(self)

    def __repr__(self) -> str:
        names = ["best", "fitness", "feasible", "evaluations", "stop_reason", "algorithm", "seed"]
        names += ["front"] * (self.front is not None)
        names += ["metrics"] * bool(self.metrics)
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def as_text(fitness: Any) -> str:
    return ", ".join(f"{value:.6g}" for value in np.ravel(fitness))


def rows_of(history: dict[str, Floats]) -> list[tuple[float, ...]]:
    """The history row by row, with counts as ints."""
    columns = [
        [n if math.isnan(n) else int(n) for n in column.tolist()]
        if name in COUNTS
        else column.tolist()
        for name, column in history.items()
    ]
    return list(zip(*columns, strict=True))


@dataclass(frozen=True)
class Status:
    """Where a run stands after a generation."""

    problem: str
    stage: str
    generation: int
    evaluations: int
    fitness: Any
    """The best so far in this stage."""
    feasible: bool
    seconds: float
    done: float | None
    """The share of the budget that is spent, or None where the run goes on until it stalls."""
    record: dict[str, float]
    """This generation's row of the history."""
