"""A map's energy on the training rows, and the steps that lower it. Slow to import."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kohonen.frame import Frame
from evoframe_kohonen.nearest import nearest
from evoframe_kohonen.som import kernels
from evoframe_kohonen.som.lattice import Lattice

LEAST_GAIN = 1e-6


@dataclass(frozen=True)
class MapEnergy:
    """Codebooks go in and come out in the data's own units, with a row for each neuron.

    A row's error at a neuron is its mean squared distance to that neuron's neighbourhood: the
    squared distance to the neighbourhood's mean, plus the neighbourhood's variance. So finding the
    least error costs no more than finding the nearest neuron.
    """

    X: Floats
    """The training rows, in the frame."""
    frame: Frame
    lattice: Lattice
    radius: float
    fuzziness: float | None

    def energy(self, codebook: Floats) -> float:
        if self.fuzziness is not None:
            return self._descent(codebook, self.radius)[1]
        errors = nearest(self.X, *self._neighbourhoods(codebook, self.radius)[:2]).squares
        return float(errors.mean(dtype=np.float64)) * self.frame.unit**2

    def online_epoch(self, codebook: Floats, order: Ints, rates: Floats, radii: Floats) -> Floats:
        """`rates` and `radii` hold the first and the last, and fall geometrically in between."""
        stretches = -(-len(order) // kernels.STEADY_STEPS)
        shares = (np.arange(stretches) + 0.5) / stretches
        rates, radii = (first * (last / first) ** shares for first, last in (rates, radii))
        moved = self.frame.enter(codebook)
        kernels.online_epoch(moved, self.X, order, *self.lattice.offsets, rates, radii)
        return self.frame.leave(moved)

    def batch_epoch(self, codebook: Floats, radius: float) -> Floats:
        if self.fuzziness is not None:
            return self._descent(codebook, radius)[0]
        winners = nearest(self.X, self.frame.enter(codebook)).first
        return self._means(kernels.gather(self.X, winners, len(codebook)), radius, codebook)

    def settle(self, codebook: Floats, radii: Floats, steps: int) -> Floats:
        """A step at each of `radii`, then up to `steps` at the map's own, while they gain."""
        for radius in radii:
            codebook = self._descent(codebook, radius)[0]
        before = np.inf
        for _ in range(steps):
            codebook, energy = self._descent(codebook, self.radius)
            if energy >= before * (1 - LEAST_GAIN):
                break
            before = energy
        return codebook

    def _descent(self, codebook: Floats, radius: float) -> tuple[Floats, float]:
        """A batch step in which the least error wins, and the energy before it, never lower."""
        means, variances, weights = self._neighbourhoods(codebook, radius)
        if self.fuzziness is None:
            winners, errors, *_ = nearest(self.X, means, variances)
            totals = kernels.gather(self.X, winners, len(codebook))
            error = float(errors.sum(dtype=np.float64))
        else:
            lines, charges = (part.T.astype(np.float32, order="C") for part in (means, variances))
            totals, error = kernels.gather_fuzzily(self.X, lines, charges, self.fuzziness)
        energy = error / len(self.X) * self.frame.unit**2
        return self._means(totals / weights, radius, codebook), energy

    def _neighbourhoods(self, codebook: Floats, radius: float) -> tuple[Floats, Floats, Floats]:
        """The mean and the variance of each, by feature and in the frame, and its total weight."""
        points, features = self.frame.enter(codebook).astype(np.float64), codebook.shape[1]
        powers = np.concatenate((points, np.square(points), np.ones((len(points), 1))), axis=1)
        sums = kernels.smooth(powers, *self.lattice.offsets, radius)
        weights = sums[:, -1:]
        means, squares = sums[:, :features] / weights, sums[:, features:-1] / weights
        return means, np.maximum(squares - np.square(means), 0), weights

    def _means(self, totals: Floats, radius: float, codebook: Floats) -> Floats:
        """Each neuron at the weighted mean of its neighbourhood's rows, if that has any."""
        smoothed, features = kernels.smooth(totals, *self.lattice.offsets, radius), self.X.shape[1]
        sums, counts = smoothed[:, :features], smoothed[:, features:]
        reached = counts > 1e-30
        return np.where(reached, self.frame.leave(sums / np.where(reached, counts, 1)), codebook)
