"""A stretch of a series, backtested and made into a problem for a network."""

from dataclasses import replace

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Rng
from evoframe.learn import Samples
from evoframe_neural.config import NetworkConfig
from evoframe_neural.epnet.problem import VALIDATION_SIZE, Architecture
from evoframe_neural.forecast.backtest import Backtest
from evoframe_neural.forecast.calendar import Calendar
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.cycles import Cycles, find_cycles
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.origins import Origins
from evoframe_neural.forecast.seasons import without_gaps
from evoframe_neural.forecast.windows import common_scaler, known_places
from evoframe_neural.weights import Weights

REFRESHING_STEPS = 500


def learner_for(samples: Samples, decay: float, config: ForecastConfig) -> Weights | Architecture:
    """The problem that learns the windows. Nothing else in `forecast` knows which it is."""
    if config.architecture == "evolved":
        # The latest windows validate. The decay that suits a layered network need not suit it.
        latest = np.arange(len(samples)) >= (1 - VALIDATION_SIZE) * len(samples)
        return Architecture(samples=replace(samples, validation=latest), decay=config.decay)
    options = {name: getattr(config, name) for name in (*NetworkConfig.model_fields, "norm")}
    return Weights(samples=samples, **options | {"decay": decay})


class Windows:
    """Whatever is chosen, scaled or learnt here comes from `values` alone."""

    def __init__(
        self, values: Floats, lags: int, calendar: Calendar | None, config: ForecastConfig, rng: Rng
    ) -> None:
        from evoframe_neural.forecast.choice import choose

        usual = config.season or (calendar.season if calendar else 1)
        if config.season:
            cycles = Cycles((usual,) * (usual > 1))
        else:
            expected = calendar.cycles if calendar else ()
            cycles = find_cycles(without_gaps(values, usual), usual, expected)
        # The cycle that the naive forecast repeats.
        self.season = max(cycles.seasons or [round(wave) for wave in cycles.waves[:1]] or [usual])
        seasons = list(cycles.seasons or dict.fromkeys((usual, self.season)))
        origins = Origins.within(values, config.horizon, lags, self.season)
        self.transform, decay, tried = choose(origins, lags, seasons, config, rng)
        self.backtest = Backtest.of(
            origins, tried, cycles, self.season, config.horizon, config.bare
        )
        self._began_earlier = config.reading_version < 3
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
        predictor = self.learner.predictor(self._refreshed(found))
        return NetworkForecaster(
            self.transform, self._inputs, self._target, predictor, self._never_negative
        )

    def _refreshed(self, found: ef.Result) -> ef.Result:
        """A run that an earlier release began may hold weights that were found for other windows.

        Those descend on ours. An evolved network has a last training in any case.
        """
        best = found.best[None]
        if isinstance(self.learner, Weights) and self._began_earlier:
            best, _ = self.learner.descend(best, np.zeros(1, np.int64), REFRESHING_STEPS)
        return replace(found, best=best[0])
