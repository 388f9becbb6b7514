"""What a run found, and what must be said about it."""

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
from evoframe_cluster.separation import (
    Reference,
    are_outliers,
    first_copies,
    have_valleys,
    robust_silhouette,
    silhouette,
)

MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Findings:
    config: ClusterConfig
    samples: Samples
    labels: Ints
    """Each row's group."""
    model: Groups
    smallest: int
    curve: dict[int, float]
    """The silhouette, without outliers, of each number of groups that was tried."""
    most_groups: int
    """The most that could have been tried, with budget enough."""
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
        """What structureless data scores at each point of the `curve`."""
        rng = self._rng()
        return np.array([self._reference.silhouettes(k, 3, rng).mean() for k in self.curve])

    def metrics(self) -> dict[str, Any]:
        metrics: dict[str, Any] = {
            "groups": self.groups,
            "sse": self._sse,
            "silhouette": self.silhouette,
            "reference_silhouette": self._level_and_bar[0],
            "clear_groups": self._stand_apart and not self._forced_by_metric,
            "smallest_group": self.sizes.min(),
        }
        if (known := self.samples.y >= 0).any():
            from sklearn.metrics import adjusted_rand_score

            classes, labels = self.samples.y[known], self.labels[known]
            metrics["adjusted_rand"] = adjusted_rand_score(classes, labels)
        return metrics

    def notes(self) -> Iterator[str]:
        yield from self._on_separation()
        yield from self._on_the_choice()
        yield from self._on_sizes()
        if strays := np.count_nonzero(self.model.predict(self.samples.X) != self.labels):
            yield (
                f"Rows that lie nearer to another group's mean than to their own: {strays:,}. "
                "predict goes by the nearest mean; groups.csv holds the groups as found."
            )

    def _on_separation(self) -> Iterator[str]:
        if self._stand_apart or self.groups == 1:
            return
        reason = "the rows do not thin out between them"
        if not self._beat_the_reference:
            reason = (
                f"their silhouette{', outliers apart,' * bool(self._outliers.any())} is "
                f"{self._silhouette:.2f}, and data without any structure reaches "
                f"{self._level_and_bar[0]:.2f}"
            )
        config = self.config
        if self.curve and not (config.bare or config.needs_map or config.min_size):
            yield f"The data has no clear groups. These are just slices of it: {reason}."
        elif self._beat_the_reference:
            yield f"Most of these groups run into a neighbour: {reason}."
        else:
            yield f"These are no clear groups: {reason}."

    def _on_the_choice(self) -> Iterator[str]:
        if self.config.groups != "auto":
            return
        tried = max(self.curve, default=self.groups)
        if self.groups == 1:
            things = "neurons" if self.config.of_neurons else "rows"
            size = f" of {self.smallest:,}" * (self.smallest > 1)
            yield f"No clear groups: there are too few different {things} for two groups{size}."
        elif tried < self.most_groups:
            yield f"The budget ran out after trying up to {tried} groups. Run anew with more."
        elif self.groups == self.config.max_groups:
            yield (
                f"The choice sits at the limit of {self.groups} groups, so there may be more. "
                "Raise max_groups (--max-groups)."
            )

    def _on_sizes(self) -> Iterator[str]:
        if self._held.any():
            yield (
                f"At the least size allowed, {self.smallest:,} rows: {_listed(self._held)}. "
                "That limit has shaped them, and not the data alone."
            )
        elif self._outliers.any():
            yield f"Outliers rather than groups, being so small: {_listed(self._outliers)}."
        if self.groups > 1 and self._sse == 0:
            yield "Each group holds copies of one row, so the groups merely list the distinct rows."

    @cached_property
    def _once(self) -> tuple[Floats, Ints]:
        """The rows without their copies, and their groups."""
        once = first_copies(self.samples)
        once[np.unique(self.labels, return_index=True)[1]] = True  # no group is left empty
        return self.samples.X[once], self.labels[once]

    @cached_property
    def _outliers(self) -> Mask:
        return are_outliers(np.bincount(self._once[1]))

    @property
    def _held(self) -> Mask:
        """The groups that the least size keeps from shrinking."""
        held: Mask = (self.sizes == self.smallest) & (self.sizes < self.sizes.max())
        return held & (self.smallest > 1)

    @property
    def _forced_by_metric(self) -> bool:
        return self.config.metric != "sse" and bool(self._held.any())

    @cached_property
    def _stand_apart(self) -> bool:
        return self._beat_the_reference and have_valleys(*self._once)

    @property
    def _beat_the_reference(self) -> bool:
        return self._silhouette > self._level_and_bar[1]

    @cached_property
    def _sse(self) -> float:
        return float(sums_of_squares(self.samples.X, self.labels[None], self.groups)[0])

    @cached_property
    def _silhouette(self) -> float:
        if self._outliers.any() or len(self._once[1]) < len(self.labels):
            return robust_silhouette(*self._once, self._rng())
        return self.silhouette

    @cached_property
    def _level_and_bar(self) -> tuple[float, float]:
        if self.groups == 1:
            return np.nan, np.nan
        real_groups = int(np.count_nonzero(~self._outliers))
        return self._reference.level_and_bar(max(real_groups, 2), self._rng())

    @cached_property
    def _reference(self) -> Reference:
        X, labels = self._once
        return Reference.like(X[~self._outliers[labels]], self._rng())

    def _rng(self) -> Rng:
        """Fresh each time, so that no figure depends on which was asked for first."""
        return np.random.default_rng(self.seed)


def _listed(chosen: Mask) -> str:
    groups = np.flatnonzero(chosen)
    listed = ", ".join(map(str, groups[:MOST_LISTED])) + ", …" * (len(groups) > MOST_LISTED)
    return f"group{'s' * (len(groups) > 1)} {listed}"
