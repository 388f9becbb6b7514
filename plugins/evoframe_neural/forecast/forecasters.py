"""The trained network, as a way to tell a series' next values from those before them."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.epnet import EvolvedNetwork
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.seasons import without_gaps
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
    """Before format 5 the network forecast alone, and handed over to `outlook` in these steps."""

    def ahead(self, values: Floats, origins: Ints, steps: int) -> Floats:
        """Origins × steps: what it forecasts when it knows so many of the values."""
        return np.asarray(self.transform.continued(values, origins, steps, self._following)[0])

    def at(self, values: Floats, places: Ints) -> Floats:
        """The forecast for each place from the values before it. The last may be the next."""
        forecasts = self.ahead(values, places, 1)[:, 0]
        return np.maximum(forecasts, 0) if self.never_negative else forecasts

    def after(self, values: Floats, steps: int) -> Floats:
        """The coming values of a model that was saved before format 5."""
        values, count = without_gaps(values, self.transform.season), len(values)
        own = steps if self.outlook is None else min(steps, self.reach)
        series = np.concatenate((values, np.empty(own)))
        for place in range(count, len(series)):
            recent = series[max(place - self.transform.memory, 0) : place]
            series[place] = self.at(recent, np.array([len(recent)]))[0]
        if self.outlook is None:
            return series[count:]
        coming, shares = self.outlook.after(values, steps), 1 - np.arange(own) / self.reach
        coming[:own] = shares * series[count:] + (1 - shares) * coming[:own]
        return np.maximum(coming, 0) if self.never_negative else coming

    def _following(self, windows: Floats) -> Floats:
        return self.target.unscale(self.predictor.predict(self.inputs.scale(windows[0])))
