"""A stretch of a series, made into a problem for a network."""

from dataclasses import replace

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Rng
from evoframe.learn import Samples
from evoframe_neural.config import NetworkConfig
from evoframe_neural.epnet.problem import VALIDATION_SIZE, Architecture
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.windows import common_scaler, known_places
from evoframe_neural.weights import Weights


def learner_for(samples: Samples, decay: float, config: ForecastConfig) -> Weights | Architecture:
    """The problem that learns the windows. Nothing else in `forecast` knows which it is."""
    if config.architecture == "evolved":
        # The latest windows validate. The decay that suits a layered network need not suit it.
        latest = np.arange(len(samples)) >= (1 - VALIDATION_SIZE) * len(samples)
        return Architecture(samples=replace(samples, validation=latest), decay=config.decay)
    options = {name: getattr(config, name) for name in (*NetworkConfig.model_fields, "norm")}
    return Weights(samples=samples, **options | {"decay": decay})


class Lesson:
    """Whatever is chosen, scaled or learnt here comes from `values` alone."""

    def __init__(
        self, values: Floats, lags: int, season: int, config: ForecastConfig, rng: Rng
    ) -> None:
        from evoframe_neural.forecast.choice import choose

        self.transform, decay = choose(values, lags, season, config, rng)
        places = known_places(values, self.transform.first)
        X, bases = self.transform.windows(values, places)
        y = self.transform.compress(values[places]) - bases
        self._inputs, self._target = common_scaler(X), common_scaler(y)
        self._never_negative = bool(np.nanmin(values) >= 0)
        names = self.transform.input_names
        samples = Samples(self._inputs.scale(X), self._target.scale(y), names=names)
        self.learner = learner_for(samples, decay, config)
        self.learner.prepare(rng)

    def forecaster(self, found: ef.Result) -> NetworkForecaster:
        predictor = self.learner.predictor(found)
        return NetworkForecaster(
            self.transform, self._inputs, self._target, predictor, self._never_negative
        )
