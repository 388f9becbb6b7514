"""The series, the fit and the forecast, as pictures and tables."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.report import BLUE, GREY, ORANGE, PALETTE, Grid, Panel, canvas, shorten
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.series import Series
from evoframe_neural.forecast.trial import Trial, mae, mape

INK = PALETTE[-1]
MOST_DRAWN = 600
MOST_MARKED = 40
MOST_BOLD = 200
LOOKS: dict[str, dict[str, Any]] = {
    "network": {"color": BLUE, "linewidth": 2},
    "seasonal naive": {"color": GREY, "linestyle": ":"},
    "linear": {"color": ORANGE, "linestyle": "--"},
}


def series_panels(model: ForecastModel, trial: Trial | None) -> Iterator[Panel]:
    series, coming = model.series, model.forecast()
    yield _whole(model, np.array(list(coming.values())))
    table = Grid([series.index_name, series.name], list(coming.items()))
    yield Panel("The coming values", table, "They are also in forecast.csv.")
    if trial is None:
        return
    caption = "Each test period, forecast from the true values before it."
    yield Panel("The test, one step ahead", _test(series, trial, trial.one_step), caption)
    caption = "The test periods, forecast all at once from the end of the training periods."
    yield Panel("The test, over the horizon", _test(series, trial, trial.horizon), caption)
    yield _errors(trial)


def _whole(model: ForecastModel, coming: Floats) -> Panel:
    series, values = model.series, model.series.values
    start = max(len(values) - max(MOST_DRAWN, 2 * len(coming)), 0)
    fitted = np.arange(max(start, model.forecaster.transform.first), len(values))
    figure, axes = canvas(5.8, 3.8)
    _line(axes, series, start, values[start:], "actual", color=INK, linewidth=1.2)
    fit = model.forecaster.at(values, fitted)
    _line(axes, series, fitted[0], fit, "fit", color=ORANGE, linewidth=1, linestyle="--")
    ahead = np.concatenate((values[-1:], coming))
    _line(axes, series, len(values) - 1, ahead, "forecast", color=BLUE, linewidth=2)
    caption = "The network learnt from the whole series. Its fit looks one step ahead."
    caption += " The forecast passes from it to the series' level, cycles and trend."
    caption += f" The last {len(values) - start:,} periods are drawn." * (start > 0)
    return Panel("The series, the fit and the forecast", _finish(figure, series), caption)


def _test(series: Series, trial: Trial, forecasts: dict[str, Floats]) -> Any:
    figure, axes = canvas(5.8, 3.4)
    count = min(len(forecasts["network"]), MOST_DRAWN)
    marks = {"marker": "o" if count <= MOST_MARKED else "", "markersize": 3.5}
    for name, values in forecasts.items():
        _line(axes, series, trial.start, values[:count], name, **LOOKS[name], **marks)
    before = max(trial.start - max(count // 2, 3), 0)
    actual = series.values[before : trial.start + count]
    _line(axes, series, before, actual, "actual", color=INK, linewidth=1.2, **marks)
    return _finish(figure, series)


def _errors(trial: Trial) -> Panel:
    rows = [
        (name, reach, *(error(forecasts, trial.actual[: len(forecasts)]) for error in (mape, mae)))
        for reach, by_method in (("one step", trial.one_step), ("horizon", trial.horizon))
        for name, forecasts in by_method.items()
    ]
    caption = (
        "Mean absolute errors. Seasonal naive repeats the last cycle; "
        "linear is ridge regression on the same lags."
    )
    return Panel("Test errors", Grid(["method", "ahead", "in %", "in units"], rows), caption)


def _line(axes: Any, series: Series, start: int, values: Floats, label: str, **look: Any) -> None:
    places = start + np.arange(len(values))
    times: Array = series.calendar.dates(places) if series.calendar else places + 1
    if len(values) > MOST_BOLD:
        look["linewidth"] = look.get("linewidth", 1.5) / 2
    axes.plot(times, values, label=label, **look)


def _finish(figure: Any, series: Series) -> Any:
    dates: Any = import_module("matplotlib.dates")  # late, as it is slow

    axes = figure.axes[0]
    if series.calendar:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    else:
        axes.set_xlabel("period")
        axes.locator_params("x", integer=True)
    axes.set_ylabel(shorten(series.name, 36))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2)
    return figure
