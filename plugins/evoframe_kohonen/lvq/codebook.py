"""Trained prototypes, as a run folder keeps them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe.learn import Samples
from evoframe_kohonen.points import as_rows

if TYPE_CHECKING:
    from evoframe_kohonen.nearest import Matches

RELEVANCE_ROWS = 2000


class Partitions(NamedTuple):
    counts: Ints
    """The rows nearest to each prototype, by class."""

    @property
    def sizes(self) -> Ints:
        sizes: Ints = self.counts.sum(axis=1)
        return sizes

    @property
    def purity(self) -> Floats:
        """The share of each partition's commonest class. NaN where it has no rows."""
        purity: Floats = self.counts.max(axis=1) / np.where(self.sizes, self.sizes, np.nan)
        return purity


@dataclass(frozen=True, eq=False)
class Codebook:
    prototypes: Floats
    labels: Ints
    """Each prototype's class, as its place among the classes."""
    n_classes: int
    projection: Floats | None = None
    """Ω: the distance from x to w is the length of Ω(x − w). None for Euclid's distance."""
    stretch: Floats | None = None
    """What each input is multiplied by before all that, if anything."""

    def __post_init__(self) -> None:
        fits = self.projection is None or self.projection.shape[1:] == self.prototypes.shape[1:]
        fits &= self.stretch is None or self.stretch.shape == self.prototypes.shape[1:]
        if not fits or self.prototypes.shape[:-1] != self.labels.shape:
            raise ef.UsageError("The prototypes do not fit their labels or their projection.")

    def predict(self, X: Floats) -> Ints:
        return self.labels[self.match(X).first]

    def class_scores(self, X: Floats) -> Floats:
        """What is calibrated: the relative distance to each class, as in glvq's margin."""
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
        """Rows as the metric sees them: Euclid's distance between these is the codebook's own."""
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
        some = samples[:: -(-len(samples) // RELEVANCE_ROWS)]
        places, squares = self._by_class(some.X)
        rows = np.arange(len(some))
        right, near = places[rows, some.y], squares[rows, some.y]
        squares[rows, some.y] = np.inf
        wrong, far = places[rows, squares.argmin(axis=1)], squares.min(axis=1)
        gains = np.square(some.X - self.prototypes[wrong])
        gains -= np.square(some.X - self.prototypes[right])
        gains *= 1 if self.stretch is None else np.square(self.stretch)
        gains /= np.where(near + far, near + far, 1)[:, None]
        return _shares(np.maximum(gains.sum(axis=0), 0))

    def _by_class(self, X: Floats) -> tuple[Ints, Floats]:
        """For each row and class, the nearest prototype and its squared distance, or infinity."""
        from evoframe_kohonen.nearest import nearest

        X, points = self.projected(X), self.projected(self.prototypes)
        places = np.zeros((len(X), self.n_classes), np.int64)
        squares = np.full(places.shape, np.inf)
        for label in np.unique(self.labels):
            own = np.flatnonzero(self.labels == label)
            matches = nearest(X, points[own])
            places[:, label], squares[:, label] = own[matches.first], matches.squares
        return places, squares


def _shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or 1)
    return shares
