"""The groups, as a run folder keeps them."""

from dataclasses import dataclass

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe_cluster.geometry import nearest


@dataclass(frozen=True, eq=False)
class Groups:
    """A row belongs to the group of the nearest point."""

    points: Floats
    """The groups' means or, where a map was grouped, its neurons."""
    owners: Ints
    """Each point's group."""

    def predict(self, X: Floats) -> Ints:
        return self.owners[self._nearest(X)[0]]

    def details(self, X: Floats) -> dict[str, Array]:
        return {"distance": np.sqrt(self._nearest(X)[1])}

    def _nearest(self, X: Floats) -> tuple[Ints, Floats]:
        if np.shape(X)[1:] != self.points.shape[1:] or not np.isfinite(X).all():
            raise ef.UsageError(f"The groups need rows of {self.points.shape[1]} finite numbers.")
        return nearest(X, self.points)
