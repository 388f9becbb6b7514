"""A map's energy, and the training steps that lower it. Slow to import: import it late."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_kohonen.nearest import nearest
from evoframe_kohonen.scaling import Float32Scaler
from evoframe_kohonen.som import kernels
from evoframe_kohonen.som.lattice import Lattice

MIN_GAIN = 1e-6


@dataclass(frozen=True)
class MapEnergy:
    """Codebooks go in and come out unscaled, with a row for each neuron.

    A row's error at a neuron is its mean squared distance to that neuron's neighbourhood: the
    squared distance to the neighbourhood's mean, plus the neighbourhood's variance. So finding the
    least error costs no more than finding the nearest neuron.
    """

    X: Floats
    """The training rows, scaled."""
    scaler: Float32Scaler
    lattice: Lattice
    radius: float
    fuzziness: float | None

    def energy(self, codebook: Floats) -> float:
        if self.fuzziness is not None:
            return self._descent_step(codebook, self.radius)[1]
        errors = nearest(self.X, *self._neighbourhoods(codebook, self.radius)[:2]).squares
        return float(errors.mean(dtype=np.float64)) * self.scaler.unit**2

    def online_epoch(self, codebook: Floats, order: Ints, rates: Floats, radii: Floats) -> Floats:
        """`rates` and `radii` hold the first and the last, and fall geometrically in between."""
        blocks = -(-len(order) // kernels.BLOCK_STEPS)
        fractions = (np.arange(blocks) + 0.5) / blocks
        rates, radii = (first * (last / first) ** fractions for first, last in (rates, radii))
        moved = self.scaler.scale(codebook)
        kernels.online_epoch(moved, self.X, order, *self.lattice.offsets, rates, radii)
        return self.scaler.unscale(moved)

    def batch_epoch(self, codebook: Floats, radius: float) -> Floats:
        if self.fuzziness is not None:
            return self._descent_step(codebook, radius)[0]
        winners = nearest(self.X, self.scaler.scale(codebook)).first
        return self._means(kernels.sum_by_winner(self.X, winners, len(codebook)), radius, codebook)

    def descend(self, codebook: Floats, radii: Floats, steps: int) -> Floats:
        """A batch step at each of `radii`, then up to `steps` more at the final radius."""
        for radius in radii:
            codebook = self._descent_step(codebook, radius)[0]
        before = np.inf
        for _ in range(steps):
            codebook, energy = self._descent_step(codebook, self.radius)
            if energy >= before * (1 - MIN_GAIN):
                break
            before = energy
        return codebook

    def _descent_step(self, codebook: Floats, radius: float) -> tuple[Floats, float]:
        """A batch step that assigns each row by its least error, and the energy before it."""
        means, variances, weights = self._neighbourhoods(codebook, radius)
        if self.fuzziness is None:
            winners, errors, *_ = nearest(self.X, means, variances)
            totals = kernels.sum_by_winner(self.X, winners, len(codebook))
            error = float(errors.sum(dtype=np.float64))
        else:
            transposed, penalties = (
                part.T.astype(np.float32, order="C") for part in (means, variances)
            )
            totals, error = kernels.sum_by_membership(self.X, transposed, penalties, self.fuzziness)
        energy = error / len(self.X) * self.scaler.unit**2
        return self._means(totals / weights, radius, codebook), energy

    def _neighbourhoods(self, codebook: Floats, radius: float) -> tuple[Floats, Floats, Floats]:
        """Each neighbourhood's scaled mean and variance per feature, and its total weight."""
        points, features = self.scaler.scale(codebook).astype(np.float64), codebook.shape[1]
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
        return np.where(reached, self.scaler.unscale(sums / np.where(reached, counts, 1)), codebook)
