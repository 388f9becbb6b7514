"""The saved model of `lvq`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe.learn import Samples
from evoframe_kohonen.rows import as_rows

if TYPE_CHECKING:
    from evoframe_kohonen.nearest import Matches

RELEVANCE_ROWS = 2000


class Partitions(NamedTuple):
    counts: Ints
    """How many rows of each class are nearest to each prototype, as prototypes × classes."""

    @property
    def sizes(self) -> Ints:
        sizes: Ints = self.counts.sum(axis=1)
        return sizes

    @property
    def purity(self) -> Floats:
        """The share of each partition's most common class. NaN where it has no rows."""
        purity: Floats = self.counts.max(axis=1) / np.where(self.sizes, self.sizes, np.nan)
        return purity


@dataclass(frozen=True, eq=False)
class Codebook:
    """Labelled prototypes, which give a row the class of the nearest one.

    A run of `lvq` leaves one in `result.model.predictor`. It takes scaled inputs.

    Parameters
    ----------
    prototypes : array of shape (prototypes, features)
        The prototypes.
    labels : array of int
        Each prototype's class, as an index into the classes.
    n_classes : int
        The number of classes.
    projection : array of shape (rank, features), optional
        Ω: the distance from x to w is ‖Ω(x − w)‖. By default the distance is Euclidean.
    stretch : array of shape (features,), optional
        A factor for each input, applied before Ω.

    Examples
    --------
    >>> import numpy as np
    >>> codebook = Codebook(np.array([[0.0, 0], [4, 4]]), labels=np.array([0, 1]), n_classes=2)
    >>> codebook.predict(np.array([[1.0, 0], [3, 5]])).tolist()
    [0, 1]
    """

    prototypes: Floats
    labels: Ints
    n_classes: int
    projection: Floats | None = None
    stretch: Floats | None = None

    def __post_init__(self) -> None:
        fits = self.projection is None or self.projection.shape[1:] == self.prototypes.shape[1:]
        fits &= self.stretch is None or self.stretch.shape == self.prototypes.shape[1:]
        if not fits or self.prototypes.shape[:-1] != self.labels.shape:
            raise ef.UsageError("The prototypes do not fit their labels or their projection.")

    def predict(self, X: Floats) -> Ints:
        return self.labels[self.match(X).first]

    def class_scores(self, X: Floats) -> Floats:
        """The scores to calibrate: each class's distance relative to the nearest, as in GLVQ."""
        squares = self._by_class(X)[1]
        least = squares.min(axis=1, keepdims=True) + np.finfo(np.float64).tiny
        scores: Floats = least / (least + squares)
        return scores

    def details(self, X: Floats) -> dict[str, Array]:
        matches = self.match(X)
        return {"prototype": matches.first, "distance": np.sqrt(matches.squares)}

    def match(self, X: Floats) -> Matches:
        from evoframe_kohonen.nearest import nearest

        return nearest(self.projected(X), self.projected(self.prototypes))

    def projected(self, X: Floats) -> Floats:
        """The rows in the space where the codebook's distance is Euclidean."""
        from evoframe_kohonen.lvq.kernels import project

        X = as_rows(X, self.prototypes.shape[1])
        X = X if self.stretch is None else X * self.stretch
        return X if self.projection is None else project(X, self.projection)

    def partitions(self, samples: Samples) -> Partitions:
        counts = np.zeros((len(self.prototypes), self.n_classes), np.int64)
        np.add.at(counts, (self.match(samples.X).first, samples.y), 1)
        return Partitions(counts)

    def relevance(self, samples: Samples) -> Floats:
        """Each feature's share in putting rows nearer to their own class than to any other.

        With a projection it is the diagonal of ΩᵀΩ, for the features that vary.
        """
        if self.projection is not None:
            return _shares(np.square(self.projection).sum(axis=0) * (np.ptp(samples.X, axis=0) > 0))
        sample = samples[:: -(-len(samples) // RELEVANCE_ROWS)]
        indices, squares = self._by_class(sample.X)
        rows = np.arange(len(sample))
        right, near = indices[rows, sample.y], squares[rows, sample.y]
        squares[rows, sample.y] = np.inf
        wrong, far = indices[rows, squares.argmin(axis=1)], squares.min(axis=1)
        gains = np.square(sample.X - self.prototypes[wrong])
        gains -= np.square(sample.X - self.prototypes[right])
        gains *= 1 if self.stretch is None else np.square(self.stretch)
        gains /= np.where(near + far, near + far, 1)[:, None]
        return _shares(np.maximum(gains.sum(axis=0), 0))

    def _by_class(self, X: Floats) -> tuple[Ints, Floats]:
        """For each row and class, the nearest prototype and its squared distance, or infinity."""
        from evoframe_kohonen.nearest import nearest

        X, points = self.projected(X), self.projected(self.prototypes)
        indices = np.zeros((len(X), self.n_classes), np.int64)
        squares = np.full(indices.shape, np.inf)
        for label in np.unique(self.labels):
            own = np.flatnonzero(self.labels == label)
            matches = nearest(X, points[own])
            indices[:, label], squares[:, label] = own[matches.first], matches.squares
        return indices, squares


def _shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or 1)
    return shares
