"""What a run of `forecast` keeps: the series, and what continues it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats, Ints
from evoframe.tables import Column, ReadOptions, Table
from evoframe_neural.forecast.columns import (
    any_dates,
    counts_down,
    date_columns,
    dates_in,
    read_columns,
    value_column,
    with_kept,
)
from evoframe_neural.forecast.combination import Combination
from evoframe_neural.forecast.config import SeriesConfig
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.series import Series, places_of
from evoframe_neural.forecast.several import refuse_several

FARTHEST = 10_000
"""Periods without a value that a forecast may bridge."""


@dataclass(frozen=True, eq=False)
class ForecastModel:
    series: Series
    forecaster: NetworkForecaster
    horizon: int
    date: str | None = None
    """The column of dates, where the user named it."""
    combination: Combination | None = None
    """None in a model from before format 5, whose network forecasts alone."""
    level: float = 0.8

    def forecast(self, horizon: int | None = None) -> dict[str, float]:
        """The values that follow the series, by date, or by number where it has no dates.

        result.model.forecast(24)  # {"2024-01": 310.2, ...}
        """
        steps, values = self.horizon if horizon is None else horizon, self.series.values
        if not (isinstance(steps, Integral) and 1 <= steps <= FARTHEST):
            raise UsageError(f"The horizon must be a count from 1 to {FARTHEST:,}, not {steps!r}.")
        labels = self.series.labels(len(values) + np.arange(steps))
        return dict(zip(labels, self.after(values, steps).tolist(), strict=True))

    def interval(
        self, horizon: int | None = None, level: float | None = None
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The lower and the upper bounds around `forecast`, for the run's `level` or another.

        lower, upper = result.model.interval(24, level=0.95)
        """
        if self.combination is None:
            raise UsageError("This model was saved without intervals. Run the forecast again.")
        coming = self.forecast(horizon)
        level = self.level if level is None else SeriesConfig(level=level).level
        bounds = self._bounds(np.array([*coming.values()]), np.arange(len(coming)) + 1, level)
        lower, upper = (dict(zip(coming, each.tolist(), strict=True)) for each in bounds)
        return lower, upper

    def at(self, values: Floats, places: Ints) -> Floats:
        """The forecast for each of these places in a series, from the values before it."""
        if self.combination is None or not len(places):
            return self.forecaster.at(values, places)
        return self.combination.at(self.forecaster, values, places)

    def after(self, values: Floats, steps: int) -> Floats:
        """The values that follow these."""
        if self.combination is None:
            return self.forecaster.after(values, steps)
        return self.combination.after(self.forecaster, values, steps) if steps else np.empty(0)

    def predict(self, data: Any, **reading: Any) -> Array:
        """For each row of a table, its forecast from the values before it; NaN if too few are."""
        return self.answers(data, **reading)["prediction"]

    def answers(self, data: Any, *, keep: Any = (), **reading: Any) -> dict[str, Array]:
        """The columns `prediction`, `date` if the rows have any, `lower`, `upper`, and `keep`."""
        table = read_columns(data, ReadOptions(**reading))
        return with_kept(self.answers_for(table), table, keep)

    def answers_for(self, table: Table) -> dict[str, Array]:
        column = table.column(self.series.name) if self.series.name in table.names else None
        calendar, date = self.series.calendar, self.date if self.date in table.names else None
        dating = date_columns(table, date, column) if calendar else []
        column = column or self._stand_in(table, dating)
        if column is not None:
            times = dates_in(dating) if dating else any_dates(table, column)
            refuse_several(table, column, times, dated=bool(dating))
            column = self.series.judged(column)
        given = np.full(table.rows, np.nan) if column is None else column.numbers()
        if not (calendar and dating):
            order = np.arange(table.rows)[:: -1 if counts_down(table, column) else 1]
            return self._columns(*self._row_by_row(given[order])[:, order])

        dates = dates_in(dating)
        rows = np.flatnonzero(~np.isnat(dates))
        places = places_of(dates[rows], rows, calendar, column or dating[0], given[rows])
        found, labels = np.full((2, table.rows), np.nan), np.full(table.rows, "", object)
        if len(rows):
            found[:, rows] = self._after_history(places, given[rows])
            labels[rows] = calendar.labels(places)
        return self._columns(*found, date=labels)

    def _columns(self, predictions: Floats, steps: Floats, **more: Array) -> dict[str, Array]:
        columns = {"prediction": predictions, **more}
        if self.combination is not None:
            columns["lower"], columns["upper"] = self._bounds(predictions, steps, self.level)
        return columns

    def _bounds(self, forecasts: Floats, steps: Array, level: float) -> tuple[Floats, Floats]:
        assert self.combination is not None
        lower, upper = self.combination.band.around(forecasts, steps, level)
        return np.maximum(lower, 0) if self.forecaster.never_negative else lower, upper

    def _stand_in(self, table: Table, dating: list[Column]) -> Column | None:
        """The values under another name, where there can be no doubt. Dates alone need none."""
        column = value_column(table, dating)
        nameless = table.names[-1] == f"column{len(table.names)}"
        if (column is None and dating) or (column and nameless):
            return column
        return table.column(self.series.name)  # allows another spelling, or else says what lacks

    def _after_history(self, places: Ints, given: Floats) -> Floats:
        """The saved series leads up to the rows, unless they contradict it."""
        history, known = self.series.values, ~np.isnan(given)
        first, end = min(places.min(), 0), max(places.max() + 1, len(history))
        if end - first > len(history) + len(places) + FARTHEST:
            raise UsageError(
                f"The dates lie over {FARTHEST:,} periods from those of the series. Check them."
            )
        values = np.full(end - first, np.nan)
        values[-first : len(history) - first] = history
        saved = values[places - first]
        shared = known & ~np.isnan(saved)
        if shared.any() and np.isclose(saved[shared], given[shared], atol=0).mean() < 0.5:
            values[:] = np.nan
        values[places[known] - first] = given[known]
        return self._row_by_row(values)[:, places - first]

    def _row_by_row(self, values: Floats) -> Floats:
        """Each place's forecast, and how many steps ahead it is: one, up to the last value."""
        known, needed = np.flatnonzero(~np.isnan(values)), self.forecaster.transform.first
        if not len(known) or min(known[-1] + 1, len(values) - 1) - known[0] < needed:
            raise UsageError(
                f"A forecast needs the {needed} values of {self.series.name!r} before it, "
                "and no row has that many. Add earlier rows."
            )
        past = values[known[0] : known[-1] + 1]
        fitted = self.at(past, np.arange(needed, len(past)))
        coming = self.after(past, len(values) - known[-1] - 1)
        forecasts = np.concatenate((np.full(known[0] + needed, np.nan), fitted, coming))
        return np.array([forecasts, np.maximum(np.arange(len(values)) - known[-1], 1)])
