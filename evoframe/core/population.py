"""Scored candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Array, Floats, Genomes, Ints


@dataclass(frozen=True, init=False)
class Population:
    """Scored candidates, as arrays with a row for each. It can be sliced, added and ranked.

    Parameters
    ----------
    genomes : array
    cost : array
        The fitness, negated where it is maximised, so lower is always better.
    violation : array
        0 for a feasible candidate. One that could not be scored has infinity here and as its cost.
    traits, repeats, costs : array, optional
        The algorithm's own values for each candidate; under noise, how many scores a cost is the
        mean of; and with several objectives, a column of costs for each.

    Examples
    --------
    >>> import numpy as np
    >>> cost, violation = np.array([3.0, 1.0, 2.0]), np.array([0, 0.5, 0])
    >>> ef.Population(np.eye(3), cost, violation).ranked().cost  # the infeasible one last
    array([2., 3., 1.])
    """

    genomes: Genomes
    cost: Floats
    violation: Floats
    traits: Floats | None = None
    """Whatever the algorithm has each candidate carry, such as its own mutation rate."""
    repeats: Floats | None = None
    """In a noisy run, how many scores each cost is the mean of."""
    costs: Floats | None = None
    """With several objectives, a column for each, of which `cost` is the first."""

    def __init__(
        self,
        genomes: Genomes,
        cost: Floats,
        violation: Floats,
        traits: Floats | None = None,
        repeats: Floats | None = None,
        costs: Floats | None = None,
    ) -> None:
        # Three times as fast as a frozen dataclass's own, and a generation makes many.
        own = self.__dict__
        own["genomes"], own["cost"], own["violation"] = genomes, cost, violation
        own["traits"], own["repeats"], own["costs"] = traits, repeats, costs

    @classmethod
    def of(cls, genomes: Genomes, costs: Floats, violation: Floats) -> "Population":
        """From a column of costs for each objective."""
        return cls(genomes, costs[:, 0], violation, costs=costs if costs.shape[1] > 1 else None)

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, rows: slice | Array) -> "Population":
        if type(rows) is np.ndarray and rows.dtype.kind == "i":
            return self._take(rows)
        return Population(
            self.genomes[rows],
            self.cost[rows],
            self.violation[rows],
            None if self.traits is None else self.traits[rows],
            None if self.repeats is None else self.repeats[rows],
            None if self.costs is None else self.costs[rows],
        )

    def _take(self, rows: Ints) -> "Population":
        """On matrices, `take` is much faster than indexing."""
        return Population(
            self.genomes.take(rows, 0),
            self.cost[rows],
            self.violation[rows],
            None if self.traits is None else self.traits.take(rows, 0),
            None if self.repeats is None else self.repeats[rows],
            None if self.costs is None else self.costs.take(rows, 0),
        )

    def __add__(self, other: "Population") -> "Population":
        return Population.join((self, other))

    @staticmethod
    def join(parts: Sequence["Population"]) -> "Population":
        return Population(
            np.concatenate([part.genomes for part in parts]),
            np.concatenate([part.cost for part in parts]),
            np.concatenate([part.violation for part in parts]),
            _join([part.traits for part in parts]),
            _join([part.repeats for part in parts]),
            _join_costs(parts),
        )

    def carrying(self, traits: Floats | None) -> "Population":
        return Population(self.genomes, self.cost, self.violation, traits, self.repeats, self.costs)

    def order(self) -> Ints:
        """Row numbers, best first: less violation wins, then less cost, then the earlier row."""
        if np.count_nonzero(self.violation):
            return np.lexsort((self.cost, self.violation))
        return self.cost.argsort(kind="stable")

    def ranked(self) -> "Population":
        return self[self.order()]

    def best(self) -> "Population":
        """The best candidate, as a population of one."""
        violated = np.count_nonzero(self.violation)
        row = self.order()[0] if violated else self.cost.argmin()
        return self[row : row + 1]

    def key(self, row: int = 0) -> tuple[float, float]:
        """A value that is lower for the better of two candidates."""
        return self.violation.item(row), self.cost.item(row)


def _join(columns: list[Floats | None]) -> Floats | None:
    for column in columns:
        if column is None:
            return None
    return np.concatenate(columns)  # type: ignore[arg-type]


def _join_costs(parts: Sequence[Population]) -> Floats | None:
    """Only those that were never scored lack their costs, which are infinite."""
    widths = [part.costs.shape[1] for part in parts if part.costs is not None]
    if not widths:
        return None
    return np.concatenate(
        [np.full((len(p), widths[0]), np.inf) if p.costs is None else p.costs for p in parts]
    )
