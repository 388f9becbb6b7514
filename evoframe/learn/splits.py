"""Stratified hold-out and cross-validation splits that keep duplicates and groups together."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Ints, Mask, Rng
from evoframe.core.errors import UsageError
from evoframe.learn.config import SupervisedConfig
from evoframe.tables import Table
from evoframe.tables.duplicates import first_rows, numbered

MIN_TEST_ROWS = 5
"""If the test fraction gives fewer rows than this, they are better used for training."""
MAX_GROUPS_BALANCED = 1000
"""More groups than this are slow to stratify, and a random assignment is even enough."""
PARTS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val"),
    "test": ("test", "testing"),
}


class Parts(NamedTuple):
    """`train` includes the validation rows. A duplicate of a test row may be in no part."""

    train: Mask
    test: Mask
    validation: Mask | None = None


def hold_out(strata: Array, count: int, rng: Rng, copies: Ints | None = None) -> Mask:
    """Draw a stratified random sample of rows to hold out. Every stratum keeps at least one row.

    Parameters
    ----------
    strata : ndarray of shape (n_rows,)
        The labels to stratify by, usually `samples.strata`.
    count : int
        How many rows to hold out.
    rng : numpy.random.Generator
    copies : ndarray of int, optional
        Usually `samples.copies`. Rows with the same number stay together, so `count` may be met
        only roughly.

    Returns
    -------
    ndarray of bool
        True for the held-out rows.

    Examples
    --------
    >>> import numpy as np
    >>> strata = np.repeat([0, 1], [8, 4])
    >>> strata[hold_out(strata, 3, np.random.default_rng(0))]
    array([0, 0, 1])
    """
    copies = np.arange(len(strata)) if copies is None else copies
    firsts, sets = first_rows(copies)
    places = np.empty(len(firsts))
    for stratum in np.unique(strata[firsts]):
        own = rng.permutation(np.flatnonzero(strata[firsts] == stratum))
        places[own] = (np.arange(len(own)) + 0.5) / len(own)
        places[own[-1]] = np.inf
    order = np.lexsort((rng.random(len(places)), places))
    held = _first_sets(order[np.isfinite(places[order])], sets, count)
    lost = ~np.isin(strata, strata[~held])
    return held & ~np.isin(sets, sets[lost])


def folds(strata: Array, count: int, rng: Rng, copies: Ints | None = None) -> Ints:
    """Assign rows to shuffled, stratified cross-validation folds.

    Parameters
    ----------
    strata : ndarray of shape (n_rows,)
        The labels to stratify by, usually `samples.strata`.
    count : int
        The number of folds. Fewer are used if there are fewer distinct rows.
    rng : numpy.random.Generator
    copies : ndarray of int, optional
        Usually `samples.copies`. Rows with the same number share a fold.

    Returns
    -------
    ndarray of int
        Each row's fold, from 0.

    Examples
    --------
    >>> import numpy as np
    >>> np.bincount(folds(np.repeat([0, 1], 6), 3, np.random.default_rng(0)))
    array([4, 4, 4])
    """
    firsts, sets = first_rows(np.arange(len(strata)) if copies is None else copies)
    labels, fold = numbered(strata[firsts]), np.zeros(len(firsts), np.int64)
    if (count := min(count, len(firsts))) < 2:
        return fold[sets]
    # These are the folds of scikit-learn's StratifiedKFold or KFold, without its slow import.
    # They must stay as they are, or a resumed run would be tested on rows that it has trained on.
    shuffled = np.random.RandomState(rng.integers(2**32)).permutation
    dealt, sizes = np.arange(len(labels)) % count, np.bincount(labels)
    if sizes.max() < count:
        fold[shuffled(len(labels))] = np.sort(dealt)
    else:
        parts = np.split(dealt, sizes.cumsum()[:-1])
        fold[labels.argsort(kind="stable")] = np.hstack([shuffled(np.sort(p)) for p in parts])
    return fold[sets]


def group_folds(strata: Array, count: int, rng: Rng, groups: Ints) -> Ints:
    """Like `folds`, for groups that may differ in size and contain several strata."""
    from sklearn.model_selection import StratifiedGroupKFold

    sizes = np.bincount(strata)
    if len(np.unique(groups)) > MAX_GROUPS_BALANCED or sizes[sizes > 0].min() < count:
        return folds(strata, count, rng, groups)
    places = numbered(groups)
    shuffled, fold = rng.permutation(places.max() + 1)[places], np.zeros(len(strata), np.int64)
    for number, (_, held) in enumerate(StratifiedGroupKFold(count).split(strata, strata, shuffled)):
        fold[held] = number
    return fold


def with_their_copies(validation: Mask, copies: Ints) -> Mask:
    """The validation rows and their duplicates, unless that would leave no rows to train on."""
    joined: Mask = np.isin(copies, copies[validation])
    return validation if joined.all() else joined


def split_rows(
    table: Table, rows: Ints, strata: Array, copies: Ints, config: SupervisedConfig, rng: Rng
) -> Parts:
    """Split these rows as the config says. Rows with the same number in `copies` stay together."""
    if config.split_column is not None:
        return _by_column(table, rows, copies, config.split_column)
    size = config.test_size
    count = int(size) if size >= 1 else int(np.ceil(size * len(rows) - 1e-9))
    if size < 1 and count < MIN_TEST_ROWS and config.reading_version > 2:
        count = 0
    if count > len(rows) - 2:
        raise UsageError(
            f"Too few rows: of {len(rows)} with a target, {count} would be held out for testing. "
            "Give more rows, or a smaller test size."
        )
    if config.split == "ordered":  # a duplicate takes its original's position
        firsts, sets = first_rows(copies)
        test = _first_sets(np.arange(len(firsts))[::-1], sets, count)
    elif config.group is not None and count:
        test = _hold_out_groups(strata, count, rng, copies)
    else:
        test = hold_out(strata, count, deepcopy(rng))
        # Redraw only if needed, so that a stray duplicate does not change the test rows.
        if np.isin(copies[test], copies[~test]).any():
            test = hold_out(strata, count, rng, copies)
    return Parts(~test, test)


def _hold_out_groups(strata: Array, count: int, rng: Rng, groups: Ints) -> Mask:
    """Whole groups of about `count` rows in all, stratified if each group has a single class."""
    firsts, sets = first_rows(groups)
    is_pure = np.array_equal(strata[firsts][sets], strata)
    test = hold_out(strata * is_pure, count, rng, groups)
    if not test.any():
        raise UsageError(
            "Each class has only one group, so none can be held out. Group by another column."
        )
    return test


def _first_sets(order: Ints, sets: Ints, count: int) -> Mask:
    """The rows of the first sets in this order, as close to `count` rows as whole sets allow."""
    sizes = np.bincount(sets)[order]
    # Skip a set so large that it would be most of the held-out rows.
    fits = sizes <= max(count / 2, np.median(sizes) if len(sizes) else 0)
    order, sizes = order[fits], sizes[fits]
    wanted = np.cumsum(sizes) - sizes / 2 <= count
    wanted[:1] = count > 0
    return np.isin(sets, order[wanted])


def _by_column(table: Table, rows: Ints, copies: Ints, name: str | int) -> Parts:
    column = table.column(name)
    cells = np.char.lower(column.text()[rows].astype(str))
    train, validation, test = (np.isin(cells, spellings) for spellings in PARTS.values())
    if len(invalid := cells[~(train | validation | test)]):
        raise UsageError(
            f"The split column {column.name!r} may hold only train, validation and test, "
            f"but holds {str(invalid[0])!r}."
        )
    if not train.any():
        raise UsageError(f"The split column {column.name!r} marks no row as train.")
    kept = ~np.isin(copies, copies[test])
    if not (train & kept).any():
        raise UsageError(
            f"Every row that {column.name!r} marks as train is a copy of a test row, so the test "
            "would say nothing of new rows. Mark other rows, or give no split column."
        )
    validation[kept] = with_their_copies(validation[kept], copies[kept])
    return Parts(kept, test, validation if (validation & kept).any() else None)
