"""Ways to tell a series' next value from those before it: the network, and two to beat."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Scaler
from evoframe_neural.epnet import EvolvedNetwork
from evoframe_neural.forecast.seasons import without_gaps
from evoframe_neural.forecast.windows import Transform, common_scaler, known_places
from evoframe_neural.perceptron import Perceptron

RIDGE_PENALTIES = np.logspace(-3, 3, 13)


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

    def at(self, values: Floats, places: Ints) -> Floats:
        X, bases = self.transform.windows(values, places)
        outputs = self.predictor.predict(self.inputs.scale(X))
        forecasts = self.transform.expand(bases + self.target.unscale(outputs))
        return np.maximum(forecasts, 0) if self.never_negative else forecasts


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
