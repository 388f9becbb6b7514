"""Ways to tell a series' next value from those before it: the network, and two to beat."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.epnet import EvolvedNetwork
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.seasons import without_gaps
from evoframe_neural.forecast.windows import Transform, common_scaler, known_places
from evoframe_neural.perceptron import Perceptron

RIDGE_PENALTIES = np.logspace(-3, 3, 13)
SHORTEST_REACH, LONGEST_REACH = 12, 400
ORIGINS = 6
CLEARLY_LESS = 0.7


class Forecaster(Protocol):
    @property
    def transform(self) -> Transform: ...

    def at(self, values: Floats, places: Ints) -> Floats:
        """The forecast for each place from the values before it. The last may be the next."""


def continued(forecaster: Forecaster, values: Floats, steps: int) -> Floats:
    """The coming values. Each is forecast from the series and the forecasts before it."""
    transform = forecaster.transform
    series = np.concatenate((without_gaps(values, transform.season), np.empty(steps)))
    for place in range(len(values), len(series)):
        recent = series[max(place - transform.memory, 0) : place]
        series[place] = forecaster.at(recent, np.array([len(recent)]))[0]
    return series[len(values) :]


@dataclass(frozen=True, eq=False)
class NetworkForecaster:
    transform: Transform
    inputs: Scaler
    target: Scaler
    predictor: Perceptron | EvolvedNetwork
    never_negative: bool
    outlook: LongRunModel | None = None
    """Without it, the network alone forecasts, however far ahead."""
    reach: int = SHORTEST_REACH
    """The periods over which the network hands over to the outlook."""

    def at(self, values: Floats, places: Ints) -> Floats:
        X, bases = self.transform.windows(values, places)
        outputs = self.predictor.predict(self.inputs.scale(X))
        forecasts = self.transform.expand(bases + self.target.unscale(outputs))
        return np.maximum(forecasts, 0) if self.never_negative else forecasts

    def after(self, values: Floats, steps: int) -> Floats:
        """The coming values: the network's at first, and then more and more the outlook's."""
        if self.outlook is None:
            return continued(self, values, steps)
        coming = self.outlook.after(without_gaps(values, self.transform.season), steps)
        own = continued(self, values, min(steps, self.reach))
        shares = 1 - np.arange(len(own)) / self.reach
        coming[: len(own)] = shares * own + (1 - shares) * coming[: len(own)]
        return np.maximum(coming, 0) if self.never_negative else coming

    def guided_by(self, outlook: LongRunModel, values: Floats) -> Self:
        """With this outlook, and a reach that doubles while the network clearly beats it."""
        values, reach = without_gaps(values, self.transform.season), SHORTEST_REACH
        earliest = max(len(values) // 2, self.transform.first)
        while earliest + 2 * reach <= len(values) and 2 * reach <= LONGEST_REACH:
            errors = np.zeros(2)
            for origin in np.linspace(earliest, len(values) - reach, ORIGINS).astype(int):
                past, actual = values[:origin], values[origin : origin + reach]
                both = np.array([continued(self, past, reach), outlook.after(past, reach)])
                errors += np.abs(both - actual)[:, reach // 2 :].sum(axis=1)
            if not errors[0] < CLEARLY_LESS * errors[1]:
                break
            reach *= 2
        return replace(self, outlook=outlook, reach=reach)


@dataclass(frozen=True)
class SeasonalNaive:
    """Repeats the value of one cycle before."""

    transform: Transform

    @classmethod
    def fit(cls, values: Floats, season: int) -> Self:
        season = season if season <= len(values) else 1
        return cls(Transform(season, season, relative=False))

    def at(self, values: Floats, places: Ints) -> Floats:
        return without_gaps(values, self.transform.season)[places - self.transform.season]


@dataclass(frozen=True, eq=False)
class Linear:
    """Ridge regression on the plain lags, with the penalty that does best left out one by one."""

    transform: Transform
    scaler: Scaler
    slopes: Floats
    intercept: float

    @classmethod
    def fit(cls, values: Floats, lags: int, season: int) -> Self:
        from sklearn.linear_model import RidgeCV

        transform, places = Transform(lags, season, relative=False), known_places(values, lags)
        X, _ = transform.windows(values, places)
        scaler = common_scaler(X)
        ridge = RidgeCV(RIDGE_PENALTIES).fit(scaler.scale(X), values[places])
        return cls(transform, scaler, ridge.coef_, ridge.intercept_)

    def at(self, values: Floats, places: Ints) -> Floats:
        X, _ = self.transform.windows(values, places)
        return self.scaler.scale(X) @ self.slopes + self.intercept
