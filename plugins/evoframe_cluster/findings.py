"""The metrics of a finished clustering, and the notes that warn of a doubtful one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.learn import Samples
from evoframe_cluster.config import ClusterConfig
from evoframe_cluster.geometry import sums_of_squares
from evoframe_cluster.model import Groups
from evoframe_cluster.reference import Reference
from evoframe_cluster.separation import (
    are_outliers,
    distinct_rows,
    have_density_gaps,
    robust_silhouette,
    silhouette,
)

MAX_LISTED = 8


@dataclass(frozen=True, eq=False)
class Findings:
    config: ClusterConfig
    samples: Samples
    labels: Ints
    """Each row's group."""
    model: Groups
    smallest: int
    """The minimum size of a group."""
    curve: dict[int, float]
    """The silhouette, without outliers, of each number of groups that was tried."""
    group_limit: int
    """The largest number of groups that an unlimited budget would have tried."""
    seed: int

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @property
    def groups(self) -> int:
        return len(self.sizes)

    @cached_property
    def silhouette(self) -> float:
        return silhouette(self.samples.X, self.labels, self._rng()) if self.groups > 1 else np.nan

    def reference_curve(self) -> Floats:
        """The silhouette of unstructured data at each point of the `curve`."""
        rng = self._rng()
        return np.array([self._reference.silhouettes(k, 3, rng).mean() for k in self.curve])

    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {
            "groups": self.groups,
            "sse": self._sse,
            "silhouette": self.silhouette,
            "reference_silhouette": self._reference_and_threshold[0],
            "clear_groups": self._are_separated and not self._forced_by_metric,
            "smallest_group": self.sizes.min(),
        }
        if (known := self.samples.y >= 0).any():
            from sklearn.metrics import adjusted_rand_score

            classes, labels = self.samples.y[known], self.labels[known]
            metrics["adjusted_rand"] = adjusted_rand_score(classes, labels)
        return metrics

    def notes(self) -> Iterator[str]:
        yield from self._separation_notes()
        yield from self._group_count_notes()
        yield from self._size_notes()
        if misplaced := np.count_nonzero(self.model.predict(self.samples.X) != self.labels):
            yield (
                f"Rows that lie nearer to another group's mean than to their own: {misplaced:,}. "
                "predict goes by the nearest mean; groups.csv holds the groups as found."
            )

    def _separation_notes(self) -> Iterator[str]:
        if self._are_separated or self.groups == 1:
            return
        reason = "the rows do not thin out between them"
        if not self._beat_the_reference:
            reason = (
                f"their silhouette{', outliers apart,' * bool(self._outliers.any())} is "
                f"{self._robust_silhouette:.2f}, and data without any structure reaches "
                f"{self._reference_and_threshold[0]:.2f}"
            )
        config = self.config
        if self.curve and not (config.bare or config.needs_map or config.min_size):
            yield f"The data has no clear groups. These are just slices of it: {reason}."
        elif self._beat_the_reference:
            yield f"Most of these groups run into a neighbour: {reason}."
        else:
            yield f"These are no clear groups: {reason}."

    def _group_count_notes(self) -> Iterator[str]:
        if self.config.groups != "auto":
            return
        tried = max(self.curve, default=self.groups)
        if self.groups == 1:
            things = "neurons" if self.config.of_neurons else "rows"
            size = f" of {self.smallest:,}" * (self.smallest > 1)
            yield f"No clear groups: there are too few different {things} for two groups{size}."
        elif tried < self.group_limit:
            yield f"The budget ran out after trying up to {tried} groups. Give a larger one."
        elif self.groups == self.config.max_groups:
            yield (
                f"The choice sits at the limit of {self.groups} groups, so there may be more. "
                "Raise max_groups (--max-groups)."
            )

    def _size_notes(self) -> Iterator[str]:
        if self._at_min_size.any():
            yield (
                f"At the minimum size, {self.smallest:,} rows: {_listed(self._at_min_size)}. "
                "That limit has shaped them, and not the data alone."
            )
        elif self._outliers.any():
            yield f"Outliers rather than groups, being so small: {_listed(self._outliers)}."
        if self.groups > 1 and self._sse == 0:
            yield "Each group holds copies of one row, so the groups merely list the distinct rows."

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        """The rows without duplicates, and their groups."""
        distinct = distinct_rows(self.samples)
        distinct[np.unique(self.labels, return_index=True)[1]] = True  # no group is left empty
        return self.samples.X[distinct], self.labels[distinct]

    @cached_property
    def _outliers(self) -> Mask:
        return are_outliers(np.bincount(self._distinct[1]))

    @property
    def _at_min_size(self) -> Mask:
        """Which groups are at the minimum size, and might otherwise be smaller."""
        at_min_size: Mask = (self.sizes == self.smallest) & (self.sizes < self.sizes.max())
        return at_min_size & (self.smallest > 1)

    @property
    def _forced_by_metric(self) -> bool:
        return self.config.metric != "sse" and bool(self._at_min_size.any())

    @cached_property
    def _are_separated(self) -> bool:
        return self._beat_the_reference and have_density_gaps(*self._distinct)

    @property
    def _beat_the_reference(self) -> bool:
        return self._robust_silhouette > self._reference_and_threshold[1]

    @cached_property
    def _sse(self) -> float:
        return float(sums_of_squares(self.samples.X, self.labels[None], self.groups)[0])

    @cached_property
    def _robust_silhouette(self) -> float:
        if self._outliers.any() or len(self._distinct[1]) < len(self.labels):
            return robust_silhouette(*self._distinct, self._rng())
        return self.silhouette

    @cached_property
    def _reference_and_threshold(self) -> tuple[float, float]:
        if self.groups == 1:
            return np.nan, np.nan
        real_groups = int(np.count_nonzero(~self._outliers))
        return self._reference.mean_and_threshold(max(real_groups, 2), self._rng())

    @cached_property
    def _reference(self) -> Reference:
        X, labels = self._distinct
        return Reference.like(X[~self._outliers[labels]], self._rng())

    def _rng(self) -> Rng:
        """A new generator each time, so that no metric depends on which was computed first."""
        return np.random.default_rng(self.seed)


def _listed(chosen: Mask) -> str:
    groups = np.flatnonzero(chosen)
    listed = ", ".join(map(str, groups[:MAX_LISTED])) + ", …" * (len(groups) > MAX_LISTED)
    return f"group{'s' * (len(groups) > 1)} {listed}"
