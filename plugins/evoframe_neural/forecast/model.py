"""The model that a run of `forecast` saves: the series, and the means to continue it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats, Ints
from evoframe.tables import Column, ReadOptions, Table
from evoframe_neural.forecast.columns import (
    add_kept_columns,
    counts_down,
    date_columns,
    dates_if_valid,
    dates_in,
    read_columns,
    value_column,
)
from evoframe_neural.forecast.combination import Combination
from evoframe_neural.forecast.config import SeriesConfig
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.series import Series, positions_of
from evoframe_neural.forecast.several import check_single_series

MAX_STEPS = 10_000
"""The most periods that a forecast may reach beyond the known values."""


@dataclass(frozen=True, eq=False)
class ForecastModel:
    """The `result.model` of the problem `forecast`. It forecasts with no new search.

    Parameters
    ----------
    series : Series
        The values that it was fitted on, and their calendar.
    forecaster : NetworkForecaster
        The trained network.
    horizon : int
        The default number of periods to forecast.
    date : str, optional
        The column of dates, if the user named it.
    combination : Combination, optional
        The ensemble and its interval. None in a model saved before format 5, whose network
        forecasts alone.
    level : float
        The default coverage of the prediction interval.

    Examples
    --------
    >>> sales = [10, 20, 30, 20] * 6
    >>> model = ef.run("forecast", data=sales, max_evaluations=20, seed=1).model
    >>> {period: round(value) for period, value in model.forecast(3).items()}
    {'25': 10, '26': 20, '27': 30}
    >>> lower, upper = model.interval(3, level=0.95)
    >>> lower["25"] <= model.forecast()["25"] <= upper["25"]
    True
    """

    series: Series
    forecaster: NetworkForecaster
    horizon: int
    date: str | None = None
    combination: Combination | None = None
    level: float = 0.8

    def forecast(self, horizon: int | None = None) -> dict[str, float]:
        """Forecast the periods that follow the series.

        Parameters
        ----------
        horizon : int, optional
            How many periods, up to 10,000. By default the run's horizon.

        Returns
        -------
        dict
            The values by date, as in {"2024-01": 310.2}, or by period number if there are no dates.
        """
        steps, values = self.horizon if horizon is None else horizon, self.series.values
        if not (isinstance(steps, Integral) and 1 <= steps <= MAX_STEPS):
            raise UsageError(f"The horizon must be a count from 1 to {MAX_STEPS:,}, not {steps!r}.")
        labels = self.series.labels(len(values) + np.arange(steps))
        return dict(zip(labels, self.after(values, steps).tolist(), strict=True))

    def interval(
        self, horizon: int | None = None, level: float | None = None
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The prediction interval around `forecast`.

        Parameters
        ----------
        horizon : int, optional
            As for `forecast`.
        level : float, optional
            The coverage, as 0.95 or 95. By default the run's level.

        Returns
        -------
        lower, upper : dict
            The bounds, with the same keys as the forecast.
        """
        if self.combination is None:
            raise UsageError("This model was saved without intervals. Run the forecast again.")
        future = self.forecast(horizon)
        level = self.level if level is None else SeriesConfig(level=level).level
        bounds = self._bounds(np.array([*future.values()]), np.arange(len(future)) + 1, level)
        lower, upper = (dict(zip(future, each.tolist(), strict=True)) for each in bounds)
        return lower, upper

    def at(self, values: Floats, positions: Ints) -> Floats:
        """The one-step forecast for each of these positions, from the values before it."""
        if self.combination is None or not len(positions):
            return self.forecaster.at(values, positions)
        return self.combination.at(self.forecaster, values, positions)

    def after(self, values: Floats, steps: int) -> Floats:
        """The forecast of the `steps` values that follow `values`."""
        if self.combination is None:
            return self.forecaster.after(values, steps)
        return self.combination.after(self.forecaster, values, steps) if steps else np.empty(0)

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's forecast from the values before it, or NaN if there are too few of them."""
        return self.answers(data, **reading)["prediction"]

    def answers(self, data: Any, *, keep: Any = (), **reading: Any) -> dict[str, Array]:
        """The columns that `evoframe predict` prints, by name.

        They are `prediction`, `date` if the rows have dates, `lower`, `upper`, and the columns of
        `data` that `keep` names. `reading` holds options for reading a file, such as `sep`.
        """
        table = read_columns(data, ReadOptions(**reading))
        return add_kept_columns(self.answers_for(table), table, keep)

    def answers_for(self, table: Table) -> dict[str, Array]:
        column = table.column(self.series.name) if self.series.name in table.names else None
        calendar, date = self.series.calendar, self.date if self.date in table.names else None
        date_parts = date_columns(table, date, column) if calendar else []
        column = column or self._unnamed_target(table, date_parts)
        if column is not None:
            times = dates_in(date_parts) if date_parts else dates_if_valid(table, column)
            check_single_series(table, column, times, dated=bool(date_parts))
            column = self.series.check_new_values(column)
        given = np.full(table.rows, np.nan) if column is None else column.numbers()
        if not (calendar and date_parts):
            order = np.arange(table.rows)[:: -1 if counts_down(table, column) else 1]
            return self._columns(*self._row_by_row(given[order])[:, order])

        dates = dates_in(date_parts)
        rows = np.flatnonzero(~np.isnat(dates))
        positions = positions_of(dates[rows], rows, calendar, column or date_parts[0], given[rows])
        found, labels = np.full((2, table.rows), np.nan), np.full(table.rows, "", object)
        if len(rows):
            found[:, rows] = self._after_history(positions, given[rows])
            labels[rows] = calendar.labels(positions)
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

    def _unnamed_target(self, table: Table, date_parts: list[Column]) -> Column | None:
        """The value column of a table that lacks the series' name. None if it has only dates."""
        column = value_column(table, date_parts)
        nameless = table.names[-1] == f"column{len(table.names)}"
        if (column is None and date_parts) or (column and nameless):
            return column
        return table.column(self.series.name)  # allows another spelling, or raises an error

    def _after_history(self, positions: Ints, given: Floats) -> Floats:
        """Forecast dated rows, with the saved series as history unless they contradict it."""
        history, known = self.series.values, ~np.isnan(given)
        first, end = min(positions.min(), 0), max(positions.max() + 1, len(history))
        if end - first > len(history) + len(positions) + MAX_STEPS:
            raise UsageError(
                f"The dates lie over {MAX_STEPS:,} periods from those of the series. Check them."
            )
        values = np.full(end - first, np.nan)
        values[-first : len(history) - first] = history
        saved = values[positions - first]
        shared = known & ~np.isnan(saved)
        if shared.any() and np.isclose(saved[shared], given[shared], atol=0).mean() < 0.5:
            values[:] = np.nan
        values[positions[known] - first] = given[known]
        return self._row_by_row(values)[:, positions - first]

    def _row_by_row(self, values: Floats) -> Floats:
        """Each position's forecast, and how many steps ahead it is: 1 up to the last value."""
        known, needed = np.flatnonzero(~np.isnan(values)), self.forecaster.transform.first
        if not len(known) or min(known[-1] + 1, len(values) - 1) - known[0] < needed:
            raise UsageError(
                f"A forecast needs the {needed} values of {self.series.name!r} before it, "
                "and no row has that many. Add earlier rows."
            )
        past = values[known[0] : known[-1] + 1]
        fitted = self.at(past, np.arange(needed, len(past)))
        future = self.after(past, len(values) - known[-1] - 1)
        forecasts = np.concatenate((np.full(known[0] + needed, np.nan), fitted, future))
        return np.array([forecasts, np.maximum(np.arange(len(values)) - known[-1], 1)])
