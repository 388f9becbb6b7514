"""A trained map, as a run folder keeps it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe_kohonen.points import as_rows, blank_rows, nearness
from evoframe_kohonen.som.correction import FLOOR, Correction
from evoframe_kohonen.som.lattice import Lattice

if TYPE_CHECKING:
    from evoframe_kohonen.nearest import Matches


@dataclass(frozen=True, eq=False)
class Map:
    """Rows may have gaps (NaN): a distance runs over the cells that a row has."""

    lattice: Lattice
    codebook: Floats
    """Rows × columns × features."""
    fuzziness: float | None = None
    shares: Floats | None = None
    """In a labelled map, each class's share of each neuron, as neurons × classes."""
    voters: int = 1
    """How many of a row's nearest neurons have a say in its class."""
    correction: Correction | None = None
    """Of the vote, where that alone would lose a class."""

    def __post_init__(self) -> None:
        labelled = self.lattice.size if self.shares is None else len(self.shares)
        if self.codebook.shape[:-1] != self.lattice.shape or labelled != self.lattice.size:
            raise ef.UsageError(f"The codebook or its labels do not fit a {self.lattice} map.")

    @property
    def points(self) -> Floats:
        """The codebook with a row for each neuron."""
        return self.codebook.reshape(self.lattice.size, -1)

    @property
    def positions(self) -> Floats:
        """Each neuron's x and y on the page."""
        return self.lattice.positions

    @property
    def labels(self) -> Ints:
        """Each neuron's class, as its place among the classes."""
        labels: Ints = self._shares.argmax(axis=1)
        return labels

    def neurons(self, X: Floats) -> Ints:
        """Each row's nearest neuron, numbered row by row from 0."""
        return self.match(X).first.astype(np.int64)

    def predict(self, X: Floats) -> Ints:
        """Each row's neuron or, if the map is labelled, its class."""
        return self.neurons(X) if self.shares is None else self.probabilities(X).argmax(axis=1)

    def probabilities(self, X: Floats) -> Floats:
        """The class shares of each row's voters, weighted by their nearness."""
        places, squares = self.voters_of(X)
        blended = np.zeros((len(places), self._shares.shape[1]))
        for neurons, say in zip(places.T, nearness(squares).T, strict=True):
            blended += say[:, None] * self._shares[neurons]
        if self.correction is None:
            return blended
        return self.correction.probabilities(self.impute(as_rows(X, self.points.shape[1])), blended)

    def class_scores(self, X: Floats) -> Floats:
        """What is calibrated. A class without votes is unlikely, and not impossible."""
        scores: Floats = np.log(self.probabilities(X) + FLOOR)
        return scores

    def voters_of(self, X: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest neurons, nearest first, and their squared distances."""
        from evoframe.compiled import spread
        from evoframe_kohonen.som.kernels import nearest_few

        X, lines = self._placeable(X), self.points.T.copy()
        places = np.empty((len(X), min(self.voters, self.lattice.size)), np.int32)
        squares = np.empty(places.shape)

        def search(rows: slice) -> None:
            nearest_few(X[rows], lines, places[rows], squares[rows])

        spread(search, len(X), len(X) * lines.size / 4)
        return places, squares

    def details(self, X: Floats) -> dict[str, Array]:
        neurons, squares, *_ = self.match(X)
        row, column = np.divmod(neurons, self.lattice.columns)
        named = {} if self.shares is None else {"neuron": neurons}
        return named | {"map_row": row, "map_column": column, "distance": np.sqrt(squares)}

    def hits(self, X: Floats) -> Ints:
        """How many rows each neuron is nearest to, as rows × columns."""
        return np.bincount(self.neurons(X), minlength=self.lattice.size).reshape(self.lattice.shape)

    def quantization_error(self, X: Floats) -> float:
        """The mean distance from a row to its neuron."""
        return float(np.sqrt(self.match(X).squares).mean())

    def topographic_error(self, X: Floats) -> float:
        """The share of rows whose two nearest neurons do not touch."""
        matches = self.match(X, runner_up=True)
        return float(np.mean(~self.lattice.touch(matches.first, matches.second)))

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to those that share an edge with it, as rows × columns."""
        first, second = self.lattice.edges()
        lengths = np.linalg.norm(self.points[first] - self.points[second], axis=1)
        sums, counts = (np.bincount(first, each, self.lattice.size) for each in (lengths, None))
        return (sums / np.maximum(counts, 1)).reshape(self.lattice.shape)

    def impute(self, X: Floats) -> Floats:
        """A copy with each gap filled from its row's neuron."""
        return np.where(np.isnan(X), self.points[self.neurons(X)], X)

    def memberships(self, X: Floats) -> Floats:
        """Fuzzy c-means' degree of each row in each neuron. A row's add up to 1."""
        if self.fuzziness is None:
            raise ef.UsageError("Only a fuzzy map has memberships.")
        X = self._placeable(X)
        squares = np.column_stack([np.nansum(np.square(X - w), axis=1) for w in self.points])
        return nearness(squares, 1 / (self.fuzziness - 1))

    def match(self, X: Floats, *, runner_up: bool = False) -> Matches:
        from evoframe_kohonen.nearest import nearest

        return nearest(self._placeable(X), self.points, runner_up=runner_up)

    @property
    def _shares(self) -> Floats:
        if self.shares is None:
            raise ef.UsageError("This map has no labels. Train it with a target.")
        return self.shares

    def _placeable(self, X: Floats) -> Floats:
        """A row of nothing but gaps is equally near to all neurons, and stands for their mean."""
        X = as_rows(X, self.points.shape[1])
        blank = blank_rows(X)
        return np.where(blank[:, None], self.points.mean(axis=0), X) if blank.any() else X
