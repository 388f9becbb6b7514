"""Prepare one fit: detect cycles, run the backtest, and set up the network's training problem."""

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
from evoframe_neural.forecast.seasons import fill_gaps
from evoframe_neural.forecast.windows import common_scaler, observed_positions
from evoframe_neural.weights import Weights

RETRAINING_STEPS = 500


def learner_for(samples: Samples, decay: float, config: ForecastConfig) -> Weights | Architecture:
    """The problem that trains the network on the windows: `weights` or `epnet`."""
    if config.architecture == "evolved":
        # Validate on the latest windows. EPNet chooses its own decay, since ours may not suit it.
        latest = np.arange(len(samples)) >= (1 - VALIDATION_SIZE) * len(samples)
        return Architecture(samples=replace(samples, validation=latest), decay=config.decay)
    options = {name: getattr(config, name) for name in (*NetworkConfig.model_fields, "norm")}
    return Weights(samples=samples, **options | {"decay": decay})


class SeriesFit:
    """One fit of a series. It sees only `values`, so held-out periods cannot leak into it."""

    def __init__(
        self, values: Floats, lags: int, calendar: Calendar | None, config: ForecastConfig, rng: Rng
    ) -> None:
        from evoframe_neural.forecast.choice import choose

        default = config.season or (calendar.season if calendar else 1)
        if config.season:
            cycles = Cycles((default,) * (default > 1))
        else:
            expected = calendar.cycles if calendar else ()
            cycles = find_cycles(fill_gaps(values, default), default, expected)
        # The cycle that the naive forecast repeats.
        self.season = max(cycles.seasons or [round(wave) for wave in cycles.waves[:1]] or [default])
        seasons = list(cycles.seasons or dict.fromkeys((default, self.season)))
        origins = Origins.within(values, config.horizon, lags, self.season)
        self.transform, decay, forecasts = choose(origins, lags, seasons, config, rng)
        self.backtest = Backtest.of(
            origins, forecasts, cycles, self.season, config.horizon, config.bare
        )
        self._from_old_release = config.reading_version < 3
        positions = observed_positions(values, self.transform.first)
        X, bases = self.transform.windows(values, positions)
        y = self.transform.compress(values[positions]) - bases
        self._inputs, self._target = common_scaler(X), common_scaler(y)
        self._never_negative = bool(np.nanmin(values) >= 0)
        names = self.transform.input_names
        samples = Samples(self._inputs.scale(X), self._target.scale(y), names=names)
        self.learner = learner_for(samples, decay, config)
        self.learner.prepare(rng)

    def forecaster(self, found: ef.Result) -> NetworkForecaster:
        predictor = self.learner.predictor(self._retrained(found))
        return NetworkForecaster(
            self.transform, self._inputs, self._target, predictor, self._never_negative
        )

    def _retrained(self, found: ef.Result) -> ef.Result:
        """Retrain the weights of a run begun by an earlier release, whose windows may have
        differed.

        An evolved network needs nothing here, because it always gets a final training.
        """
        best = found.best[None]
        if isinstance(self.learner, Weights) and self._from_old_release:
            best, _ = self.learner.descend(best, np.zeros(1, np.int64), RETRAINING_STEPS)
        return replace(found, best=best[0])
