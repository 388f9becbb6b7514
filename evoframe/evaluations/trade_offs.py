"""The Pareto front of a result, as the user sees it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.errors import UsageError, unknown
from evoframe.evaluations.front import nearest_to_ideal
from evoframe.evaluations.rows import as_objects
from evoframe.evaluations.table import (
    frame_of,
    objectives_of,
    prefix_clashes,
    signs_of,
    variables_of,
)

if TYPE_CHECKING:
    from pandas import DataFrame

PerObjective: TypeAlias = Sequence[float] | Mapping[str, float] | Array

MAX_EXACT_OBJECTIVES = 8
"""Past this the hypervolume is estimated. The exact one takes ten times as long per objective."""


@dataclass(frozen=True, eq=False)
class Front:
    """The Pareto front: the non-dominated candidates, from best to worst in the first objective.

    Attributes
    ----------
    candidates : list
        The decoded candidates.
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
    """False if no candidate was feasible. The front then holds those with the least violation."""

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} candidates>"

    def table(self) -> "DataFrame":
        """The front as a pandas DataFrame, with a row for each candidate.

        Returns
        -------
        pandas.DataFrame
            The columns are the candidate (a `Record`'s fields by name) and each objective by name.

        Examples
        --------
        >>> beam = ef.Record(width=ef.Integers(1, 3))
        >>> directions = {"mass": "minimize", "strength": "maximize"}
        >>> result = ef.optimize(lambda b: (b["width"], b["width"] ** 2), beam, directions, seed=1)
        >>> result.front.table().query("mass < 3")
           width  mass  strength
        0      1   1.0       1.0
        1      2   2.0       4.0
        """
        frame: DataFrame = frame_of(self.columns())
        return frame

    def hypervolume(self, reference: PerObjective) -> float:
        """The volume of objective space that the front dominates, up to a reference point.

        Parameters
        ----------
        reference : sequence or dict of float
            The worst value of interest for each objective, in order or by name: a high one where
            it is minimised, and a low one where it is maximised.

        Returns
        -------
        float
            Greater for a better front. Infeasible candidates add nothing, nor do those that fail to
            beat the reference in every objective. Past eight objectives it is an estimate.

        Examples
        --------
        >>> directions = {"mass": "minimize", "strength": "maximize"}
        >>> result = ef.optimize(lambda n: (n, n**2), ef.Integers(1, 3), directions, seed=1)
        >>> result.front.hypervolume({"mass": 4, "strength": 0})
        14.0
        """
        import moocore

        corner, costs = self._signs * self._in_order(reference, "reference"), self._costs
        costs = costs[(costs < corner).all(axis=1)]
        if not (self.feasible and len(costs)):
            return 0.0
        if np.isinf(costs).any():
            return math.inf
        measure = moocore.hypervolume if len(corner) <= MAX_EXACT_OBJECTIVES else moocore.hv_approx
        return float(measure(costs, ref=corner))

    def choose(self, weights: PerObjective | None = None) -> Any:
        """The candidate that suits these priorities best.

        Parameters
        ----------
        weights : sequence or dict of float, optional
            How much each objective matters, in order or by name: 0 or more, and 0 if a dict leaves
            it out. Units and directions play no part. The default, equal weights, gives
            `result.best`.

        Returns
        -------
        candidate
            The one with the smallest weighted sum of squared distances from the best value of each
            objective. Each distance is a fraction of that objective's range on the front.

        Examples
        --------
        >>> directions = {"mass": "minimize", "strength": "maximize"}
        >>> result = ef.optimize(lambda n: (n, n), ef.Integers(0, 4), directions, seed=1)
        >>> result.front.choose(weights={"mass": 3, "strength": 1})
        1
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
        """The columns of `table`, as arrays."""
        scores = dict(zip(self._directions, self.fitness.T.copy(), strict=True))
        notes = {} if self.feasible else {"feasible": np.zeros(len(self), bool)}
        notes |= {} if self.answers is None else {"answer": as_objects(self.answers)}
        scores |= prefix_clashes(notes, set(scores), "candidate.")
        return (
            prefix_clashes(variables_of(self.candidates, self.parts), set(scores), "candidate.")
            | scores
        )

    def described(
        self, objectives: dict[str, str], encoding: Mapping[str, Any], feasible: bool
    ) -> Self:
        """A copy with its run's objectives, field names and feasibility.

        `encoding` is the encoding's description, as `describe` returns it.
        """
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
        """One finite number per objective, from a sequence or from a mapping by name."""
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
