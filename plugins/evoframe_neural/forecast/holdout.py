"""The final test: forecast the held-out last periods of a series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.combination import MEMBERS, combine
from evoframe_neural.forecast.metrics import BASELINES, MEASURES, mape
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.windows import observed_positions

MAX_TRAINING_PERIODS, TRAINING_FITS = 2000, 3


@dataclass(frozen=True, eq=False)
class HoldoutTest:
    """Forecasts of the held-out last periods, by a model that never saw them."""

    start: int
    """The position of the first test period."""
    actual: Floats
    one_step: dict[str, Floats]
    """By method: one-step forecasts of the test periods, from the true values before each."""
    horizon: dict[str, Floats]
    """By method: the forecast over the horizon, from the end of the training periods."""
    train_mape: float | None

    @classmethod
    def of(cls, model: ForecastModel, values: Floats) -> Self:
        """Test a model that was fitted on the first part of `values`."""
        past, network, combination = model.series.values, model.forecaster, model.combination
        assert combination is not None

        def by_method(positions: Ints, steps: int, fits: int = 1) -> dict[str, Floats]:
            members = combination.by_member(network, values, np.array_split(positions, fits), steps)
            baselines = {name: members[MEMBERS.index(member)] for name, member in BASELINES.items()}
            combined = combine(members, combination.weights, combination.leeway)
            return {name: each.ravel() for name, each in {"test": combined, **baselines}.items()}

        steps = min(model.horizon, len(values) - len(past))
        horizon = by_method(np.array([len(past)]), steps) | {"test": model.after(past, steps)}
        one_step = by_method(np.arange(len(past), len(values)), 1)
        positions = observed_positions(past, network.transform.first)[-MAX_TRAINING_PERIODS:]
        train_mape = mape(by_method(positions, 1, TRAINING_FITS)["test"], past[positions])
        return cls(len(past), values[len(past) :], one_step, horizon, train_mape)

    def metrics(self, measure: str) -> dict[str, float | None]:
        """Each method's "mape" or "mae", over the horizon and then one step ahead."""
        return {
            f"{name}_{prefix}{measure}": MEASURES[measure](forecasts, self.actual[: len(forecasts)])
            for prefix, by_method in (("horizon_", self.horizon), ("", self.one_step))
            for name, forecasts in by_method.items()
        }
