"""The trained network as a forecaster, with its transform and scalers."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.epnet import EvolvedNetwork
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.seasons import fill_gaps
from evoframe_neural.forecast.windows import Transform
from evoframe_neural.perceptron import Perceptron


@dataclass(frozen=True, eq=False)
class NetworkForecaster:
    transform: Transform
    inputs: Scaler
    target: Scaler
    predictor: Perceptron | EvolvedNetwork
    never_negative: bool
    outlook: LongRunModel | None = None
    reach: int = 12
    """For models before format 5: the steps over which the network fades into `outlook`."""

    def ahead(self, values: Floats, origins: Ints, steps: int) -> Floats:
        """Origins × steps: the forecasts from each origin, which is a count of known values."""
        return np.asarray(
            self.transform.forecast_recursively(values, origins, steps, self._predict_next)[0]
        )

    def at(self, values: Floats, positions: Ints) -> Floats:
        """The one-step forecast for each position, up to the one just after `values`."""
        forecasts = self.ahead(values, positions, 1)[:, 0]
        return np.maximum(forecasts, 0) if self.never_negative else forecasts

    def after(self, values: Floats, steps: int) -> Floats:
        """The future values, for a model saved before format 5, whose network forecasts alone."""
        values, count = fill_gaps(values, self.transform.season), len(values)
        by_network = steps if self.outlook is None else min(steps, self.reach)
        series = np.concatenate((values, np.empty(by_network)))
        for position in range(count, len(series)):
            recent = series[max(position - self.transform.memory, 0) : position]
            series[position] = self.at(recent, np.array([len(recent)]))[0]
        if self.outlook is None:
            return series[count:]
        future, weights = self.outlook.after(values, steps), 1 - np.arange(by_network) / self.reach
        future[:by_network] = weights * series[count:] + (1 - weights) * future[:by_network]
        return np.maximum(future, 0) if self.never_negative else future

    def _predict_next(self, windows: Floats) -> Floats:
        return self.target.unscale(self.predictor.predict(self.inputs.scale(windows[0])))
