"""Prediction intervals, from the errors that the forecast made at rolling origins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Array, Floats

GROWTHS = np.linspace(0, 1, 21)
PRIOR_GROWTH, PRIOR_DEVIATION = 0.35, 0.25
"""The prior on `growth`: errors grow as step ** growth, and growth is 0.5 in a random walk."""
PRIOR_EVIDENCE = 10
"""The number of independent errors at which their quantiles start to outweigh the normal's."""
LEVELS = np.linspace(0, 1, 101)
SHRINKAGE = 0.92
"""The final forecast has more data than those of the backtest had, so its errors are smaller."""
MAX_EXPONENT = 5


@dataclass(frozen=True, eq=False)
class Band:
    is_relative: bool
    """Whether errors are log ratios, as they are for a series that stays above zero."""
    size: float
    """The mean absolute error one step ahead. At n steps it is n ** growth times as large."""
    growth: float
    quantiles: Floats
    """The quantiles at `LEVELS` of the absolute errors, each divided by the mean for its step."""
    evidence: float
    """The effective number of independent errors in the fit."""

    @classmethod
    def fit(cls, forecasts: Floats, actual: Floats, periods: int, values: Floats) -> Self:
        """`forecasts` and `actual` are origins × steps. `periods` counts the distinct targets."""
        seen = ~np.isnan(actual)
        steps, predicted, actual = np.nonzero(seen)[1] + 1.0, forecasts[seen], actual[seen]
        is_relative = bool(min(np.nanmin(values[-2 * periods :]), predicted.min()) > 0)
        errors = np.abs(np.log(predicted / actual) if is_relative else predicted - actual)
        evidence = periods / steps.mean() ** 0.5
        if not errors.any():
            return cls(is_relative, 0.0, 0.0, 0 * LEVELS, evidence)
        # The most probable growth, given Laplace errors and a normal prior.
        sizes = (errors / steps ** GROWTHS[:, None]).mean(axis=1)
        neg_log_likelihoods = evidence * (np.log(sizes) + GROWTHS * np.log(steps).mean())
        neg_log_priors = ((GROWTHS - PRIOR_GROWTH) / PRIOR_DEVIATION) ** 2 / 2
        growth = GROWTHS[(neg_log_likelihoods + neg_log_priors).argmin()]
        scaled = errors / steps**growth
        size = float(scaled.mean())
        return cls(is_relative, size, float(growth), np.quantile(scaled / size, LEVELS), evidence)

    def around(self, forecasts: Floats, steps: Array, level: float) -> tuple[Floats, Floats]:
        """The interval with coverage `level` around forecasts that are `steps` ahead."""
        from scipy.special import ndtri, stdtrit

        tail = (1 + level) / 2
        normal, student = ndtri(tail), stdtrit(self.evidence + 2, tail)
        # A few errors estimate a quantile badly, above all in the tail, so blend in the normal's.
        empirical_weight = 1 - 1 / (1 + self.evidence * 5 * (1 - level) / PRIOR_EVIDENCE)
        shape = empirical_weight * np.interp(level, LEVELS, self.quantiles)
        shape += (1 - empirical_weight) * normal * (np.pi / 2) ** 0.5
        half_width = SHRINKAGE * self.size * shape * student / normal * steps**self.growth
        if not self.is_relative:
            return forecasts - half_width, forecasts + half_width
        factor = np.exp(np.minimum(half_width, MAX_EXPONENT)) ** np.sign(forecasts)
        return forecasts / factor, forecasts * factor
