"""The result of a run, and the status that observers get during it."""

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
    """The result of a run.

    Attributes
    ----------
    best, fitness
        The best candidate that was evaluated, and its objective value.
    feasible : bool, violation : float
        Whether it meets the constraints, and its total constraint violation.
    front : Front or None
        With several objectives, the Pareto front.
    evaluations, generations, failures, seconds
        The counts of evaluations, generations and failed evaluations, and the run time.
    algorithm, seed, stop_reason
        Which algorithm ran, the seed that reproduces the run, and why it stopped.
    population
        The last population, best first.
    history, logbook
        Statistics for each generation: as columns by name, and as a DEAP `Logbook`.
    answer, metrics, model
        What the problem's `present`, `metrics` and `model` returned, if it has them.

    Examples
    --------
    >>> result = ef.maximize(sum, ef.Bits(500), max_evaluations=200, seed=1)
    >>> result.stop_reason, len(result.table())
    ('max_evaluations', 200)
    """

    def table(self) -> "DataFrame":
        """Every evaluation, in the order in which the candidates were proposed.

        Beyond ten million genes, only slow and failed evaluations and those that improved the best
        so far are kept, and a warning says so.

        Returns
        -------
        pandas.DataFrame
            A row per evaluation. The columns are the candidate (a `Record`'s fields by name),
            `fitness` or each objective, each constraint's value, the extras, `error` and `seconds`.

        Examples
        --------
        >>> result = ef.maximize(sum, ef.Bits(500), max_evaluations=50, seed=1)
        >>> list(result.table())
        ['candidate', 'fitness', 'error', 'seconds']
        """
        tables = self.tables()
        frame: DataFrame = as_frame(tables)
        warning = incompleteness(tables, self.evaluations)
        frame.attrs["complete"] = warning is None
        if warning:
            warnings.warn(warning, stacklevel=2)
        return frame

    def plot(self) -> "Figure":
        """Plot the convergence, the diversity and the self-adapted rates.

        Returns
        -------
        matplotlib.figure.Figure
            One figure with all the plots, including the Pareto front if there is one.

        Examples
        --------
        >>> figure = ef.maximize(sum, ef.Bits(500), max_evaluations=50, seed=1).plot()
        >>> figure.axes[0].get_title()
        'Convergence'
        """
        from evoframe.report.search import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from evoframe.report.page import snippet

        return snippet(self)


@dataclass(frozen=True)
class Status:
    """The progress of a run, which observers get after each generation.

    Attributes
    ----------
    problem, stage : str
    generation, evaluations : int
    fitness, feasible
        The best fitness so far in this stage, and whether its candidate meets the constraints.
    seconds : float
    done : float or None
        The fraction of the budget that is spent, if there is a budget.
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
    """The fraction of the budget that is spent, or None if the run has no budget."""
    record: dict[str, float]
    """This generation's row of the history."""
