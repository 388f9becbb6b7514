"""Detect the seasons and smooth cycles of a series."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evoframe.arrays import Floats

MAX_SEASON = 400
MAX_MULTIPLES = 31
MAX_VALUES = 40_000
MAX_WAVES = 2
HARMONICS = 3
LAGS = 2
# Significance levels. That for an unexpected cycle is Bonferroni-corrected for all those tried.
P_DEFAULT, P_EXPECTED, P_UNEXPECTED = 0.1, 0.005, 0.01
# How many times a cycle must fit into the series.
EXPECTED_REPEATS, UNEXPECTED_REPEATS = 1.25, 2


@dataclass(frozen=True)
class Cycles:
    seasons: tuple[int, ...] = ()
    """Lengths of cycles of any shape, each a multiple of the one before: 24 and 168 for hours."""
    waves: tuple[float, ...] = ()
    """Lengths of smooth (Fourier) cycles, which need not be integers: 365.25 for days."""

    @property
    def season(self) -> int:
        """The longest season, which contains the others."""
        return max(self.seasons, default=1)

    def with_season(self, season: int) -> "Cycles":
        return replace(self, seasons=(*self.seasons, season))

    def with_wave(self, wave: float) -> "Cycles":
        return replace(self, waves=(*self.waves, wave))


def find_cycles(values: Floats, default: int = 1, expected: Sequence[float] = ()) -> Cycles:
    """The cycles that improve significantly on an autoregression with a trend.

    `values` has no gaps. The calendar's `default` season and its other `expected` cycles need less
    evidence than the rest. The last of `expected` is the year, which is modelled as a wave.
    """
    values, found = values[-MAX_VALUES:], Cycles()
    if np.diff(values).std() <= 1e-9 * np.abs(values).max():
        return found
    test = _CycleTest(values)
    for cycle in sorted({default, *expected}):
        is_season = cycle % found.season == 0 and cycle in (default, *expected[:-1])
        extended = found.with_season(int(cycle)) if is_season else found.with_wave(cycle)
        if found.season + 1 <= cycle <= len(values) / EXPECTED_REPEATS:
            level = P_DEFAULT if cycle == default else P_EXPECTED
            found = extended if test.evidence(found, extended, level) > 0 else found
    while True:
        evidence = dict(test.unexpected_seasons(found)) | dict(test.unexpected_waves(found))
        best = max(evidence, key=evidence.__getitem__, default=None)
        if best is None or evidence[best] <= 0:
            return found
        found = test.round_to_season(found, best)


def harmonics(times: Floats, waves: Iterable[float]) -> Floats:
    """Fourier terms: a sine and a cosine column for each of the first harmonics of each wave."""
    rates = [k / wave for wave in waves for k in range(1, HARMONICS + 1) if 2 * k < wave]
    angles = 2 * np.pi * np.outer(times, rates)
    return np.hstack((np.sin(angles), np.cos(angles)))


class _CycleTest:
    """F-tests in a regression of each value on the latest ones, a trend and the cycles."""

    def __init__(self, values: Floats) -> None:
        from scipy.signal import lfilter

        values = _clip_to_running_median(np.log(values) if values.min() > 0 else values)
        self._values = (values - values[0]) / (
            max(np.diff(values).std(), 1e-4 * np.ptp(values)) or 1
        )
        self._times = np.arange(len(values), dtype=float)
        # A smoothed level among the regressors keeps a level shift from looking like a slow wave.
        level = lfilter([0, 0.1], [1, -0.9], self._values)
        windows = sliding_window_view(self._values, LAGS + 1)
        self._columns = np.vstack((self._times[LAGS:], level[LAGS:], windows.T))
        self._fits: dict[Cycles, tuple[float, int]] = {}

    def evidence(self, known: Cycles, extended: Cycles, level: float) -> float:
        """The improvement's z-score minus that needed at `level`. A p-value would underflow."""
        from scipy.special import ndtri

        (before, free_before), (after, free) = self._fit(known), self._fit(extended)
        if not (2 <= free < free_before and after / before < free / free_before):
            return -np.inf
        freedoms, squares = np.array([[free_before - free, free], [before - after, after]])
        deviance = freedoms @ np.log(freedoms / free_before * before / squares)
        return float(np.sqrt(max(deviance, 0)) + ndtri(level))

    def unexpected_seasons(self, known: Cycles) -> Iterator[tuple[Cycles, float]]:
        seasons = self._longer_seasons(known)
        for season in seasons:
            if not known.seasons or self._repeat_error(season) < self._repeat_error(known.season):
                extended = known.with_season(season)
                evidence = self.evidence(known, extended, P_UNEXPECTED / seasons.stop)
                # The lags alone explain a short, clean cycle, so the F-test misses it.
                is_obvious = not known.waves and self._repeats_closely(season, known.season)
                yield extended, max(evidence, 1 / season) if is_obvious else evidence

    def unexpected_waves(self, known: Cycles) -> Iterator[tuple[Cycles, float]]:
        """The wave at the highest peak in the spectrum of the known cycles' residuals."""
        from scipy.optimize import minimize_scalar

        if len(known.waves) >= MAX_WAVES:
            return
        count = len(self._values)
        repeats = np.arange(2 * count + 1) / 4
        spectrum = np.fft.rfft(self._residuals(known), 4 * count)
        peak = repeats[(np.abs(spectrum) * (repeats >= 1)).argmax()]
        if peak >= UNEXPECTED_REPEATS:
            best = minimize_scalar(
                lambda repeats: self._residuals(known.with_wave(count / repeats)).var(),
                bounds=(peak - 0.25, peak + 0.25),
                options={"xatol": 1e-3},
            )
            extended = known.with_wave(float(count / best.x))
            yield extended, self.evidence(known, extended, P_UNEXPECTED / count)

    def round_to_season(self, known: Cycles, extended: Cycles) -> Cycles:
        """`extended`, with its new wave made a season if its length is close to an integer."""
        if extended.waves == known.waves:
            return extended
        wave, count = extended.waves[-1], len(self._values)
        phase_drift = abs(round(wave) - wave) * count / wave**2  # in cycles, over the whole series
        if phase_drift < 0.1 and 4 * wave <= count and round(wave) in self._longer_seasons(known):
            whole = known.with_season(round(wave))
            return whole if self.evidence(known, whole, P_UNEXPECTED) > 0 else extended
        return extended

    def _longer_seasons(self, known: Cycles) -> range:
        longest = MAX_MULTIPLES * known.season if known.seasons else MAX_SEASON
        longest = min(longest, len(self._values) // UNEXPECTED_REPEATS)
        return range(2 * known.season, longest + 1, known.season)

    def _repeat_error(self, season: int) -> float:
        return float(np.abs(self._values[season:] - self._values[:-season]).mean())

    def _repeats_closely(self, season: int, known: int) -> bool:
        ours, theirs = (self._values[lag:] - self._values[:-lag] for lag in (season, known))
        return len(ours) >= 12 and bool(ours.var() < 0.1 * theirs.var() - 1e-6)

    def _residuals(self, cycles: Cycles) -> Floats:
        """The residuals after removing a linear trend and the cycles."""
        rows = np.vstack((self._times, harmonics(self._times, cycles.waves).T, self._values))
        rows = _centred(rows, cycles.season)
        return np.asarray(rows[-1] - np.linalg.lstsq(rows[:-1].T, rows[-1])[0] @ rows[:-1])

    def _fit(self, cycles: Cycles) -> tuple[float, int]:
        """The residual sum of squares, and its degrees of freedom."""
        if cycles not in self._fits:
            rows = np.vstack((harmonics(self._times[LAGS:], cycles.waves).T, self._columns))
            rows, (width, count) = _centred(rows, cycles.season), rows.shape
            # The ridge term acts as a little noise, or the lags alone would explain a perfect sine.
            products = rows @ rows.T + 1e-3 * count * np.eye(width)
            squares = 1 / np.linalg.inv(products)[-1, -1]
            self._fits[cycles] = squares, count - cycles.season - width + 1
        return self._fits[cycles]


def _clip_to_running_median(values: Floats) -> Floats:
    """Clip outliers, so that the distance between two of them is not taken for a cycle."""
    medians = np.median(sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)
    limit = 2 * np.abs(np.diff(values)).mean()
    return np.asarray(np.clip(values, medians - limit, medians + limit))


def _centred(rows: Floats, season: int) -> Floats:
    """Each row minus its mean at the same phase of the season."""
    phases = np.arange(rows.shape[1]) % season
    means = np.array([np.bincount(phases, row) for row in rows]) / np.bincount(phases)
    return np.asarray(rows - means[:, phases])
