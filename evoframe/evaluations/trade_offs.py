"""The Pareto front of a result, as its user reads it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.errors import UsageError, unknown
from evoframe.evaluations.front import nearest_to_ideal
from evoframe.evaluations.rows import as_objects
from evoframe.evaluations.table import apart, frame_of, objectives_of, signs_of, variables_of

if TYPE_CHECKING:
    from pandas import DataFrame

PerObjective: TypeAlias = Sequence[float] | Mapping[str, float] | Array

MOST_EXACT = 8
"""Objectives. The exact hypervolume takes about ten times as long for each further one."""


@dataclass(frozen=True, eq=False)
class Front:
    """The Pareto front: the best trade-offs, from the best in the first objective to the worst.

    Attributes
    ----------
    candidates : list
    fitness : array
        A row for each candidate, and a column for each objective.
    answers : list or None
        Each candidate as the problem presents it, if it does.

    Examples
    --------
    >>> def cost_and_gain(bits):
    ...     return bits.sum(), bits @ [1, 2, 4]
    >>> directions = {"cost": "minimize", "gain": "maximize"}
    >>> front = ef.optimize(cost_and_gain, ef.Bits(3), directions, seed=1).front
    >>> front.choose(weights={"gain": 1})
    array([1, 1, 1])
    """

    candidates: list[Any]
    fitness: Floats
    """A row for each candidate, and a column for each objective."""
    answers: list[Any] | None = None
    """Each candidate as the problem presents it, if it does."""
    objectives: dict[str, str] = field(default_factory=dict, repr=False)
    """Each objective's name and direction. Without them, all are minimised."""
    parts: tuple[str, ...] = field(default=(), repr=False)
    """The names of a `Record`'s fields."""
    feasible: bool = field(default=True, repr=False)
    """If no candidate was feasible, the front is of those that came nearest."""

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} candidates>"

    def table(self) -> "DataFrame":
        """The front as a pandas DataFrame, with a row for each candidate.

        The columns are the candidate (a `Record`'s fields by name) and each objective by name.

            result.front.table().query("mass < 3")
        """
        frame: DataFrame = frame_of(self.columns())
        return frame

    def hypervolume(self, reference: PerObjective) -> float:
        """The volume of all scores that are better than `reference`, and no better than the front.

        Parameters
        ----------
        reference
            The worst value of interest for each objective, in order or by name: a high one where
            it is minimised, and a low one where it is maximised.

        Returns
        -------
        A float, greater for a better front. Infeasible candidates add nothing, nor do those that
        fail to beat the reference in every objective. Past eight objectives it is an estimate.

        Examples
        --------
            result.front.hypervolume({"mass": 10, "strength": 0})
        """
        import moocore

        corner, costs = self._signs * self._in_order(reference, "reference"), self._costs
        costs = costs[(costs < corner).all(axis=1)]
        if not (self.feasible and len(costs)):
            return 0.0
        if np.isinf(costs).any():
            return math.inf
        measure = moocore.hypervolume if len(corner) <= MOST_EXACT else moocore.hv_approx
        return float(measure(costs, ref=corner))

    def choose(self, weights: PerObjective | None = None) -> Any:
        """The candidate that suits these priorities best.

        Parameters
        ----------
        weights
            How much each objective matters, from 0 up, in order or by name. One that a dict leaves
            out has 0. Units and directions play no part. Equal weights give `result.best`.

        Returns
        -------
        The candidate with the least weighted sum of squared distances from the best of each
        objective, where a distance is a share of that objective's range on the front.

        Examples
        --------
            result.front.choose(weights={"mass": 3, "strength": 1})
        """
        shares = self._in_order(
            [1] * len(self._signs) if weights is None else weights, "weights", 0
        )
        if shares.min() < 0 or not shares.any():
            raise UsageError(
                f"The weights must be 0 or more, and not all 0, but are {weights!r}. An objective "
                "that is maximised takes a positive weight too."
            )
        counts = shares > 0
        costs = np.where(np.isnan(self._costs), np.inf, self._costs)[:, counts]
        return self.candidates[nearest_to_ideal(costs, shares[counts] / shares.max())]

    def columns(self) -> dict[str, Array]:
        """Those of `table`, as arrays."""
        scores = dict(zip(self._directions, self.fitness.T.copy(), strict=True))
        notes = {} if self.feasible else {"feasible": np.zeros(len(self), bool)}
        notes |= {} if self.answers is None else {"answer": as_objects(self.answers)}
        scores |= apart(notes, set(scores), "candidate.")
        return apart(variables_of(self.candidates, self.parts), set(scores), "candidate.") | scores

    def described(
        self, objectives: dict[str, str], encoding: Mapping[str, Any], feasible: bool
    ) -> Self:
        """With the facts of its run. `encoding` is as `describe` gives it."""
        parts = tuple(encoding.get("parts", ()))
        return replace(self, objectives=objectives, parts=parts, feasible=feasible)

    @property
    def _directions(self) -> dict[str, str]:
        return self.objectives or objectives_of(["minimize"] * self.fitness.shape[1])

    @property
    def _signs(self) -> Floats:
        return signs_of(self._directions.values())

    @property
    def _costs(self) -> Floats:
        return self._signs * self.fitness

    def _in_order(self, given: Any, what: str, default: float | None = None) -> Floats:
        """A finite number for each objective."""
        names, values = list(self._directions), given
        if hasattr(given, "keys"):  # a pandas Series too
            for name in (key for key in dict(given) if key not in names):
                raise UsageError(unknown("objective", str(name), names))
            values = [given.get(name, default) for name in names]
        try:
            numbers = np.array(values, np.float64)
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if numbers.shape != (len(names),) or not np.isfinite(numbers).all():
            raise UsageError(
                f"The {what} must have a finite number for each of {', '.join(names)}, in that "
                f"order or by name, not {given!r}."
            )
        return numbers
