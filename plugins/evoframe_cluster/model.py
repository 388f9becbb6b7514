"""The saved model of `cluster`."""

from dataclasses import dataclass

import numpy as np

import evoframe as ef
from evoframe.arrays import Array, Floats, Ints
from evoframe_cluster.geometry import nearest


@dataclass(frozen=True, eq=False)
class Groups:
    """A fitted clustering, which assigns a row to the group of its nearest point.

    A run of `cluster` leaves one in `result.model.predictor`. It takes scaled inputs.

    Parameters
    ----------
    points : array of shape (points, features)
        The groups' means or, if a map was clustered, its neurons.
    owners : array of int
        Each point's group.

    Examples
    --------
    >>> import numpy as np
    >>> groups = Groups(np.array([[0.0], [5], [10]]), owners=np.array([0, 0, 1]))
    >>> groups.predict(np.array([[4.0], [9]])).tolist()
    [0, 1]
    """

    points: Floats
    owners: Ints

    def predict(self, X: Floats) -> Ints:
        return self.owners[self._nearest(X)[0]]

    def details(self, X: Floats) -> dict[str, Array]:
        return {"distance": np.sqrt(self._nearest(X)[1])}

    def _nearest(self, X: Floats) -> tuple[Ints, Floats]:
        if np.shape(X)[1:] != self.points.shape[1:] or not np.isfinite(X).all():
            raise ef.UsageError(f"The groups need rows of {self.points.shape[1]} finite numbers.")
        return nearest(X, self.points)
