"""Forecast one series: test a model on its held-out last periods, then refit on all of it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Rng
from evoframe_neural.forecast.combination import MEMBERS
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.holdout import HoldoutTest
from evoframe_neural.forecast.metrics import rolling_metrics
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.series import Series, TooFewValuesError
from evoframe_neural.forecast.training import SeriesFit
from evoframe_neural.forecast.windows import observed_positions

DEFAULT_LAGS = 12
MIN_WINDOWS = 6
"""The training windows that a series must give."""
MAX_CELLS = 50_000_000
"""The limit on periods × lags."""


class Job:
    def __init__(self, series: Series, config: ForecastConfig, date: str | None, rng: Rng) -> None:
        self.series, self._config, self._date = series, config, date
        self._notes: list[str] = []
        self.holdout: HoldoutTest | None = None
        values, calendar = series.values, series.calendar
        self._training = values[: len(values) - self._test_periods()]
        lags = self._lags()
        if (config.season or 1) >= len(self._training):
            raise TooFewValuesError(
                f"A season of {config.season:,} periods cannot be learnt from "
                f"{len(self._training):,} training periods. Add earlier rows, or shorten it."
            )
        for_test, for_refit = rng.spawn(2)
        tested = len(self._training) < len(values)
        self._test = SeriesFit(self._training, lags, calendar, config, for_test) if tested else None
        self.refit = SeriesFit(values, lags, calendar, config, for_refit)

    def search(self, stages: ef.Stages, later: int, title: str) -> ef.Result:
        """Run the test and the refit, leaving budget for `later` more jobs. Returns the refit."""
        self.holdout, share = None, 1 / (later + 1)
        if self._test and stages.evaluations_left * share >= 2:
            found = self._test.learner.train(stages, share / 2, f"{title} test", **stages.asked)
            tested = self._model(self._test, found, replace(self.series, values=self._training))
            self.holdout, share = HoldoutTest.of(tested, self.series.values), 1 / (2 * later + 1)
        return self.refit.learner.train(stages, share, f"{title} refit", **stages.asked)

    def model(self, found: ef.Result) -> ForecastModel:
        return self._model(self.refit, found, self.series)

    def errors(self, in_units: bool) -> dict[str, float | None]:
        """The error metrics. `in_units` puts MAE before MAPE, which misleads near zero."""
        backtest = self.refit.backtest
        first, second = ("mae", "mape") if in_units else ("mape", "mae")
        errors = rolling_metrics(backtest, first) | rolling_metrics(backtest, second)
        if self.holdout:
            errors |= self.holdout.metrics("mae") if in_units else {}
            errors |= self.holdout.metrics("mape") | {"train_mape": self.holdout.train_mape}
        return errors

    @property
    def shares(self) -> dict[str, float]:
        return dict(zip(MEMBERS, self.refit.backtest.combination.weights.tolist(), strict=True))

    def description(self, model: ForecastModel) -> dict[str, Any]:
        predictor: Any = model.forecaster.predictor
        return {
            "origins": int(self.refit.backtest.origins.whole.sum()),
            "test_rows": len(self.holdout.actual) if self.holdout else 0,
            "season": self.refit.season,
            "transform": str(model.forecaster.transform),
            **self.refit.learner.describe(predictor),
        }

    def notes(self) -> list[str]:
        notes, steps = list(self._notes), self.refit.backtest.origins.steps
        if steps < self._config.horizon:
            notes.append(
                f"The series is too short to try the whole horizon. The rolling errors reach "
                f"{steps:,} ahead, and beyond that the interval is an extrapolation."
            )
        if self._test and not self.holdout:
            notes.append("There was no final test: that takes a budget of 2 evaluations a series.")
        if np.mean(self.series.values == 0) > 0.5:
            notes.append("Most values are zero. The forecast is their average, not a likely value.")
        return notes

    @property
    def reaches_zero(self) -> bool:
        return bool(np.nanmin(self.series.values) <= 0)

    def _model(self, fit: SeriesFit, found: ef.Result, series: Series) -> ForecastModel:
        config, combination = self._config, fit.backtest.combination
        network = fit.forecaster(found)
        return ForecastModel(series, network, config.horizon, self._date, combination, config.level)

    def _test_periods(self) -> int:
        size, periods = self._config.test_size, len(self.series.values)
        if size is not None:
            return min(int(size) if size >= 1 else math.ceil(size * periods - 1e-9), periods)
        return min(self._config.horizon, periods // 4) * (periods >= 2 * MIN_WINDOWS)

    def _lags(self) -> int:
        periods, config = len(self._training), self._config
        lags = config.lags or max(min(DEFAULT_LAGS, periods // 3, periods - MIN_WINDOWS), 1)
        if config.lags is None and lags < DEFAULT_LAGS:
            self._notes.append(f"The series is short, so a window holds {lags} values.")
        if (windows := len(observed_positions(self._training, lags))) < MIN_WINDOWS:
            raise TooFewValuesError(
                f"The series is too short: its {periods} training periods give {windows} windows "
                f"of {lags} values, and {MIN_WINDOWS} are needed. Lower --lags or --test-size."
            )
        if len(self.series.values) * lags > MAX_CELLS:
            raise ef.UsageError(
                f"{len(self.series.values):,} windows of {lags:,} values are too large for memory: "
                f"the limit is {MAX_CELLS:,} values in all. Use fewer lags or rows."
            )
        return lags
