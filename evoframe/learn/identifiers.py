"""Identifier columns, which are written next to a model's predictions."""

from collections.abc import Iterable, Mapping

import numpy as np

from evoframe.arrays import Array
from evoframe.tables import Column, csv_text

MOSTLY_DISTINCT = 0.9


def row_identifiers(columns: Iterable[Column]) -> list[Column]:
    """The identifier columns that distinguish nearly all rows, unlike a sparse column of notes."""

    def is_distinct(column: Column) -> bool:
        values = np.unique(column.comparable[~column.missing])
        return column.is_identifier or len(values) >= MOSTLY_DISTINCT * len(column.missing)

    return [column for column in columns if column.kind == "identifier" and is_distinct(column)]


def as_spelt(columns: Iterable[Column]) -> dict[str, Array]:
    """Return columns' cells exactly as written, so that `007` and Namibia's `NA` are preserved.

    Parameters
    ----------
    columns : iterable of Column

    Returns
    -------
    dict
        An array of str objects for each column's name.

    Examples
    --------
    >>> from evoframe.tables import read_table
    >>> as_spelt(read_table([["007"], ["NA"]]).columns)
    {'column1': array(['007', 'NA'], dtype=object)}
    """
    spelt = {column.name: np.asarray(column.spelling(), object) for column in columns}
    return {name: np.where(cells == cells, cells, "") for name, cells in spelt.items()}


def beside(answers: Mapping[str, Array], own: Mapping[str, Array]) -> dict[str, Array]:
    """Append the user's columns to a model's output columns, without overwriting any.

    Parameters
    ----------
    answers : dict of ndarray
        The model's output columns, by name.
    own : dict of ndarray
        The user's columns. One whose name is already taken gets the suffix `_given`.

    Returns
    -------
    dict of ndarray

    Examples
    --------
    >>> beside({"prediction": [1]}, {"id": ["a"], "prediction": [0]})
    {'prediction': [1], 'id': ['a'], 'prediction_given': [0]}
    """
    joined = dict(answers)
    for name, cells in own.items():
        unused_name = name
        while unused_name in joined or (unused_name != name and unused_name in own):
            unused_name += "_given"
        joined[unused_name] = cells
    return joined


def as_csv(columns: Mapping[str, Array]) -> str:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return csv_text(list(columns), rows)
