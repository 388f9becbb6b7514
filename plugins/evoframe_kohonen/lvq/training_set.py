"""The scaled training rows, and the rules that train on them. Slow to import: import it late."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kohonen.lvq import kernels
from evoframe_kohonen.lvq.genome import Candidate
from evoframe_kohonen.lvq.margins import margins, tiled
from evoframe_kohonen.nearest import nearest
from evoframe_kohonen.scaling import Float32Scaler


@dataclass(frozen=True)
class TrainingSet:
    """Candidates go in and come out unscaled. `rates` has a learning rate for each step."""

    X: Floats
    """The training rows, scaled."""
    y: Ints
    scaler: Float32Scaler
    bounds: Floats
    """The lower and the upper bound of each feature of a prototype, scaled."""

    def score(self, candidate: Candidate) -> float:
        """The count of wrong rows, plus a fraction that falls as the margins grow."""
        points = self.scaler.scale(candidate["prototypes"])
        if "projection" in candidate:
            projection = candidate["projection"].astype(np.float32)
            points = kernels.project(points, projection)
            tiles = tiled(kernels.project(self.X, projection))
        else:
            tiles = self._tiles
        errors, mean_ratio = margins(points, self.classes(candidate), tiles, self.y)
        return errors + min(mean_ratio, 0.999)

    def classes(self, candidate: Candidate) -> Ints:
        """The candidate's own classes, or else each partition's majority class.

        An empty partition takes the class of the nearest row.
        """
        if "classes" in candidate:
            return candidate["classes"]
        points = self.scaler.scale(candidate["prototypes"])
        votes = np.zeros((len(points), self.y.max() + 1), np.int64)
        np.add.at(votes, (nearest(self.X, points).first, self.y), 1)
        classes: Ints = votes.argmax(axis=1)
        empty = ~votes.any(axis=1)
        classes[empty] = self.y[nearest(points[empty], self.X).first]
        return classes

    def lvq1(self, candidate: Candidate, order: Ints, rates: Floats) -> Candidate:
        points, (low, high) = self.scaler.scale(candidate["prototypes"]), self.bounds
        kernels.lvq1(points, candidate["classes"], self.X, self.y, order, rates, low, high)
        return candidate | {"prototypes": self.scaler.unscale(points)}

    def glvq(self, candidate: Candidate, order: Ints, rates: Floats, steepness: float) -> Candidate:
        points = self.scaler.scale(candidate["prototypes"])
        kernels.glvq(points, self.classes(candidate), self.X, self.y, order, rates, steepness)
        return candidate | {"prototypes": self.scaler.unscale(points)}

    def gmlvq(
        self, candidate: Candidate, order: Ints, rates: Floats, steepness: float, metric_rate: float
    ) -> Candidate:
        points, classes = self.scaler.scale(candidate["prototypes"]), candidate["classes"]
        projection = candidate["projection"].astype(np.float32)
        kernels.gmlvq(
            points, projection, classes, self.X, self.y, order, rates, steepness, metric_rate
        )
        return candidate | {"prototypes": self.scaler.unscale(points), "projection": projection}

    @cached_property
    def _tiles(self) -> Floats:
        return tiled(self.X)
