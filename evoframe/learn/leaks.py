"""Detecting target leakage: a column that alone determines the target."""

from collections.abc import Iterator

import numpy as np

from evoframe.arrays import Array, Floats, Rng
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms
from evoframe.tables.table import listing

MAX_ROWS, MIN_ROWS = 5000, 20
CLASSIFICATION_THRESHOLD, REGRESSION_THRESHOLD = 0.95, 0.98
"""The fraction of the target's variation that a column must explain by itself."""
MIN_CHANGES = 8
"""The class changes expected between neighbours in a random order. With fewer, luck decides."""


def notes_on_leaks(samples: Samples, terms: Terms, target: str, rng: Rng) -> Iterator[str]:
    """Note each column such that, with the rows sorted by it, neighbours have the same target."""
    columns = terms.columns(derived=False)
    if samples.originals is not None:
        samples = samples[np.unique(samples.originals, return_index=True)[1]]
    if len(columns) < 2 or len(samples) < MIN_ROWS:
        return
    samples = samples.at_most(MAX_ROWS, rng)
    samples = samples[rng.permutation(len(samples))]
    # Use ranks, so that a few huge values do not dominate.
    y = samples.y if samples.classes else np.searchsorted(np.sort(samples.y), samples.y)
    found: dict[bool, list[str]] = {False: [], True: []}
    for name, inputs in columns.items():
        is_category = terms.sources[inputs[0]].category is not None
        key = np.nan_to_num(samples.X[:, inputs], nan=-1e300) @ np.sqrt(np.arange(len(inputs)) + 1)
        if _determines_target(key, y, is_category, bool(samples.classes)):
            found[is_category and len(inputs) > len(samples.classes) + MIN_ROWS].append(name)
    for is_group_label, names in found.items():
        fix = "If it will not be known in time for a prediction, name it in --drop."
        if is_group_label:
            fix = "If new rows will have other values in it, name it in --group."
        if names:
            who = f"{'Each of the columns' if len(names) > 1 else 'The column'} {listing(names)}"
            yield f"{who} alone gives {target!r} away, so the scores may be a leak. {fix}"


def _determines_target(key: Floats, y: Array, is_category: bool, are_classes: bool) -> bool:
    order = np.argsort(key, kind="stable")
    steps = np.diff(y[order].astype(np.float64))
    if is_category:  # the order of categories is arbitrary
        steps = steps[np.diff(key[order]) == 0]
    if 2 * len(steps) < len(y):
        return False
    if not are_classes:
        return bool(np.mean(np.square(steps)) <= (1 - REGRESSION_THRESHOLD) * 2 * y.var())
    sizes = np.bincount(y)
    by_chance = len(steps) * (1 - np.sum(np.square(sizes / len(y))))
    boundaries = 0 if is_category else np.count_nonzero(sizes) - 1
    changes = np.count_nonzero(steps) - boundaries
    return bool(
        by_chance >= MIN_CHANGES + boundaries
        and changes <= (1 - CLASSIFICATION_THRESHOLD) * by_chance
    )
