"""Rows that are ready to learn from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Mask, Rng
from evoframe.learn.copies import copies_in_matrix
from evoframe.learn.splits import folds, hold_out, with_their_copies
from evoframe.learn.weighting import repeats_for

REACH = 100
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Samples:
    X: Floats
    y: Array = field(default_factory=lambda: np.empty(0))
    """Each row's class, as its place in `classes`, or its quantity. Empty without a target."""
    classes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """What the columns of X are called, where that is known."""
    validation: Mask | None = None
    """The rows that the user set aside for validation, if any."""
    originals: Ints | None = field(default=None, repr=False)
    """A number that each row shares with its copies, where that is known already."""
    groups: Ints | None = field(default=None, repr=False)
    """Each row's group, if the user has named a column of them."""
    rows: Ints | None = field(default=None, repr=False)
    """Each row's place in the table, from 0. A row that is repeated for its weight recurs here."""

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        marks = {
            name: getattr(self, name) for name in ("validation", "originals", "groups", "rows")
        }
        kept = {name: each[rows] for name, each in marks.items() if each is not None}
        return replace(self, X=self.X[rows], y=self.y[rows] if len(self.y) else self.y, **kept)

    @property
    def copies(self) -> Ints:
        """A number for each row, which its copies or its group share. No split should part them."""
        return self._originals if self.groups is None else self.groups

    @cached_property
    def _originals(self) -> Ints:
        return copies_in_matrix(self.X, self.y) if self.originals is None else self.originals

    @cached_property
    def distinct(self) -> int:
        """How many rows there are, copies aside: the measure of how much they can tell."""
        return len(np.unique(self._originals))

    @property
    def unweighted(self) -> "Samples":
        """Each row once, however often it was repeated for its weight."""
        return self if self.rows is None else self[np.unique(self.rows, return_index=True)[1]]

    def weighted(self, weights: Floats) -> "Samples":
        """The rows, each repeated in proportion to its weight, so that any method heeds it."""
        rows = np.arange(len(self)) if self.rows is None else self.rows
        known = replace(self, originals=self._originals, rows=rows)
        return known[np.repeat(np.arange(len(self)), repeats_for(weights, self.strata))]

    @property
    def targets(self) -> Floats:
        """What outputs should be: a 0/1 column for each class, or one column of quantities."""
        if self.classes:
            return np.array(self.y[:, None] == np.arange(len(self.classes)), np.float64)
        return self.y[:, None].astype(np.float64)

    @property
    def strata(self) -> Array:
        """What a split should keep in proportion: the classes, if there are any."""
        return self.y if self.classes else np.zeros(len(self), np.int64)

    def validating(self, rows: Mask) -> "Samples":
        """The same samples, with these rows and their copies set aside for validation."""
        return replace(self, validation=with_their_copies(rows, self.copies))

    def for_cross_validation(self, count: int, rng: Rng) -> list[Mask]:
        """The rows that each fold holds out: the user's validation rows, or else `count` folds.

        A fold that would leave fewer than two rows or classes to train on is left out.
        """
        fold = folds(self.strata, count, rng, self.copies)
        parts = [fold == number for number in range(count)]
        if self.validation is not None and 0 < self.validation.sum() < len(self):
            parts = [self.validation]
        kinds = self.y if self.classes else np.arange(len(self))
        return [held for held in parts if held.any() and len(np.unique(kinds[~held])) > 1]

    def at_most(self, count: int, rng: Rng) -> "Samples":
        """About `count` random rows, or all if there are no more. No class is lost."""
        if len(self) <= count:
            return self
        return self[~hold_out(self.strata, len(self) - count, rng)]


@dataclass(frozen=True)
class Scaler:
    """Brings columns to mean 0 and deviation 1."""

    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, values: Floats, *, keep_indicators: bool = False) -> "Scaler":
        """With `keep_indicators`, columns of 0s and 1s are left as they are."""
        from sklearn.preprocessing import StandardScaler

        fitted = StandardScaler().fit(values.reshape(len(values), -1))
        mean, deviation = (each.reshape(values.shape[1:]) for each in (fitted.mean_, fitted.scale_))
        kept = keep_indicators & np.all((values == 0) | (values == 1), axis=0)
        return cls(np.where(kept, 0.0, mean), np.where(kept, 1.0, deviation))

    def scale(self, values: Floats) -> Floats:
        return (values - self.mean) / self.deviation

    def unscale(self, values: Floats) -> Floats:
        return values * self.deviation + self.mean


def tamed(X: Floats) -> Floats:
    """The rows, with wild cells drawn in to `REACH` times as far as 95% of the rows lie.

    They stay far out, but no longer set the scale for all the others. Gaps stay gaps.
    """
    some = np.sort(sample := X[:: len(X) // SAMPLE_ROWS + 1], axis=0)  # gaps go last
    centre = some[np.count_nonzero(~np.isnan(some), axis=0) // 2, np.arange(X.shape[1])]
    distances = np.fmax.reduce(np.abs(sample - centre), axis=1)
    if not (distances > 0).any():
        return X
    reach = REACH * np.quantile(distances[distances > 0], 0.95, method="lower")
    low, high = np.fmax(centre - reach, -np.inf), np.fmin(centre + reach, np.inf)
    return X.clip(low, high) if (low > X).any() or (high < X).any() else X
