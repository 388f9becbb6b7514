"""The saved model of `som`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe_kohonen.rows import as_rows, blank_rows
from evoframe_kohonen.som.correction import FLOOR, Correction
from evoframe_kohonen.som.lattice import Lattice

if TYPE_CHECKING:
    from evoframe_kohonen.nearest import Matches

VOTE_POWER = 3
"""A neuron's weight in a row's vote is 1 / (squared distance) to this power."""


@dataclass(frozen=True, eq=False)
class Map:
    """A trained self-organising map.

    A run of `som` leaves one in `result.model.predictor`. It takes scaled inputs, which may have
    missing values (NaN). Distances then use the features that are present.

    Parameters
    ----------
    lattice : Lattice
        The grid of neurons.
    codebook : array of shape (rows, columns, features)
        The neurons' weight vectors.
    fuzziness : float, optional
        The exponent m of a fuzzy map.
    shares : array of shape (neurons, classes), optional
        In a labelled map, each class's share of each neuron.
    voters : int
        How many of a row's nearest neurons vote on its class.
    correction : Correction, optional
        A logistic regression that corrects the vote, if the vote alone would miss a class.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe_kohonen import Lattice
    >>> line = Map(Lattice(1, 3), np.array([[[0.0], [5], [10]]]))
    >>> line.predict(np.array([[4.0], [9]])).tolist()
    [1, 2]
    """

    lattice: Lattice
    codebook: Floats
    fuzziness: float | None = None
    shares: Floats | None = None
    voters: int = 1
    correction: Correction | None = None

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
        """Each neuron's x and y in a drawing of the map."""
        return self.lattice.positions

    @property
    def labels(self) -> Ints:
        """Each neuron's class, as an index into the classes."""
        labels: Ints = self._shares.argmax(axis=1)
        return labels

    def neurons(self, X: Floats) -> Ints:
        """Each row's best-matching unit: the nearest neuron, numbered row by row from 0."""
        return self.match(X).first.astype(np.int64)

    def predict(self, X: Floats) -> Ints:
        """Each row's best-matching unit or, if the map is labelled, its class."""
        return self.neurons(X) if self.shares is None else self.probabilities(X).argmax(axis=1)

    def probabilities(self, X: Floats) -> Floats:
        """The class shares of each row's nearest neurons, weighted by inverse distance."""
        indices, squares = self.voters_of(X)
        blended = np.zeros((len(indices), self._shares.shape[1]))
        for neurons, weight in zip(indices.T, inverse_distance_weights(squares).T, strict=True):
            blended += weight[:, None] * self._shares[neurons]
        if self.correction is None:
            return blended
        return self.correction.probabilities(self.impute(as_rows(X, self.points.shape[1])), blended)

    def class_scores(self, X: Floats) -> Floats:
        """The scores to calibrate. The floor keeps a class without votes possible."""
        scores: Floats = np.log(self.probabilities(X) + FLOOR)
        return scores

    def voters_of(self, X: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest neurons, nearest first, and their squared distances."""
        from evoframe.compiled import spread
        from evoframe_kohonen.som.kernels import nearest_few

        X, transposed = self._checked_rows(X), self.points.T.copy()
        indices = np.empty((len(X), min(self.voters, self.lattice.size)), np.int32)
        squares = np.empty(indices.shape)

        def search(rows: slice) -> None:
            nearest_few(X[rows], transposed, indices[rows], squares[rows])

        spread(search, len(X), len(X) * transposed.size / 4)
        return indices, squares

    def details(self, X: Floats) -> dict[str, Array]:
        neurons, squares, *_ = self.match(X)
        row, column = np.divmod(neurons, self.lattice.columns)
        named = {} if self.shares is None else {"neuron": neurons}
        return named | {"map_row": row, "map_column": column, "distance": np.sqrt(squares)}

    def hits(self, X: Floats) -> Ints:
        """How many rows have each neuron as their best-matching unit, as rows × columns."""
        return np.bincount(self.neurons(X), minlength=self.lattice.size).reshape(self.lattice.shape)

    def quantization_error(self, X: Floats) -> float:
        """The mean distance from a row to its best-matching unit."""
        return float(np.sqrt(self.match(X).squares).mean())

    def topographic_error(self, X: Floats) -> float:
        """The share of rows whose two nearest neurons are not adjacent."""
        matches = self.match(X, runner_up=True)
        return float(np.mean(~self.lattice.touch(matches.first, matches.second)))

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to those that share an edge with it, as rows × columns."""
        first, second = self.lattice.edges()
        lengths = np.linalg.norm(self.points[first] - self.points[second], axis=1)
        sums, counts = (np.bincount(first, each, self.lattice.size) for each in (lengths, None))
        return (sums / np.maximum(counts, 1)).reshape(self.lattice.shape)

    def impute(self, X: Floats) -> Floats:
        """A copy with each missing value filled from the row's best-matching unit."""
        return np.where(np.isnan(X), self.points[self.neurons(X)], X)

    def memberships(self, X: Floats) -> Floats:
        """Each row's fuzzy c-means membership in each neuron. Each row adds up to 1."""
        if self.fuzziness is None:
            raise ef.UsageError("Only a fuzzy map has memberships.")
        X = self._checked_rows(X)
        squares = np.column_stack([np.nansum(np.square(X - w), axis=1) for w in self.points])
        return inverse_distance_weights(squares, 1 / (self.fuzziness - 1))

    def match(self, X: Floats, *, runner_up: bool = False) -> Matches:
        from evoframe_kohonen.nearest import nearest

        return nearest(self._checked_rows(X), self.points, runner_up=runner_up)

    @property
    def _shares(self) -> Floats:
        if self.shares is None:
            raise ef.UsageError("This map has no labels. Train it with a target.")
        return self.shares

    def _checked_rows(self, X: Floats) -> Floats:
        """A row that is all NaN is equally near to every neuron, so replace it by their mean."""
        X = as_rows(X, self.points.shape[1])
        blank = blank_rows(X)
        return np.where(blank[:, None], self.points.mean(axis=0), X) if blank.any() else X


def inverse_distance_weights(squares: Floats, power: float = VOTE_POWER) -> Floats:
    """Weights in proportion to 1 / `squares` to this power. Each row adds up to 1."""
    limits = np.finfo(np.float64)
    squares = squares.clip(limits.tiny, limits.max)
    weights: Floats = (squares.min(axis=1, keepdims=True) / squares) ** power
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
