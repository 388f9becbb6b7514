"""Where a map's neurons lie, and which are neighbours."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Ints, Mask

Topology: TypeAlias = Literal["rectangular", "hexagonal"]


@dataclass(frozen=True)
class Lattice:
    """The grid of a map's neurons, which are numbered row by row from 0.

    Parameters
    ----------
    rows, columns : int
        The size of the grid.
    topology : "rectangular" or "hexagonal"
        The shape of the cells. The odd rows of a hexagonal grid lie half a step to the right.
    toroidal : bool
        Join opposite edges. A hexagonal torus needs an even number of rows.

    Examples
    --------
    >>> Lattice(2, 2, "hexagonal").positions.round(2).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.5, 0.87], [1.5, 0.87]]
    """

    rows: int
    columns: int
    topology: Topology = "rectangular"
    toroidal: bool = False

    def __post_init__(self) -> None:
        if self.hexagonal and self.toroidal and self.rows % 2 and self.rows > 1:
            raise ef.UsageError(
                f"A hexagonal torus needs an even number of rows for its edges to meet, "
                f"not {self.rows}."
            )

    def __str__(self) -> str:
        return f"{self.rows}×{self.columns} {self.topology}" + " torus" * self.toroidal

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def hexagonal(self) -> bool:
        return self.topology == "hexagonal"

    @property
    def row_height(self) -> float:
        return math.sqrt(3) / 2 if self.hexagonal else 1.0

    @cached_property
    def positions(self) -> Floats:
        """Each neuron's x and y in a drawing of the map, with neighbours 1 apart."""
        row, column = np.divmod(np.arange(self.size), self.columns)
        return np.column_stack((column + self.hexagonal * (row % 2) / 2, row * self.row_height))

    @cached_property
    def offsets(self) -> tuple[Floats, Floats]:
        """Look-up tables of the vertical and the horizontal part of a squared grid distance.

        The first is indexed by the difference of two neurons' rows, plus `rows − 1`. The second is
        indexed by the difference of their rows' parities, plus 1, and then by the difference of
        their columns, plus `columns − 1`.
        """
        stagger = np.array([[-0.5], [0], [0.5]]) * self.hexagonal
        down = self._shortest(np.arange(1.0 - self.rows, self.rows), self.rows)
        across = self._shortest(np.arange(1 - self.columns, self.columns) + stagger, self.columns)
        return np.square(down * self.row_height), np.square(across)

    def squared_distances(self, first: Ints, second: Ints) -> Floats:
        (r, c), (s, d) = np.divmod(first, self.columns), np.divmod(second, self.columns)
        down, across = self.offsets
        squares: Floats = (
            down[s - r + self.rows - 1] + across[s % 2 - r % 2 + 1, d - c + self.columns - 1]
        )
        return squares

    def touch(self, first: Ints, second: Ints) -> Mask:
        """Whether neurons' cells share an edge or a corner."""
        return self.squared_distances(first, second) < 2.5

    def edges(self) -> tuple[Ints, Ints]:
        """Every pair of neurons that are 1 apart, in both orders."""
        row, column = np.divmod(np.arange(self.size)[:, None], self.columns)
        down, across = np.divmod(np.arange(9), 3)
        around = (row + down - 1) % self.rows * self.columns + (column + across - 1) % self.columns
        pairs = np.unique(np.arange(self.size)[:, None] * self.size + around)
        first, second = np.divmod(pairs, self.size)
        adjacent = np.isclose(self.squared_distances(first, second), 1)
        return first[adjacent], second[adjacent]

    def _shortest(self, steps: Floats, around: int) -> Floats:
        return np.minimum(np.abs(steps), around - np.abs(steps)) if self.toroidal else steps
