"""The training rows as the kernels take them, with the rules on them. Slow to import."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kohonen.frame import Frame
from evoframe_kohonen.lvq import kernels
from evoframe_kohonen.lvq.genome import Candidate
from evoframe_kohonen.lvq.margins import margins, tiled
from evoframe_kohonen.nearest import nearest


@dataclass(frozen=True)
class TrainingSet:
    """Candidates go in and come out in the data's own units. A rule has a rate for each step."""

    X: Floats
    """The training rows, in the frame."""
    y: Ints
    frame: Frame
    bounds: Floats
    """The least and the greatest value of each feature in a prototype, in the frame."""

    def score(self, candidate: Candidate) -> float:
        """The count of wrong rows, plus a fraction that falls as the margins grow."""
        points = self.frame.enter(candidate["prototypes"])
        if "projection" in candidate:
            projection = candidate["projection"].astype(np.float32)
            points = kernels.project(points, projection)
            tiles = tiled(kernels.project(self.X, projection))
        else:
            tiles = self._tiles
        errors, closeness = margins(points, self.classes(candidate), tiles, self.y)
        return errors + min(closeness, 0.999)

    def classes(self, candidate: Candidate) -> Ints:
        """The candidate's own, or else each partition's commonest, or else the nearest row's."""
        if "classes" in candidate:
            return candidate["classes"]
        points = self.frame.enter(candidate["prototypes"])
        votes = np.zeros((len(points), self.y.max() + 1), np.int64)
        np.add.at(votes, (nearest(self.X, points).first, self.y), 1)
        classes: Ints = votes.argmax(axis=1)
        empty = ~votes.any(axis=1)
        classes[empty] = self.y[nearest(points[empty], self.X).first]
        return classes

    def lvq1(self, candidate: Candidate, order: Ints, rates: Floats) -> Candidate:
        points, (low, high) = self.frame.enter(candidate["prototypes"]), self.bounds
        kernels.lvq1(points, candidate["classes"], self.X, self.y, order, rates, low, high)
        return candidate | {"prototypes": self.frame.leave(points)}

    def glvq(self, candidate: Candidate, order: Ints, rates: Floats, steepness: float) -> Candidate:
        points = self.frame.enter(candidate["prototypes"])
        kernels.glvq(points, self.classes(candidate), self.X, self.y, order, rates, steepness)
        return candidate | {"prototypes": self.frame.leave(points)}

    def gmlvq(
        self, candidate: Candidate, order: Ints, rates: Floats, steepness: float, metric_rate: float
    ) -> Candidate:
        points, classes = self.frame.enter(candidate["prototypes"]), candidate["classes"]
        projection = candidate["projection"].astype(np.float32)
        kernels.gmlvq(
            points, projection, classes, self.X, self.y, order, rates, steepness, metric_rate
        )
        return candidate | {"prototypes": self.frame.leave(points), "projection": projection}

    @cached_property
    def _tiles(self) -> Floats:
        return tiled(self.X)
