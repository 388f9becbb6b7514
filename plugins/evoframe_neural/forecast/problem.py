"""The problem `forecast`: test a network on a series' last periods, then let it learn them too."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Rng
from evoframe.report import Panel
from evoframe.tables import csv_text
from evoframe_neural.forecast.columns import read_columns
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.panels import series_panels
from evoframe_neural.forecast.series import read_series
from evoframe_neural.forecast.training import Windows
from evoframe_neural.forecast.trial import Trial, mape
from evoframe_neural.forecast.windows import FEWEST_WINDOWS, known_places

USUAL_LAGS = 12
MOST_CELLS = 50_000_000
"""In periods × lags."""


class Forecast(ef.Problem[ForecastConfig]):
    """Forecast a time series with a small neural network."""

    name = "forecast"
    file_names = ("forecast.csv",)
    table_genes = 1_000_000

    _trial: Trial | None = None
    _train_mape: float | None = None

    def prepare(self, rng: Rng) -> str:
        config = self.config
        if config.data is None:
            raise ef.UsageError("forecast needs data: the path of a table that holds a series.")
        table = read_columns(config.data, config)
        self.series, notes = read_series(table, config)
        self._notes = table.notes + notes
        self._date = None if config.date is None else table.column(config.date).name
        values, calendar = self.series.values, self.series.calendar
        self._training = values[: len(values) - self._test_periods()]
        lags = self._lags()
        if (config.season or 1) >= len(self._training):
            raise ef.UsageError(
                f"A season of {config.season:,} periods cannot be learnt from "
                f"{len(self._training):,} training periods. Add earlier rows, or shorten it."
            )
        for_test, for_refit = rng.spawn(2)
        tested = len(self._training) < len(values)
        self._test = Windows(self._training, lags, calendar, config, for_test) if tested else None
        self._refit = Windows(values, lags, calendar, config, for_refit)
        return table.digest

    # A candidate is one of the refit, which is the run's answer.
    def encoding(self) -> ef.Encoding:
        return self._refit.learner.encoding()

    def evaluate(self, candidates: Floats) -> Floats:
        return self._refit.learner.evaluate(candidates)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Callable[..., Any]]:
        return self._refit.learner.operators(algorithm)

    def defaults(self) -> dict[str, Any]:
        return self._refit.learner.defaults()

    def plan(self, stages: ef.Stages) -> ef.Result:
        self._trial = None
        if self._test and stages.evaluations_left >= 2:
            found = self._test.learner.train(stages, 0.5, "test", **stages.asked)
            network, past = self._test.forecaster(found), self._training
            places = known_places(past, network.transform.first)
            self._train_mape = mape(network.at(past, places), past[places])
            horizon, season = self.config.horizon, self._test.season
            self._trial = Trial.of(network, self.series.values, len(past), horizon, season)
        return self._refit.learner.train(stages, 1.0, "refit", **stages.asked)

    def model(self, result: ef.Result) -> ForecastModel:
        forecaster = self._refit.forecaster(result)
        return ForecastModel(self.series, forecaster, self.config.horizon, self._date)

    @classmethod
    def load_model(cls, saved: Any) -> ForecastModel:
        return ef.restore(ForecastModel, saved)

    def metrics(self, result: ef.Result) -> dict[str, Any]:
        trial, forecaster = self._trial, result.model.forecaster
        errors: dict[str, Any] = {}
        if trial:
            errors = trial.metrics("mape") | {"train_mape": self._train_mape}
            errors |= trial.metrics("mae") if self._reaches_zero else {}
        return errors | {
            "test_rows": len(trial.actual) if trial else 0,
            "season": self._refit.season,
            "transform": str(forecaster.transform),
            **self._refit.learner.describe(forecaster.predictor),
            "forecast": result.model.forecast(),
        }

    def notes(self, result: ef.Result) -> list[str]:
        notes = list(self._notes)
        if self._test and not self._trial:
            notes.append("Nothing was tested: that takes a budget of at least 2 evaluations.")
        if self._trial and self._reaches_zero:
            notes.append(
                "The series reaches zero or below. Percentage errors leave out zeros and swell "
                "near them, so go by the mean absolute errors (mae)."
            )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        yield from series_panels(result.model, self._trial)
        predictor = result.model.forecaster.predictor
        refit = result.stages[-1]
        yield from self._refit.learner.network_panels(predictor, refit, self.series.name)

    def file_text(self, name: str, result: ef.Result) -> str:
        return csv_text([self.series.index_name, "forecast"], result.metrics["forecast"].items())

    @property
    def _reaches_zero(self) -> bool:
        return bool(np.nanmin(self.series.values) <= 0)

    def _test_periods(self) -> int:
        size, periods = self.config.test_size, len(self.series.values)
        if size is not None:
            return min(int(size) if size >= 1 else math.ceil(size * periods - 1e-9), periods)
        if self.config.horizon > periods // 4:
            self._notes.append(
                f"The series is short, so only its last {periods // 4} periods are tested."
            )
        return min(self.config.horizon, periods // 4)

    def _lags(self) -> int:
        periods = len(self._training)
        lags = self.config.lags or max(min(USUAL_LAGS, periods // 3), 1)
        if self.config.lags is None and lags < USUAL_LAGS:
            self._notes.append(f"The series is short, so a window holds {lags} values.")
        if (windows := len(known_places(self._training, lags))) < FEWEST_WINDOWS:
            raise ef.UsageError(
                f"The series is too short: its {periods} training periods give {windows} windows "
                f"of {lags} values, and {FEWEST_WINDOWS} are needed. Lower --lags or --test-size."
            )
        if len(self.series.values) * lags > MOST_CELLS:
            raise ef.UsageError(
                f"{len(self.series.values):,} windows of {lags:,} values are too large for memory: "
                f"the limit is {MOST_CELLS:,} values in all. Use fewer lags or rows."
            )
        return lags
