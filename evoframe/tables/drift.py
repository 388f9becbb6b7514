"""Refuse new rows whose columns no longer mean what they did in training, and count odd cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables import outliers
from evoframe.tables.column import Column
from evoframe.tables.inputs import Extent, Inputs, Source
from evoframe.tables.labels import codes_of
from evoframe.tables.table import Table, listing

FEWEST_CELLS = 5
"""Fewer cells than this are too few to speak for their column."""
MANY_CELLS = 10
MANY_ROWS = 100
FLAG_CODES = ({0, 1}, {1, 2}, {-1, 1})
FAR = 20
"""In training ranges beyond the training range. Anything nearer may be extrapolation."""
OTHER_UNIT = 200
"""The factor in size that points to grams for kilograms."""


def check_new_rows(inputs: Inputs, table: Table, *, strict: bool) -> list[str]:
    """A line for each column with odd cells. If `strict`, a column of mostly such is refused."""
    review = _Review(strict)
    columns = inputs.find(table)
    unknown = []
    for column, places in columns.items():
        sources = [inputs.sources[place] for place in places]
        if sources[0].category is not None:
            shares = _label_shares(sources, inputs.fill[places], inputs.rows)
            unknown.append((column, review.labels(column, sources, shares)))
        elif not sources[0].is_date:
            review.numbers(column, sources[0], sources[0].extent or _guess(inputs, places[0]))
        filled = sum(source.share for source in sources) if inputs.rows else None
        review.gaps(column, filled)
    # A row or two say little of one column, but much if most of their cells are unknown.
    if strict and 2 * sum(cells.sum() for _, cells in unknown) > table.rows * len(columns):
        column, cells = max(unknown, key=lambda pair: pair[1].sum())
        column.refuse(cells, "is not a value that the model knows", "Spell it as in training.")
    return review.findings


class _Shares(NamedTuple):
    known: Floats
    """Each label's share of the filled cells."""
    unseen: float
    """The share of labels to expect that training lacked: that of those seen once (Good–Turing)."""


@dataclass
class _Review:
    strict: bool
    findings: list[str] = field(default_factory=list)

    def report(self, column: Column, cells: Mask, fault: str, fix: str, *, mostly: bool) -> None:
        if mostly and self.strict:
            column.refuse(cells, fault, fix)
        if cells.any():
            self.findings.append(column.describe(cells, fault))

    def labels(self, column: Column, sources: Sequence[Source], shares: _Shares) -> Mask:
        """Gives the cells that are unknown against expectation."""
        labels = [str(source.category) for source in sources]
        codes, filled = codes_of(column, labels), int((~column.missing).sum())
        unknown = (codes < 0) & ~column.missing
        count = int(unknown.sum())
        # As when `yes` became `Y`: a common label is gone, and about as many cells are unknown.
        gone = np.bincount(codes + 1, minlength=len(labels) + 1)[1:] == 0
        expected = filled * shares.known[gone].max(initial=0)
        renamed = min(count, expected) >= MANY_CELLS and 0.5 < count / expected < 2
        mostly = _is_most(count, filled, shares.unseen) or (renamed and shares.unseen < 0.05)
        mostly &= count >= min(2 * MANY_CELLS, len(codes) / 10)  # not a sparse column's stray few
        fault = "was not seen in training" + ("" if mostly else ", and counts as missing")
        fix = f"Spell the column as the training table does: {listing(labels)}."
        self.report(column, unknown, fault, fix, mostly=mostly)
        return unknown & (shares.unseen < 0.25)

    def gaps(self, column: Column, filled: float | None) -> None:
        """`filled` is the share of the training rows that had a value, if the model knows it."""
        count, rows = int(column.missing.sum()), len(column.missing)
        usual = 1.0 if filled is None else max(1 - filled, 0)
        # Gaps come in runs, so a column that often had them must be quite empty, and for long.
        mostly = _is_most(count, rows, usual) and (usual < 0.2 or count == rows >= MANY_ROWS)
        if mostly or count == rows >= FEWEST_CELLS or usual < 1e-9:
            fault = "is missing"
            if filled is not None:
                fault += f", though {filled:.0%} of the training rows had a value"
            fix = "Fill the column in, or train again with it in --drop."
            self.report(column, column.missing, fault, fix, mostly=mostly)

    def numbers(self, column: Column, source: Source, extent: Extent) -> None:
        values = column.numbers()
        low, high = extent.low, extent.high
        if low == high:  # the model ignores it
            return
        known = values[~column.missing]
        # A guessed range may reach below 0, and hide that a code is the only negative value.
        alone = source.extent is None and len(known) >= MANY_ROWS
        column.refuse_codes(None if alone else (low, high))
        reach = np.maximum(low - values, values - high) / (high - low)
        seen = (
            f"the training rows' {low:.4g} to {high:.4g}" if source.extent else "the training rows"
        )
        fix = "Write the numbers in the training table's unit."
        nonzero = np.count_nonzero(known)
        for cells in ((reach > FAR) | _grown(values, extent, reach), _shrunk(values, extent)):
            count = int(cells.sum())
            if 2 * count > (nonzero if count > 2 else len(known)):
                self.report(column, cells, f"is out of scale with {seen}", fix, mostly=True)
                break
        if (wild := reach > outliers.WILD).any():
            column.refuse(wild, f"lies far outside {seen}", "Correct or empty the cell.")
        if source.is_flag and {low, high} in FLAG_CODES:
            other = ~column.missing & (values != low) & (values != high)
            recoded = other.sum() >= MANY_CELLS and {*np.unique(known)} in FLAG_CODES
            fix = "Code the column as the training table does."
            self.report(column, other, f"is neither {low:g} nor {high:g}", fix, mostly=recoded)
        else:
            odd = reach > (1 if source.extent else FAR)  # a guessed range misses long tails
            self.report(column, odd, f"lies well outside {seen}", fix, mostly=False)


def _is_most(count: int, total: int, usual: float) -> bool:
    """Whether most cells are odd, where a share of `usual` was to be expected."""
    if count < FEWEST_CELLS or usual >= 0.5:
        return False
    chance = 4 * (usual * (1 - usual) / total) ** 0.5
    return bool(count / total > max((1 + usual) / 2, usual + chance))


def _grown(values: Floats, extent: Extent, reach: Floats) -> Mask:
    """A heavy tail makes the range too wide to show another unit, but the usual size does."""
    beyond = 0 if _are_many(values) else 3
    return (abs(values) > OTHER_UNIT * extent.usual) & (reach > beyond) & (extent.usual > 0)


def _shrunk(values: Floats, extent: Extent) -> Mask:
    """Where the training rows come near 0 themselves, a few small values prove nothing."""
    clear_of_zero = extent.low * extent.high >= 0 and extent.small > extent.usual / 10
    limit = min(extent.small, extent.usual / OTHER_UNIT) * (clear_of_zero or _are_many(values))
    noise = extent.usual * 1e-12
    return (abs(values) < limit) & (abs(values) > noise)


def _are_many(values: Floats) -> bool:
    return len(np.unique(values[~np.isnan(values)][: outliers.SAMPLE])) >= MANY_CELLS


def _label_shares(sources: Sequence[Source], fill: Floats, rows: int) -> _Shares:
    if rows:
        counts = np.array([source.share * rows for source in sources]).round()
        return _Shares(counts / counts.sum(), float((counts == 1).sum() / counts.sum()))
    # A model of 0.1.0 has the shares only as fills, and only of some problems.
    known = fill if np.isclose(fill.sum(), 1) else np.full(len(fill), 1 / len(fill))
    return _Shares(known, float(known[known == known.min()].sum()) * (len(known) > 20))


def _guess(inputs: Inputs, place: int) -> Extent:
    """What the scaling of a model of 0.1.0 tells of a column's training values."""
    mean, shift, spread = (float(a[place]) for a in (inputs.fill, inputs.shift, inputs.spread))
    if spread == 1 and (shift == 0 or shift == mean):  # unscaled or constant: no spread is known
        size = 1e6 if np.isnan(mean) else 10 * max(abs(mean), 1)
        return Extent(-size, size, 0, 0)
    mean = shift if np.isnan(mean) else mean
    usual = abs(mean) if abs(mean) > spread else 0
    return Extent(shift - 3 * spread, shift + 3 * spread, usual, usual)
