"""The test: forecasts of the last periods by models that never saw them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.forecasters import (
    Forecaster,
    Linear,
    NetworkForecaster,
    SeasonalNaive,
    continued,
)

PREFIXES = {"network": "test", "seasonal naive": "naive", "linear": "linear"}


@dataclass(frozen=True, eq=False)
class Trial:
    start: int
    """The place of the first test period."""
    actual: Floats
    one_step: dict[str, Floats]
    """By method, each test period as forecast from the true values before it."""
    horizon: dict[str, Floats]
    """By method, the first test periods as forecast all at once, from the training periods."""

    @classmethod
    def of(
        cls, network: NetworkForecaster, values: Floats, start: int, horizon: int, season: int
    ) -> Self:
        past, places = values[:start], np.arange(start, len(values))
        rivals = SeasonalNaive.fit(past, season), Linear.fit(past, network.transform.lags, season)
        methods: dict[str, Forecaster] = dict(zip(PREFIXES, (network, *rivals), strict=True))
        steps = min(horizon, len(places))
        ahead = network.after(past, steps), *(continued(rival, past, steps) for rival in rivals)
        return cls(
            start,
            values[start:],
            {name: method.at(values, places) for name, method in methods.items()},
            dict(zip(PREFIXES, ahead, strict=True)),
        )

    def metrics(self, measure: str) -> dict[str, float | None]:
        """Each method's "mape" or "mae", one step ahead and then over the horizon."""
        error = {"mape": mape, "mae": mae}[measure]
        return {
            f"{PREFIXES[name]}_{reach}{measure}": error(forecasts, self.actual[: len(forecasts)])
            for reach, by_method in (("", self.one_step), ("horizon_", self.horizon))
            for name, forecasts in by_method.items()
        }


def mape(forecasts: Floats, actual: Floats) -> float | None:
    """The mean absolute error in percent, of the values that are neither missing nor zero."""
    sizes = np.where(actual == 0, np.nan, np.abs(actual))
    return mae(100 * forecasts / sizes, 100 * actual / sizes)


def mae(forecasts: Floats, actual: Floats) -> float | None:
    errors = np.abs(forecasts - actual)[~np.isnan(actual)]
    return float(errors.mean()) if len(errors) else None
