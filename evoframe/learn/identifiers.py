"""The columns that say which row is which, to stand beside a model's answers."""

from collections.abc import Iterable, Mapping

import numpy as np

from evoframe.arrays import Array
from evoframe.tables import Column, csv_text

MOSTLY_DISTINCT = 0.9


def identifying(columns: Iterable[Column]) -> list[Column]:
    """Those that tell nearly all rows apart, unlike a sparse column of remarks."""

    def is_distinct(column: Column) -> bool:
        values = np.unique(column.comparable[~column.missing])
        return column.is_identifier or len(values) >= MOSTLY_DISTINCT * len(column.missing)

    return [column for column in columns if column.kind == "identifier" and is_distinct(column)]


def as_spelt(columns: Iterable[Column]) -> dict[str, Array]:
    """The cells exactly as they were written, so that `007` and Namibia's `NA` survive."""
    spelt = {column.name: np.asarray(column.spelling(), object) for column in columns}
    return {name: np.where(cells == cells, cells, "") for name, cells in spelt.items()}


def beside(answers: Mapping[str, Array], own: Mapping[str, Array]) -> dict[str, Array]:
    """Our columns, then the user's. One of theirs that has a name of ours gets `_given` added."""
    joined = dict(answers)
    for name, cells in own.items():
        free = name
        while free in joined or (free != name and free in own):
            free += "_given"
        joined[free] = cells
    return joined


def as_csv(columns: Mapping[str, Array]) -> str:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return csv_text(list(columns), rows)
