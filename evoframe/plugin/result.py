"""What a run gives back, and what an observer sees on the way."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evoframe.evaluations.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(Summary):
    """The outcome of a run: the fields of `Summary`, and ways to look at them."""

    def plot(self) -> "Figure":
        """Convergence, diversity and the self-adapted rates, as a matplotlib figure."""
        from evoframe.report.search import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from evoframe.report.page import snippet

        return snippet(self)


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
