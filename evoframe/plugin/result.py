"""What a run gives back, and what an observer sees on the way."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evoframe.evaluations.summary import Summary
from evoframe.evaluations.table import as_frame, incompleteness

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Result(Summary):
    """The outcome of a run.

    Attributes
    ----------
    best, fitness
        The best candidate that was scored, and its fitness.
    feasible : bool, violation : float
        Whether it meets the constraints, and by how much it misses them.
    front : Front or None
        With several objectives, the best trade-offs.
    evaluations, generations, failures, seconds
        The effort.
    algorithm, seed, stop_reason
        What ran, the seed that repeats it, and why it ended.
    population
        The last population, best first.
    history, logbook
        A row for each generation: as columns by name, and as a DEAP `Logbook`.
    answer, metrics, model
        Whatever the problem gives of these.

    Examples
    --------
    >>> result = ef.maximize(sum, ef.Bits(500), max_evaluations=200, seed=1)
    >>> result.stop_reason, len(result.table())
    ('max_evaluations', 200)
    """

    def table(self) -> "DataFrame":
        """Every evaluation, as a pandas DataFrame with a row for each in the order of asking.

        The columns are the candidate (a `Record`'s fields by name), `fitness` or each objective,
        each constraint's value, the extras, `error` and `seconds`. Past ten million genes only
        slow, failed and new best evaluations are kept, and a warning says so.

            result.table().nsmallest(5, "fitness")
        """
        tables = self.tables()
        frame: DataFrame = as_frame(tables)
        lack = incompleteness(tables, self.evaluations)
        frame.attrs["complete"] = lack is None
        if lack:
            warnings.warn(lack, stacklevel=2)
        return frame

    def plot(self) -> "Figure":
        """Convergence, diversity and the self-adapted rates, as a matplotlib figure."""
        from evoframe.report.search import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from evoframe.report.page import snippet

        return snippet(self)


@dataclass(frozen=True)
class Status:
    """Where a run stands after a generation. Observers get one each time.

    Attributes
    ----------
    problem, stage : str
    generation, evaluations : int
    fitness, feasible
        The best score so far in this stage, and whether its candidate meets the constraints.
    seconds : float
    done : float or None
        The share of the budget that is spent, if there is a budget.
    record : dict
        This generation's row of the history.

    Examples
    --------
    >>> def enough(status):
    ...     return status.generation >= 2
    >>> ef.maximize(sum, ef.Bits(500), observers=[enough], seed=1).stop_reason
    'observer'
    """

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
