"""Seasonal adjustment: taking a series' cycles out, and putting them back into a forecast."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.cycles import Cycles, harmonics

Scale: TypeAlias = Literal["plain", "roots", "logarithms"]
RATES = np.array([0, 0.15, 0.3, 0.5, 0.7])
"""How much less each earlier cycle counts."""
USUAL_RATE = 0.25
FEWEST_WAVES = 1.5
ROUNDS_FOR_MEDIAN, OUTLYING = 5, 3
"""The latter in mean deviations."""


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The cycles add on a scale: on that of logarithms they multiply, and roots lie between."""

    scale: Scale
    floor: float
    pattern: Floats
    """What the season adds, by the place within it."""
    waves: tuple[float, ...]
    amplitudes: Floats

    @classmethod
    def fit(cls, values: Floats, cycles: Cycles, scale: Scale) -> Self:
        """`values` has no gaps. One that reaches zero stays on the plain scale."""
        count, times = len(values), np.arange(len(values))
        season = max((each for each in cycles.seasons if each + 2 <= count), default=1)
        waves = tuple(wave for wave in cycles.waves if FEWEST_WAVES * wave <= count)
        if values.min() <= 0 or (season == 1 and not waves):
            scale = "plain"
        floor = 1e-3 * float(values.min())
        scaled = _onto(scale, values, floor)
        pattern = _pattern(scaled, season)
        X = np.column_stack((np.ones(count), times / count, harmonics(1.0 * times, waves)))
        left = scaled - pattern[times % season]
        amplitudes = np.linalg.lstsq(X, left)[0][2:] if waves else np.empty(0)
        return cls(scale, floor, pattern, waves, amplitudes)

    def without_cycles(self, values: Floats) -> Floats:
        return self._moved(values, -self._at(np.arange(len(values))))

    def with_cycles(self, adjusted: Floats, places: Ints) -> Floats:
        return self._moved(adjusted, self._at(places))

    def _at(self, places: Ints) -> Floats:
        waves = harmonics(1.0 * places.ravel(), self.waves) @ self.amplitudes
        return np.asarray(self.pattern[places % len(self.pattern)] + waves.reshape(places.shape))

    def _moved(self, values: Floats, by: Floats) -> Floats:
        moved = _onto(self.scale, values, self.floor) + by
        if self.scale == "plain":
            return moved
        return np.asarray(np.exp(moved) if self.scale == "logarithms" else moved.clip(0) ** 2)


def _onto(scale: Scale, values: Floats, floor: float) -> Floats:
    if scale == "plain":
        return values
    return np.asarray((np.log if scale == "logarithms" else np.sqrt)(np.maximum(values, floor)))


def _pattern(values: Floats, season: int) -> Floats:
    """A classical decomposition that favours late cycles, shrunk by the noise in it."""
    if season == 1:
        return np.zeros(1)
    window = np.ones(season) if season % 2 else np.r_[0.5, np.ones(season - 1), 0.5]
    trend, count, half = np.convolve(values, window / season, "valid"), len(values), season // 2
    # The moving average does not reach the ends. A line does, and those values count for less.
    ramp = (trend[-1] - trend[0]) / max(len(trend) - 1, 1) * np.arange(1, half + 1)
    swings = values - np.r_[trend[0] - ramp[::-1], trend, trend[-1] + ramp]
    phases, ages = np.arange(count) % season, np.arange(count)[::-1] // season
    swings = _without_outliers(swings, season)
    weights = (1 - _rate(swings[half:-half], season)) ** ages
    weights[:half] /= 2
    weights[-half:] /= 2

    totals = np.bincount(phases, weights)
    pattern = np.bincount(phases, weights * swings) / totals
    pattern -= pattern.mean()
    rounds = np.mean(totals**2 / np.bincount(phases, weights**2))
    noise = np.average((swings - pattern[phases]) ** 2, weights=weights) / max(rounds - 1, 0.2)
    return np.asarray(pattern * max(1 - noise / pattern.var(), 0) if pattern.any() else pattern)


def _without_outliers(swings: Floats, season: int) -> Floats:
    """Drawn in towards the median of their place in the season, so that no holiday recurs."""
    if len(swings) < ROUNDS_FOR_MEDIAN * season:
        return swings
    cycles = np.append(swings, np.full(-len(swings) % season, np.nan)).reshape(-1, season)
    usual = np.resize(np.nanmedian(cycles, axis=0), len(swings))
    reach = OUTLYING * np.abs(swings - usual).mean()
    return np.asarray(swings.clip(usual - reach, usual + reach))


def _rate(swings: Floats, season: int) -> float:
    """The mean of the rates, weighted by how well each foretells a cycle from those before."""
    cycles = swings[len(swings) % season :].reshape(-1, season)
    if len(cycles) < 3:
        return USUAL_RATE
    ages = np.subtract.outer(np.arange(2, len(cycles)), np.arange(len(cycles)))
    shares = (ages > 0) * (1 - RATES[:, None, None]) ** np.maximum(ages, 0)
    errors = cycles[2:] - shares @ cycles / shares.sum(axis=2, keepdims=True)
    return float(likelihoods(np.square(errors).mean(axis=(1, 2)), errors[0].size / 2) @ RATES)


def likelihoods(squares: Floats, count: float) -> Floats:
    """Shares that add up to 1, for models with these mean squared errors on so many values."""
    squares = squares + (1e-30 * squares.max() or 1)
    weights = (squares.min() / squares) ** (count / 2)
    return np.asarray(weights / weights.sum())
