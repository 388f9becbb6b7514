"""Preprocessed rows, and scaling and clipping them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask, Rng
from evoframe.learn.copies import copies_in_matrix
from evoframe.learn.splits import folds, hold_out, with_their_copies
from evoframe.learn.weighting import repeat_counts

CLIP_FACTOR = 100
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Samples:
    """A feature matrix with its targets. Index it like an array to select rows.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
    y : ndarray of shape (n_rows,), optional
        Each row's index into `classes`, or its numeric target.
    classes : tuple of str
        The class labels. Empty for regression.
    names : tuple of str
        The names of the columns of X, if known.
    validation : ndarray of bool, optional
        The rows that the user set aside for validation.
    originals : ndarray of int, optional
        A number that each row shares with its duplicates. By default they are detected.
    groups : ndarray of int, optional
        Each row's group. No split separates the rows of a group.
    rows : ndarray of int, optional
        Each row's index in the table. It recurs if a row is repeated for its weight.

    Examples
    --------
    >>> import numpy as np
    >>> samples = Samples(np.array([[0.5], [1.5], [2.5]]), np.array([0, 1, 1]), ("no", "yes"))
    >>> len(samples), samples[:2].targets.tolist()
    (3, [[1.0, 0.0], [0.0, 1.0]])
    """

    X: Floats
    y: Array = field(default_factory=lambda: np.empty(0))
    classes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    validation: Mask | None = None
    originals: Ints | None = field(default=None, repr=False)
    groups: Ints | None = field(default=None, repr=False)
    rows: Ints | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        metadata = {
            name: getattr(self, name) for name in ("validation", "originals", "groups", "rows")
        }
        kept = {name: each[rows] for name, each in metadata.items() if each is not None}
        return replace(self, X=self.X[rows], y=self.y[rows] if len(self.y) else self.y, **kept)

    @property
    def copies(self) -> Ints:
        """A number for each row, shared by its duplicates or its group. No split may part them."""
        return self._originals if self.groups is None else self.groups

    @cached_property
    def _originals(self) -> Ints:
        return copies_in_matrix(self.X, self.y) if self.originals is None else self.originals

    @cached_property
    def distinct(self) -> int:
        """The number of rows without duplicates, which is the effective sample size."""
        return len(np.unique(self._originals))

    @property
    def unweighted(self) -> "Samples":
        """Each row once, undoing the repetition of `weighted`."""
        return self if self.rows is None else self[np.unique(self.rows, return_index=True)[1]]

    def weighted(self, weights: Floats) -> "Samples":
        """Repeat each row in proportion to its weight, which works for any learning method."""
        rows = np.arange(len(self)) if self.rows is None else self.rows
        known = replace(self, originals=self._originals, rows=rows)
        return known[np.repeat(np.arange(len(self)), repeat_counts(weights, self.strata))]

    @property
    def targets(self) -> Floats:
        """The target as a matrix: one-hot for classes, or one column for regression."""
        if self.classes:
            return np.array(self.y[:, None] == np.arange(len(self.classes)), np.float64)
        return self.y[:, None].astype(np.float64)

    @property
    def strata(self) -> Array:
        """The labels to stratify by: the classes, or all zeros for regression."""
        return self.y if self.classes else np.zeros(len(self), np.int64)

    def validating(self, rows: Mask) -> "Samples":
        """The same samples, with these rows and their duplicates marked for validation."""
        return replace(self, validation=with_their_copies(rows, self.copies))

    def for_cross_validation(self, count: int, rng: Rng) -> list[Mask]:
        """A mask of held-out rows for each of `count` folds, or just the user's validation rows.

        A fold is left out if it would leave fewer than two rows or classes to train on.
        """
        fold = folds(self.strata, count, rng, self.copies)
        parts = [fold == number for number in range(count)]
        if self.validation is not None and 0 < self.validation.sum() < len(self):
            parts = [self.validation]
        labels = self.y if self.classes else np.arange(len(self))
        return [held for held in parts if held.any() and len(np.unique(labels[~held])) > 1]

    def at_most(self, count: int, rng: Rng) -> "Samples":
        """A stratified sample of about `count` rows that keeps every class, or all if fewer."""
        if len(self) <= count:
            return self
        return self[~hold_out(self.strata, len(self) - count, rng)]


EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Scaler:
    """Standardises columns to mean 0 and standard deviation 1, and can be saved in a predictor.

    Make one with `Scaler.fit(values)`.

    Parameters
    ----------
    mean, deviation : ndarray of shape (n_features,)

    Examples
    --------
    >>> import numpy as np
    >>> scaler = Scaler.fit(np.array([[10.0], [30.0]]))
    >>> scaler.scale(np.array([[40.0]])), scaler.unscale(np.array([[0.0]]))
    (array([[2.]]), array([[20.]]))
    """

    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, values: Floats, *, keep_indicators: bool = False) -> "Scaler":
        """Fit to the columns of `values`. `keep_indicators` leaves 0/1 columns unscaled."""
        values = np.asarray(values, np.float64)
        cells = np.ma.masked_invalid(values) if np.isnan(values).any() else values
        mean, deviation = (np.ma.filled(of(axis=0), np.nan) for of in (cells.mean, cells.std))
        # What rounding alone can give a constant column is no spread.
        deviation = np.where(deviation <= len(values) * EPSILON * np.abs(mean), 1.0, deviation)
        kept = keep_indicators & np.all((values == 0) | (values == 1), axis=0)
        return cls(np.where(kept, 0.0, mean), np.where(kept, 1.0, deviation))

    def scale(self, values: Floats) -> Floats:
        return (values - self.mean) / self.deviation

    def unscale(self, values: Floats) -> Floats:
        return values * self.deviation + self.mean


def tamed(X: Floats) -> Floats:
    """Clip extreme outliers, so that they stay far out but do not set the scale for other rows.

    A row's distance is its largest absolute deviation from the column medians. Values are clipped
    at 100 times the 95th percentile of the non-zero distances. NaN stays NaN.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)

    Returns
    -------
    ndarray
        A clipped copy, or `X` itself if nothing needs clipping.

    Examples
    --------
    >>> import numpy as np
    >>> tamed(np.array([[-1.0], [0.0], [0.0], [1.0], [1e9]])).ravel().tolist()
    [-1.0, 0.0, 0.0, 1.0, 100.0]
    """
    some = np.sort(sample := X[:: len(X) // SAMPLE_ROWS + 1], axis=0)  # NaN sorts last
    centre = some[np.count_nonzero(~np.isnan(some), axis=0) // 2, np.arange(X.shape[1])]
    distances = np.fmax.reduce(np.abs(sample - centre), axis=1)
    if not (distances > 0).any():
        return X
    limit = CLIP_FACTOR * np.quantile(distances[distances > 0], 0.95, method="lower")
    low, high = np.fmax(centre - limit, -np.inf), np.fmin(centre + limit, np.inf)
    return X.clip(low, high) if (low > X).any() or (high < X).any() else X
