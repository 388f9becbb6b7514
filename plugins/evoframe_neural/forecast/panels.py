"""Report panels: the series, the forecast and its past errors."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.report import BLUE, GREY, ORANGE, PALETTE, Grid, Panel, canvas, shorten
from evoframe_neural.forecast.backtest import Backtest
from evoframe_neural.forecast.grouping import KEY_SEPARATOR, ForecastModels
from evoframe_neural.forecast.holdout import HoldoutTest
from evoframe_neural.forecast.job import Job
from evoframe_neural.forecast.metrics import rolling_error
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.series import Series

INK = PALETTE[-1]
MAX_MARKED, MAX_BOLD = 40, 200
MIN_DRAWN, HORIZONS_DRAWN = 48, 3
MAX_SERIES_DRAWN, MAX_ORIGINS_DRAWN = 12, 6
COLUMNS = "forecast", "lower", "upper"
TITLES = {
    "combined": "the forecast",
    "theta": "Theta",
    "drift": "smoothing with drift",
    "damped": "damped trend",
    "ridge": "ridge regression",
    "naive": "seasonal naive",
    "network": "network",
}
STYLES: dict[str, dict[str, Any]] = {
    "test": {"label": "forecast", "color": BLUE, "linewidth": 2},
    "naive": {"label": "seasonal naive", "color": GREY, "linestyle": ":"},
    "linear": {"label": "ridge", "color": ORANGE, "linestyle": "--"},
}


def one_series_panels(model: ForecastModel, job: Job, metrics: dict[str, Any]) -> Iterator[Panel]:
    series, future = model.series, [metrics[name] for name in COLUMNS]
    yield Panel("The forecast", _forecast(model, future), _band_caption(model))
    table = Grid([series.index_name, *COLUMNS], _rows(future))
    yield Panel("The coming values", table, "They are also in forecast.csv.")
    yield _members(job)
    caption = "Some of the rolling origins, each with the forecast from the data before it."
    yield Panel("How it would have done", _rolling(series, job.refit.backtest), caption)
    if job.holdout:
        caption = "The last periods, forecast all at once by a model that never saw them."
        yield Panel("The final test", _test(series, job.holdout), caption)


def several_series_panels(
    model: ForecastModels, jobs: list[Job], metrics: dict[str, Any], measure: str
) -> Iterator[Panel]:
    key, rows = shorten(KEY_SEPARATOR.join(model.by), 40), []
    future = {name: [metrics[column][name] for column in COLUMNS] for name in model.names}
    for name, job in zip(model.names, jobs, strict=True):
        errors = (
            rolling_error(job.refit.backtest, each, measure) for each in ("combined", "naive")
        )
        first = _rows(future[name])[0]
        rows.append((name, *first, *(_format_error(error, measure) for error in errors)))
    header = [key, "next", *COLUMNS, "rolling error", "seasonal naive's"]
    yield Panel("Each series", Grid(header, rows), "All coming values are in forecast.csv.")

    sizes = {name: np.abs([*each[0].values()]).mean() for name, each in future.items()}
    largest = sorted(sizes, key=lambda name: -sizes[name])[:MAX_SERIES_DRAWN]
    for name in largest:
        one, caption = model.models[name], ""
        if name == largest[0]:
            caption = _band_caption(one)
            if len(largest) < len(sizes):
                caption += f" The {len(largest)} largest series are drawn."
        yield Panel(shorten(name, 60), _forecast(one, future[name], 3), caption)
    shares = [(TITLES[member], f"{share:.0%}") for member, share in metrics["shares"].items()]
    yield Panel("The members", Grid(["member", "mean share"], shares))


def _rows(columns: list[dict[str, float]]) -> list[tuple[Any, ...]]:
    return [(date, *(column[date] for column in columns)) for date in columns[0]]


def _band_caption(model: ForecastModel) -> str:
    return f"The band should hold {100 * model.level:g}% of the values to come."


def _format_error(error: float | None, measure: str) -> Any:
    return f"{error:,.1f}%" if error is not None and measure == "mape" else error


def _members(job: Job) -> Panel:
    backtest, shares = job.refit.backtest, job.shares
    rows = []
    for member in "combined", *sorted(shares, key=lambda member: -shares[member]):
        errors = (_format_error(rolling_error(backtest, member, m), m) for m in ("mape", "mae"))
        rows.append((TITLES[member], f"{shares.get(member, 1):.0%}", *errors))
    caption = (
        f"Each member's share in the forecast, and its mean absolute error over the next "
        f"{backtest.origins.steps:,} periods from {backtest.origins.whole.sum()} rolling origins."
    )
    if (reach := backtest.combination.reach) < backtest.combination.horizon:
        caption += f" From {reach} periods ahead they give way to the level, cycles and trend."
    return Panel("The members", Grid(["member", "share", "error", "in units"], rows), caption)


def _forecast(model: ForecastModel, future: list[dict[str, float]], height: float = 3.8) -> Any:
    series, values = model.series, model.series.values
    start = max(len(values) - max(MIN_DRAWN, HORIZONS_DRAWN * model.horizon), 0)
    figure, axes = canvas(5.8, height)
    _line(axes, series, start, values[start:], label="actual", color=INK, linewidth=1.2)
    middle, lower, upper = (np.array([values[-1], *each.values()]) for each in future)
    _line(axes, series, len(values) - 1, middle, **STYLES["test"])
    times, label = _times(series, len(values) - 1, len(middle)), f"{100 * model.level:g}% interval"
    axes.fill_between(times, lower, upper, color=BLUE, alpha=0.2, linewidth=0, label=label)
    return _finish(figure, series)


def _rolling(series: Series, backtest: Backtest) -> Any:
    origins, shown = backtest.origins, list[int]()
    for number in np.flatnonzero(origins.whole)[::-1]:
        if not shown or origins.positions[number] + origins.steps <= origins.positions[shown[-1]]:
            shown.append(int(number))
    shown = shown[: MAX_ORIGINS_DRAWN if origins.steps > 2 else None]
    start = max(origins.positions[shown[-1]] - max(origins.steps // 2, 3), 0)
    figure, axes = canvas(5.8, 3.4)
    _line(axes, series, start, series.values[start:], label="actual", color=INK, linewidth=1.2)
    for number in shown:
        style = STYLES["test"] | {"label": "forecast" * (number == shown[0]), "linewidth": 1.5}
        marks = {"marker": "o", "markersize": 4, "markevery": [0]}
        future = backtest.forecasts["combined"][number]
        _line(axes, series, origins.positions[number], future, **style, **marks)
    return _finish(figure, series)


def _test(series: Series, holdout: HoldoutTest) -> Any:
    figure, axes = canvas(5.8, 3.4)
    count = len(holdout.horizon["test"])
    marks = {"marker": "o" if count <= MAX_MARKED else "", "markersize": 3.5}
    for name, values in holdout.horizon.items():
        _line(axes, series, holdout.start, values, **STYLES[name], **marks)
    before = max(holdout.start - max(count // 2, 3), 0)
    actual = series.values[before : holdout.start + count]
    _line(axes, series, before, actual, label="actual", color=INK, linewidth=1.2, **marks)
    return _finish(figure, series)


def _times(series: Series, start: int, count: int) -> Array:
    """The x coordinates. With opening hours they are period numbers, so breaks take no room."""
    positions, calendar = start + np.arange(count), series.calendar
    return calendar.dates(positions) if calendar and not calendar.slots else positions + 1


def _line(axes: Any, series: Series, start: int, values: Floats, **style: Any) -> None:
    if len(values) > MAX_BOLD:
        style["linewidth"] = style.get("linewidth", 1.5) / 2
    axes.plot(_times(series, start, len(values)), values, **style)


def _finish(figure: Any, series: Series) -> Any:
    dates: Any = import_module("matplotlib.dates")  # imported here because it is slow

    def named(number: float, _: object) -> str:
        return series.labels(np.array([round(number) - 1]))[0][:16].replace("T", "\n")

    axes = figure.axes[0]
    if series.calendar and series.calendar.slots:
        axes.locator_params("x", integer=True, nbins=4)
        axes.xaxis.set_major_formatter(named)
    elif series.calendar:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    else:
        axes.set_xlabel("period")
        axes.locator_params("x", integer=True)
    axes.set_ylabel(shorten(series.name, 36))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2)
    return figure
