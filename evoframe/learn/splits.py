"""Which rows train, and which test."""

import numpy as np

from evoframe.arrays import Array, Ints, Mask, Rng
from evoframe.errors import UsageError
from evoframe.learn.config import SupervisedConfig
from evoframe.tables import Table

PARTS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val"),
    "test": ("test", "testing"),
}


def hold_out(strata: Array, count: int, rng: Rng) -> Mask:
    """`count` random rows, from each stratum in proportion. None gives up its last row."""
    places = np.empty(len(strata))
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        places[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
        places[rows[-1]] = np.inf
    held = np.zeros(len(strata), bool)
    held[np.lexsort((rng.random(len(places)), places))[:count]] = True
    return held & np.isfinite(places)


def folds(strata: Array, count: int, rng: Rng) -> Ints:
    """Each row's fold, from 0, shuffled and with every stratum spread evenly."""
    fold = np.empty(len(strata), np.int64)
    fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % count
    return fold


def test_and_validation(
    table: Table, rows: Ints, strata: Array, config: SupervisedConfig, rng: Rng
) -> tuple[Mask, Mask | None]:
    """Which of these rows of the table are for testing, and which the user gave for validation."""
    if config.split_column is not None:
        return _by_column(table, rows, config.split_column)
    size = config.test_size
    count = int(size) if size >= 1 else int(np.ceil(size * len(rows) - 1e-9))
    if count > len(rows) - 2:
        raise UsageError(
            f"Too few rows: of {len(rows)} with a target, {count} would be held out for testing. "
            "Give more rows, or a smaller test size."
        )
    if config.split == "ordered":
        return np.arange(len(rows)) >= len(rows) - count, None
    return hold_out(strata, count, rng), None


def _by_column(table: Table, rows: Ints, name: str | int) -> tuple[Mask, Mask | None]:
    column = table.column(name)
    cells = np.char.lower(column.text()[rows].astype(str))
    train, validation, test = (np.isin(cells, spellings) for spellings in PARTS.values())
    if len(strays := cells[~(train | validation | test)]):
        raise UsageError(
            f"The split column {column.name!r} may hold only train, validation and test, "
            f"but holds {str(strays[0])!r}."
        )
    if not train.any():
        raise UsageError(f"The split column {column.name!r} marks no row as train.")
    return test, validation if validation.any() else None
