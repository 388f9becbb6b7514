"""The problem `forecast`, for one series or for each series in a long table."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Rng
from evoframe.report import Panel, shorten
from evoframe.tables import Table, csv_text
from evoframe_neural.epnet import Architecture
from evoframe_neural.forecast import panels
from evoframe_neural.forecast.columns import dates_in, read_columns
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.grouping import (
    KEY_SEPARATOR,
    ForecastModels,
    errors_in_series,
    split_by,
    without_columns,
)
from evoframe_neural.forecast.job import Job
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.series import TooFewValuesError, find_columns, read_series, short_list
from evoframe_neural.weights import Weights

MAX_NAMED, MAX_REMARKS = 12, 5


class Forecast(ef.Problem[ForecastConfig]):
    """Forecast a time series, with intervals, by a small neural network and simple methods.

    The problem `forecast`. See docs/forecast.md for the method.

    Parameters
    ----------
    config : Config, optional
        All options as one object, in place of keywords.
    **options
        `data` is a path, a DataFrame, a Series or a list of values. Others include `horizon`,
        `level`, `by`, `season` and `lags`. docs/options.md lists them all.

    Examples
    --------
    >>> problem = Forecast(data=[10, 20, 30, 20] * 6, horizon=3)
    >>> metrics = ef.run(problem, max_evaluations=20, seed=1).metrics
    >>> metrics["season"], [round(value) for value in metrics["forecast"].values()]
    (4, [10, 20, 30])
    """

    name = "forecast"
    file_names = ("forecast.csv",)
    table_genes = 1_000_000

    def prepare(self, rng: Rng) -> str:
        config = self.config
        if config.data is None:
            raise ef.UsageError("forecast needs data: the path of a table that holds a series.")
        table = read_columns(config.data, config)
        self._date = None if config.date is None else table.column(config.date).name
        self._notes, self._by = list(table.notes), tuple(table.column(n).name for n in config.by)
        self._jobs: dict[tuple[str, ...], Job] = {}
        self._remarks: dict[tuple[str, ...], list[str]] = {}
        if self._by:
            self._add_each(table, rng)
        else:
            self._add((), table, config, rng)
        return table.digest

    # The run's result is the refit of the last series, so candidates are those of its network.
    def encoding(self) -> ef.Encoding:
        return self._learner.encoding()

    def evaluate(self, candidates: Floats) -> Floats:
        return self._learner.evaluate(candidates)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Callable[..., Any]]:
        return self._learner.operators(algorithm)

    def defaults(self) -> dict[str, Any]:
        return self._learner.defaults()

    def plan(self, stages: ef.Stages) -> ef.Result:
        self._found = [
            job.search(stages, len(self._jobs) - done, shorten(KEY_SEPARATOR.join(key), 40))
            for done, (key, job) in enumerate(self._jobs.items(), 1)
        ]
        return self._found[-1]

    def model(self, result: ef.Result) -> ForecastModel | ForecastModels:
        pairs = zip(self._jobs.values(), [*self._found[:-1], result], strict=True)
        each = tuple(job.model(found) for job, found in pairs)
        return ForecastModels(self._by, self._names, each) if self._by else each[0]

    @classmethod
    def load_model(cls, saved: Any) -> ForecastModel | ForecastModels:
        if "by" in saved:
            return ef.restore(ForecastModels, saved)
        return ef.restore(ForecastModel, saved)

    def metrics(self, result: ef.Result) -> dict[str, Any]:
        jobs, model = [*self._jobs.values()], result.model
        metrics: dict[str, Any] = _means([job.errors(self._reaches_zero) for job in jobs])
        metrics |= {"series": len(jobs)} if self._by else jobs[0].description(model)
        metrics |= {"shares": _means([job.shares for job in jobs])}
        metrics |= {"interval": f"{100 * self.config.level:g}%"}
        lower, upper = model.interval()
        return metrics | {"forecast": model.forecast(), "lower": lower, "upper": upper}

    def notes(self, result: ef.Result) -> list[str]:
        notes = list(self._notes)
        remarks = {key: self._remarks[key] + job.notes() for key, job in self._jobs.items()}
        series_by_remark: dict[str, list[str]] = {}
        for name, own in zip(self._names, remarks.values(), strict=True):
            for remark in own:
                series_by_remark.setdefault(remark, []).append(name)
        lines = [
            remark if len(names) == len(remarks) else f"{_listed(names)}: {remark}"
            for remark, names in series_by_remark.items()
        ]
        notes += lines[:MAX_REMARKS]
        if rest := [name for names in [*series_by_remark.values()][MAX_REMARKS:] for name in names]:
            notes.append(
                f"Further remarks of these kinds apply to {_listed([*dict.fromkeys(rest)])}."
            )
        if self._reaches_zero:
            notes.append(
                f"{'A' if self._by else 'The'} series reaches zero or below. Percentage errors "
                "leave out zeros and are inflated near them, so use the mean absolute errors (mae)."
            )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        jobs, measure = [*self._jobs.values()], "mae" if self._reaches_zero else "mape"
        if self._by:
            yield from panels.several_series_panels(result.model, jobs, result.metrics, measure)
            return
        yield from panels.one_series_panels(result.model, jobs[0], result.metrics)
        network, name = result.model.forecaster.predictor, jobs[0].series.name
        for panel in self._learner.network_panels(network, result.stages[-1], name):
            yield Panel(panel.title, panel.content, panel.caption, technical=True)

    def file_text(self, name: str, result: ef.Result) -> str:
        columns = [result.metrics[name] for name in panels.COLUMNS]
        rows = []
        for key, series in zip(self._jobs, self._names, strict=True):
            own = [column[series] if self._by else column for column in columns]
            rows += [(*key, date, *(column[date] for column in own)) for date in own[0]]
        index = next(iter(self._jobs.values())).series.index_name
        return csv_text([*self._by, index, *panels.COLUMNS], rows)

    @property
    def _learner(self) -> Weights | Architecture:
        return [*self._jobs.values()][-1].refit.learner

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(map(KEY_SEPARATOR.join, self._jobs))

    @property
    def _reaches_zero(self) -> bool:
        return any(job.reaches_zero for job in self._jobs.values())

    def _add(self, key: tuple[str, ...], table: Table, config: ForecastConfig, rng: Rng) -> None:
        series, self._remarks[key] = read_series(table, config)
        self._jobs[key] = Job(series, config, self._date, rng)

    def _add_each(self, table: Table, rng: Rng) -> None:
        """Add a job for each series. One with too few values is skipped; other errors raise."""
        config, keys = self.config, [*map(table.column, self._by)]
        target = None if config.target is None else table.column(config.target).name
        if clash := {target, self._date} & {*self._by}:
            raise ef.UsageError(
                f"{clash.pop()!r} holds the values or dates, so it cannot be in --by."
            )
        config = config.replace(target=target, date=self._date)
        column, date_parts, notes = find_columns(without_columns(table, keys), config)
        if date_parts:
            dates_in(date_parts)  # check the day/month order on all rows, not series by series
        config, too_short = config.replace(target=column.name), {}
        for part in split_by(table, keys):
            try:
                with errors_in_series(part.name):
                    # Each gets a copy of the generator, so no forecast depends on the other series.
                    self._add(part.cells, part.table, config, deepcopy(rng))
            except TooFewValuesError as error:
                too_short[part.name] = error
        if not self._jobs:
            raise next(iter(too_short.values()))
        self._notes += notes
        if too_short:
            self._notes.append(f"Left out, with too few values: {_listed([*too_short])}.")


def _means(figures: list[Any]) -> dict[str, float | None]:
    """The mean of each metric over the series that have it."""
    names = dict.fromkeys(name for own in figures for name in own)
    known = {name: [own[name] for own in figures if own.get(name) is not None] for name in names}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}


def _listed(names: list[str]) -> str:
    return short_list([*map(repr, names)], MAX_NAMED)
