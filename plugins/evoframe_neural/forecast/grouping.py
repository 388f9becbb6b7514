"""Several series in one long table: parting them, and the model that holds one for each."""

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
from evoframe_neural.forecast.columns import read_columns, with_kept
from evoframe_neural.forecast.model import ForecastModel

MOST_SERIES = 1000
JOINT = " / "


@dataclass(frozen=True, eq=False)
class Part:
    """One series' rows of a table."""

    cells: tuple[str, ...]
    """In the columns that tell the series apart."""
    rows: Ints
    table: Table
    """Without those columns."""

    @property
    def name(self) -> str:
        return JOINT.join(self.cells)


def without(table: Table, keys: Sequence[Column]) -> Table:
    return Table([column for column in table.columns if column not in keys], table.rows, [])


def parts_of(table: Table, keys: Sequence[Column]) -> list[Part]:
    """In the order in which the series first appear."""
    import pandas as pd

    spelt = as_spelt(keys)
    cells = [np.char.strip(spelt[key.name].astype(str)) for key in keys]
    for key, own in zip(keys, cells, strict=True):
        if (own == "").any():
            key.refuse(own == "", "names no series", "Fill it in, or remove the row.")
    codes, names = pd.MultiIndex.from_arrays(cells).factorize()
    if len(names) > MOST_SERIES:
        raise UsageError(
            f"--by gives {len(names):,} series, and the limit is {MOST_SERIES:,}. "
            "Check the column, or forecast the table in parts."
        )
    rest, order = without(table, keys).columns, np.argsort(codes, kind="stable")
    return [
        Part(tuple(map(str, name)), rows, Table([c.on_rows(rows) for c in rest], len(rows), []))
        for name, rows in zip(names, np.split(order, np.bincount(codes).cumsum()[:-1]), strict=True)
    ]


@contextmanager
def naming(series: str) -> Iterator[None]:
    """Say in which series a fault lies."""
    try:
        yield
    except UsageError as error:
        raise type(error)(f"In the series {shorten(series, 60)!r}: {error}") from None


@dataclass(frozen=True, eq=False)
class ForecastModels:
    """As `ForecastModel`, with each answer by the name of its series."""

    by: tuple[str, ...]
    names: tuple[str, ...]
    each: tuple[ForecastModel, ...]

    @property
    def models(self) -> dict[str, ForecastModel]:
        return dict(zip(self.names, self.each, strict=True))

    def forecast(self, horizon: int | None = None) -> dict[str, dict[str, float]]:
        return {name: model.forecast(horizon) for name, model in self.models.items()}

    def interval(
        self, horizon: int | None = None, level: float | None = None
    ) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, float]]]:
        bounds = [model.interval(horizon, level) for model in self.each]
        lower, upper = (
            dict(zip(self.names, own, strict=True)) for own in zip(*bounds, strict=True)
        )
        return lower, upper

    def predict(self, data: Any, **reading: Any) -> Array:
        return self.answers(data, **reading)["prediction"]

    def answers(self, data: Any, *, keep: Any = (), **reading: Any) -> dict[str, Array]:
        """The rows of a series that was not learnt get empty cells, and a warning."""
        table = read_columns(data, ReadOptions(**reading))
        parts, models = parts_of(table, [*map(table.column, self.by)]), self.models
        unknown = [part.name for part in parts if part.name not in models]
        if unknown:
            fault = f"{len(unknown):,} series, such as {unknown[0]!r}, were not learnt"
            if len(unknown) == len(parts):
                raise UsageError(f"All {fault}. Spell them as in training: {self.names[0]!r}.")
            warnings.warn(f"{fault}, and get no forecast.", stacklevel=2)
        columns: dict[str, Array] = {}
        for part in (part for part in parts if part.name in models):
            with naming(part.name):
                for name, cells in models[part.name].answers_for(part.table).items():
                    columns.setdefault(name, np.full(table.rows, np.nan, cells.dtype))
                    columns[name][part.rows] = cells
        return with_kept(columns, table, [*self.by, *([keep] if isinstance(keep, str) else keep)])
