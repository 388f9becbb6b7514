"""The errors of a forecast: from rolling origins, and in a final test of the last periods."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.backtest import Backtest
from evoframe_neural.forecast.combination import MEMBERS, mixed
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.windows import known_places

BASELINES = {"naive": "naive", "linear": "ridge"}
"""The members beside which a forecast is scored, by their names among the metrics."""
MOST_TRAINING_PERIODS, TRAINING_FITS = 2000, 3


@dataclass(frozen=True, eq=False)
class Trial:
    """Forecasts of the last periods by a model that never saw them."""

    start: int
    """The place of the first test period."""
    actual: Floats
    one_step: dict[str, Floats]
    """By method, each test period as forecast from the true values before it."""
    horizon: dict[str, Floats]
    """By method, the first test periods as forecast all at once, from the training periods."""
    train_mape: float | None

    @classmethod
    def of(cls, model: ForecastModel, values: Floats) -> Self:
        """The model has learnt the first of these values."""
        past, network, combination = model.series.values, model.forecaster, model.combination
        assert combination is not None

        def by_method(places: Ints, steps: int, fits: int = 1) -> dict[str, Floats]:
            each = combination.by_member(network, values, np.array_split(places, fits), steps)
            rivals = {name: each[MEMBERS.index(member)] for name, member in BASELINES.items()}
            together = mixed(each, combination.weights, combination.leeway)
            return {name: own.ravel() for name, own in {"test": together, **rivals}.items()}

        steps = min(model.horizon, len(values) - len(past))
        horizon = by_method(np.array([len(past)]), steps) | {"test": model.after(past, steps)}
        one_step = by_method(np.arange(len(past), len(values)), 1)
        places = known_places(past, network.transform.first)[-MOST_TRAINING_PERIODS:]
        train_mape = mape(by_method(places, 1, TRAINING_FITS)["test"], past[places])
        return cls(len(past), values[len(past) :], one_step, horizon, train_mape)

    def metrics(self, measure: str) -> dict[str, float | None]:
        """Each method's "mape" or "mae", over the horizon and then one step ahead."""
        return {
            f"{name}_{reach}{measure}": MEASURES[measure](forecasts, self.actual[: len(forecasts)])
            for reach, by_method in (("horizon_", self.horizon), ("", self.one_step))
            for name, forecasts in by_method.items()
        }


def rolling_error(backtest: Backtest, member: str, measure: str) -> float | None:
    """Over the origins from which the whole horizon can be seen."""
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
