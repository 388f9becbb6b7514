"""A map's default size, initial codebook and fuzziness, from the data's principal components."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Rng
from evoframe_kohonen.som.lattice import Lattice

SAMPLE_CELLS = 2_000_000
MIN_SAMPLE = 500
MAX_DEFAULT_NEURONS = 1600
SPAN = 1.5
"""How many standard deviations from the mean a PCA start reaches along each axis."""


@dataclass(frozen=True)
class PrincipalAxes:
    mean: Floats
    axes: Floats
    """The first two principal axes, each as long as the data's standard deviation along it."""
    share: float
    """The first axis's share of the variance."""

    @classmethod
    def of(cls, X: Floats, fill: Floats, rng: Rng) -> Self:
        """Missing values count as the mean, or as `fill` if a column's whole sample is missing."""
        most = max(SAMPLE_CELLS // X.shape[1], MIN_SAMPLE)
        sample = X if len(X) <= most else X[rng.choice(len(X), most, replace=False)]
        centred = sample - fill
        missing = np.isnan(centred)
        centred[missing] = 0
        shift = centred.sum(axis=0) / np.maximum(len(sample) - missing.sum(axis=0), 1)
        centred -= shift
        centred[missing] = 0
        if len(centred) < X.shape[1]:
            _, roots, directions = np.linalg.svd(centred, full_matrices=False)
            squares = np.square(roots)
        else:
            squares, columns = np.linalg.eigh(centred.T @ centred)
            squares, directions = np.maximum(squares[::-1], 0), columns.T[::-1]
        axes = np.zeros((2, X.shape[1]))
        for axis, square, direction in zip(axes, squares, directions, strict=False):
            sign = np.sign(direction[np.abs(direction).round(9).argmax()])
            axis[:] = sign * direction * math.sqrt(square / len(sample))
        return cls(fill + shift, axes, float(squares[0] / squares.sum()) if squares[0] else 1.0)

    def shape_for(self, rows: int, even_rows: bool) -> tuple[int, int]:
        """About 5√rows neurons, Vesanto's rule, with sides in proportion to the axes up to 2:1."""
        neurons = min(5 * math.sqrt(rows), rows, MAX_DEFAULT_NEURONS)
        long, short = np.linalg.norm(self.axes, axis=1).tolist()
        height = math.sqrt(neurons * max(short / long if long else 1, 0.5))
        height = 2 * max(round(height / 2), 1) if even_rows else max(round(height), 1)
        return height, max(round(neurons / height), 1)

    def plane(self, lattice: Lattice) -> Floats:
        """A row for each neuron, evenly spaced, with the map's longer side on the first axis."""
        positions = lattice.positions - lattice.positions.mean(axis=0)
        reach = np.abs(positions).max(axis=0)
        long, short = (positions / np.where(reach, reach, 1)).T[np.argsort(-reach, kind="stable")]
        offsets: Floats = np.outer(long, self.axes[0]) + np.outer(short, self.axes[1])
        return self.mean + SPAN * offsets

    @property
    def fuzziness(self) -> float:
        """Fuzzy c-means collapses onto the mean from about m = 1 + 2 × share. Stay well below."""
        return 1 + self.share / 2


def random_rows(X: Floats, count: int, fill: Floats, rng: Rng) -> Floats:
    rows = X[rng.choice(len(X), count, replace=count > len(X))]
    return np.where(np.isnan(rows), fill, rows)
