"""The option `by`: split a long table into its series, and keep a model for each."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Ints
from evoframe.learn import as_spelt
from evoframe.report import shorten
from evoframe.tables import Column, ReadOptions, Table
from evoframe_neural.forecast.columns import add_kept_columns, read_columns
from evoframe_neural.forecast.model import ForecastModel

MAX_SERIES = 1000
KEY_SEPARATOR = " / "


@dataclass(frozen=True, eq=False)
class Part:
    """One series' rows of a table."""

    cells: tuple[str, ...]
    """The series' values in the key columns."""
    rows: Ints
    table: Table
    """Its rows, without the key columns."""

    @property
    def name(self) -> str:
        return KEY_SEPARATOR.join(self.cells)


def without_columns(table: Table, keys: Sequence[Column]) -> Table:
    return Table([column for column in table.columns if column not in keys], table.rows, [])


def split_by(table: Table, keys: Sequence[Column]) -> list[Part]:
    """Split a table by its key columns. The parts are in order of first appearance."""
    import pandas as pd

    spelt = as_spelt(keys)
    cells = [np.char.strip(spelt[key.name].astype(str)) for key in keys]
    for key, own in zip(keys, cells, strict=True):
        if (own == "").any():
            key.refuse(own == "", "names no series", "Fill it in, or remove the row.")
    codes, names = pd.MultiIndex.from_arrays(cells).factorize()
    if len(names) > MAX_SERIES:
        raise UsageError(
            f"--by gives {len(names):,} series, and the limit is {MAX_SERIES:,}. "
            "Check the column, or forecast the table in parts."
        )
    rest, order = without_columns(table, keys).columns, np.argsort(codes, kind="stable")
    return [
        Part(tuple(map(str, name)), rows, Table([c.on_rows(rows) for c in rest], len(rows), []))
        for name, rows in zip(names, np.split(order, np.bincount(codes).cumsum()[:-1]), strict=True)
    ]


@contextmanager
def errors_in_series(series: str) -> Iterator[None]:
    """Add the series' name to the message of any UsageError."""
    try:
        yield
    except UsageError as error:
        raise type(error)(f"In the series {shorten(series, 60)!r}: {error}") from None


@dataclass(frozen=True, eq=False)
class ForecastModels:
    """The `result.model` of a forecast with `by`: a `ForecastModel` for each series.

    `forecast` and `interval` return dicts by series name, and `models[name]` is one series' model.

    Parameters
    ----------
    by : tuple of str
        The columns that identify the series.
    names : tuple of str
        Each series' name: its values in those columns, joined by " / ".
    each : tuple of ForecastModel
        Their models, in the same order.

    Examples
    --------
    >>> table = {"city": ["Ayr"] * 12 + ["Bath"] * 12, "sales": [5.5] * 12 + [8.5] * 12}
    >>> model = ef.run("forecast", data=table, by="city", max_evaluations=8, seed=1).model
    >>> round(model.forecast(1)["Bath"]["13"], 1)
    8.5
    """

    by: tuple[str, ...]
    names: tuple[str, ...]
    each: tuple[ForecastModel, ...]

    @property
    def models(self) -> dict[str, ForecastModel]:
        return dict(zip(self.names, self.each, strict=True))

    def forecast(self, horizon: int | None = None) -> dict[str, dict[str, float]]:
        """`ForecastModel.forecast` for each series, by name."""
        return {name: model.forecast(horizon) for name, model in self.models.items()}

    def interval(
        self, horizon: int | None = None, level: float | None = None
    ) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, float]]]:
        """The lower and the upper bounds of `ForecastModel.interval`, each by series name."""
        bounds = [model.interval(horizon, level) for model in self.each]
        lower, upper = (
            dict(zip(self.names, own, strict=True)) for own in zip(*bounds, strict=True)
        )
        return lower, upper

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's forecast from the earlier values of its own series."""
        return self.answers(data, **reading)["prediction"]

    def answers(self, data: Any, *, keep: Any = (), **reading: Any) -> dict[str, Array]:
        """As `ForecastModel.answers`, plus `by`. Unknown series get empty cells and a warning."""
        table = read_columns(data, ReadOptions(**reading))
        parts, models = split_by(table, [*map(table.column, self.by)]), self.models
        unknown = [part.name for part in parts if part.name not in models]
        if unknown:
            message = f"{len(unknown):,} series, such as {unknown[0]!r}, were not learnt"
            if len(unknown) == len(parts):
                raise UsageError(f"All {message}. Spell them as in training: {self.names[0]!r}.")
            warnings.warn(f"{message}, and get no forecast.", stacklevel=2)
        columns: dict[str, Array] = {}
        for part in (part for part in parts if part.name in models):
            with errors_in_series(part.name):
                for name, cells in models[part.name].answers_for(part.table).items():
                    columns.setdefault(name, np.full(table.rows, np.nan, cells.dtype))
                    columns[name][part.rows] = cells
        return add_kept_columns(columns, table, keep, self.by)
