"""Prediction intervals, from the errors that the forecast made at rolling origins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Array, Floats

GROWTHS = np.linspace(0, 1, 21)
USUAL_GROWTH, GROWTH_DOUBT = 0.35, 0.25
"""Errors grow as a power of the step, which is 0.5 in a random walk."""
USUAL_EVIDENCE = 10
"""In errors that share no origin: how many it takes to outweigh a bell curve's shape."""
SHARES = np.linspace(0, 1, 101)
LEARNING = 0.92
"""The forecast has more values to learn from than the origins had, and so errs less."""
LARGEST_EXPONENT = 5


@dataclass(frozen=True, eq=False)
class Band:
    is_relative: bool
    """Whether errors are ratios, as in a series that stays clear of zero."""
    size: float
    """The mean absolute error of one step ahead. That of n steps is n ** growth times as large."""
    growth: float
    quantiles: Floats
    """Of the errors in those units, at `SHARES`."""
    evidence: float
    """How many independent errors all this rests on."""

    @classmethod
    def fit(cls, forecasts: Floats, actual: Floats, periods: int, values: Floats) -> Self:
        """The first two are origins × steps, and `actual` covers so many different periods."""
        seen = ~np.isnan(actual)
        steps, said, actual = np.nonzero(seen)[1] + 1.0, forecasts[seen], actual[seen]
        is_relative = bool(min(np.nanmin(values[-2 * periods :]), said.min()) > 0)
        errors = np.abs(np.log(said / actual) if is_relative else said - actual)
        evidence = periods / steps.mean() ** 0.5
        if not errors.any():
            return cls(is_relative, 0.0, 0.0, 0 * SHARES, evidence)
        # Laplace's likelihood of each growth, beside what is usual.
        sizes = (errors / steps ** GROWTHS[:, None]).mean(axis=1)
        misfits = evidence * (np.log(sizes) + GROWTHS * np.log(steps).mean())
        growth = GROWTHS[(misfits + ((GROWTHS - USUAL_GROWTH) / GROWTH_DOUBT) ** 2 / 2).argmin()]
        scaled = errors / steps**growth
        size = float(scaled.mean())
        return cls(is_relative, size, float(growth), np.quantile(scaled / size, SHARES), evidence)

    def around(self, forecasts: Floats, steps: Array, level: float) -> tuple[Floats, Floats]:
        """The bounds that hold `level` of the values, for forecasts so many steps ahead."""
        from scipy.special import ndtri, stdtrit

        tail = (1 + level) / 2
        bell, student = ndtri(tail), stdtrit(self.evidence + 2, tail)
        # Few errors say little of their shape, and least of all of its tail.
        trust = 1 - 1 / (1 + self.evidence * 5 * (1 - level) / USUAL_EVIDENCE)
        shape = trust * np.interp(level, SHARES, self.quantiles)
        shape += (1 - trust) * bell * (np.pi / 2) ** 0.5
        reach = LEARNING * self.size * shape * student / bell * steps**self.growth
        if not self.is_relative:
            return forecasts - reach, forecasts + reach
        factor = np.exp(np.minimum(reach, LARGEST_EXPONENT)) ** np.sign(forecasts)
        return forecasts / factor, forecasts * factor
