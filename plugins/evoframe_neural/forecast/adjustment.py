"""Seasonal adjustment: remove a series' cycles, and add them back to a forecast."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.cycles import Cycles, harmonics

Scale: TypeAlias = Literal["plain", "roots", "logarithms"]
RATES = np.array([0, 0.15, 0.3, 0.5, 0.7])
"""Candidate discount rates: each cycle has 1 − rate times the weight of the next."""
DEFAULT_RATE = 0.25
MIN_WAVE_REPEATS = 1.5
MIN_CYCLES_TO_CLIP, OUTLIER_LIMIT = 5, 3
"""Outliers are clipped at `OUTLIER_LIMIT` mean absolute deviations, given enough cycles."""


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Cycles that are additive on `scale`. Logarithms make them multiplicative, roots partly so."""

    scale: Scale
    floor: float
    pattern: Floats
    """The seasonal component at each phase of the season."""
    waves: tuple[float, ...]
    amplitudes: Floats

    @classmethod
    def fit(cls, values: Floats, cycles: Cycles, scale: Scale) -> Self:
        """Fit to a series without gaps. One that reaches zero is not transformed."""
        count, times = len(values), np.arange(len(values))
        season = max((each for each in cycles.seasons if each + 2 <= count), default=1)
        waves = tuple(wave for wave in cycles.waves if MIN_WAVE_REPEATS * wave <= count)
        if values.min() <= 0 or (season == 1 and not waves):
            scale = "plain"
        floor = 1e-3 * float(values.min())
        scaled = _to_scale(scale, values, floor)
        pattern = _seasonal_indices(scaled, season)
        X = np.column_stack((np.ones(count), times / count, harmonics(1.0 * times, waves)))
        residuals = scaled - pattern[times % season]
        amplitudes = np.linalg.lstsq(X, residuals)[0][2:] if waves else np.empty(0)
        return cls(scale, floor, pattern, waves, amplitudes)

    def without_cycles(self, values: Floats) -> Floats:
        return self._add_on_scale(values, -self._cyclic_component(np.arange(len(values))))

    def with_cycles(self, adjusted: Floats, positions: Ints) -> Floats:
        return self._add_on_scale(adjusted, self._cyclic_component(positions))

    def _cyclic_component(self, positions: Ints) -> Floats:
        waves = harmonics(1.0 * positions.ravel(), self.waves) @ self.amplitudes
        return np.asarray(
            self.pattern[positions % len(self.pattern)] + waves.reshape(positions.shape)
        )

    def _add_on_scale(self, values: Floats, by: Floats) -> Floats:
        moved = _to_scale(self.scale, values, self.floor) + by
        if self.scale == "plain":
            return moved
        return np.asarray(np.exp(moved) if self.scale == "logarithms" else moved.clip(0) ** 2)


def _to_scale(scale: Scale, values: Floats, floor: float) -> Floats:
    if scale == "plain":
        return values
    return np.asarray((np.log if scale == "logarithms" else np.sqrt)(np.maximum(values, floor)))


def _seasonal_indices(values: Floats, season: int) -> Floats:
    """Classical decomposition, with more weight on recent cycles, shrunk towards 0 by its noise."""
    if season == 1:
        return np.zeros(1)
    window = np.ones(season) if season % 2 else np.r_[0.5, np.ones(season - 1), 0.5]
    trend, count, half = np.convolve(values, window / season, "valid"), len(values), season // 2
    # The moving average is undefined at the ends: extend it linearly, and halve the weights there.
    ramp = (trend[-1] - trend[0]) / max(len(trend) - 1, 1) * np.arange(1, half + 1)
    detrended = values - np.r_[trend[0] - ramp[::-1], trend, trend[-1] + ramp]
    phases, ages = np.arange(count) % season, np.arange(count)[::-1] // season
    detrended = _clip_outliers(detrended, season)
    weights = (1 - _discount_rate(detrended[half:-half], season)) ** ages
    weights[:half] /= 2
    weights[-half:] /= 2

    totals = np.bincount(phases, weights)
    pattern = np.bincount(phases, weights * detrended) / totals
    pattern -= pattern.mean()
    effective_cycles = np.mean(totals**2 / np.bincount(phases, weights**2))
    noise = np.average((detrended - pattern[phases]) ** 2, weights=weights)
    noise /= max(effective_cycles - 1, 0.2)
    return np.asarray(pattern * max(1 - noise / pattern.var(), 0) if pattern.any() else pattern)


def _clip_outliers(detrended: Floats, season: int) -> Floats:
    """Clip values to near the median of their phase, so that a holiday is not taken as seasonal."""
    if len(detrended) < MIN_CYCLES_TO_CLIP * season:
        return detrended
    cycles = np.append(detrended, np.full(-len(detrended) % season, np.nan)).reshape(-1, season)
    medians = np.resize(np.nanmedian(cycles, axis=0), len(detrended))
    limit = OUTLIER_LIMIT * np.abs(detrended - medians).mean()
    return np.asarray(detrended.clip(medians - limit, medians + limit))


def _discount_rate(detrended: Floats, season: int) -> float:
    """The mean of `RATES`, weighted by how well each predicts a cycle from the earlier ones."""
    cycles = detrended[len(detrended) % season :].reshape(-1, season)
    if len(cycles) < 3:
        return DEFAULT_RATE
    ages = np.subtract.outer(np.arange(2, len(cycles)), np.arange(len(cycles)))
    weights = (ages > 0) * (1 - RATES[:, None, None]) ** np.maximum(ages, 0)
    errors = cycles[2:] - weights @ cycles / weights.sum(axis=2, keepdims=True)
    return float(
        likelihood_weights(np.square(errors).mean(axis=(1, 2)), errors[0].size / 2) @ RATES
    )


def likelihood_weights(squares: Floats, count: float) -> Floats:
    """Normalised likelihoods of models with these mean squared errors on `count` values."""
    squares = squares + (1e-30 * squares.max() or 1)
    weights = (squares.min() / squares) ** (count / 2)
    return np.asarray(weights / weights.sum())
