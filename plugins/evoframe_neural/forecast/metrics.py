"""Forecast errors: MAPE and MAE, and their values in a backtest."""

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.backtest import Backtest

BASELINES = {"naive": "naive", "linear": "ridge"}
"""The members that serve as baselines, keyed by their prefix in the metrics."""


def rolling_error(backtest: Backtest, member: str, measure: str) -> float | None:
    """A member's error over the origins whose whole horizon lies within the series."""
    whole = backtest.origins.whole
    return MEASURES[measure](backtest.forecasts[member][whole], backtest.origins.actual[whole])


def rolling_metrics(backtest: Backtest, measure: str) -> dict[str, float | None]:
    members = {"": "combined"} | {f"{name}_": member for name, member in BASELINES.items()}
    return {
        f"{prefix}rolling_{measure}": rolling_error(backtest, member, measure)
        for prefix, member in members.items()
    }


def mape(forecasts: Floats, actual: Floats) -> float | None:
    """The mean absolute error in percent, of the values that are neither missing nor zero."""
    sizes = np.where(actual == 0, np.nan, np.abs(actual))
    return mae(100 * forecasts / sizes, 100 * actual / sizes)


def mae(forecasts: Floats, actual: Floats) -> float | None:
    errors = np.abs(forecasts - actual)[~np.isnan(actual)]
    return float(errors.mean()) if len(errors) else None


MEASURES = {"mape": mape, "mae": mae}
