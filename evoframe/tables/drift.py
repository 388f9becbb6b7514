"""Refuse new rows whose columns no longer mean what they did in training, and count odd cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.tables import outliers, ranges
from evoframe.tables.column import Column
from evoframe.tables.derived import days_of
from evoframe.tables.inputs import Extent, Inputs, Source
from evoframe.tables.labels import codes_of
from evoframe.tables.table import Table, listing

FEWEST_CELLS = 5
"""Fewer cells than this are too few to speak for their column."""
MANY_CELLS = 10
MANY_ROWS = 100
FAR_DATES = 0.25
"""As a share of the training rows' span. Few trends hold for longer."""
FLAG_CODES = ({0, 1}, {1, 2}, {-1, 1})
WAIVER = "To predict from the rows as they are, give --no-strict (strict=False)."


def check_new_rows(inputs: Inputs, table: Table, *, strict: bool) -> list[str]:
    """A line for each column with odd cells. If `strict`, a column of mostly such is refused."""
    review = _Review(inputs, table, strict)
    columns = review.columns
    unknown = []
    for column, places in columns.items():
        sources = [inputs.sources[place] for place in places]
        if sources[0].category is not None:
            shares = _label_shares(sources, inputs.fill[places], inputs.rows)
            unknown.append((column, review.labels(column, sources, shares)))
        elif sources[0].is_date:
            review.dates(column, sources[0].extent)
        else:
            extent = sources[0].extent or ranges.guessed(inputs, places[0])
            review.numbers(column, sources[0], extent)
        review.gaps(column, sum(source.share for source in sources))
    # A row or two say little of one column, but much if most of their cells are unknown.
    if strict and 2 * sum(cells.sum() for _, cells in unknown) > table.rows * len(columns):
        column, cells = max(unknown, key=lambda pair: pair[1].sum())
        fault = "is not a value that the model knows"
        review.report(column, cells, fault, "Spell it as in training.", mostly=True)
    return review.findings


class _Shares(NamedTuple):
    known: Floats
    """Each label's share of the filled cells."""
    unseen: float
    """The share of labels to expect that training lacked: that of those seen once (Good–Turing)."""


@dataclass
class _Review:
    inputs: Inputs
    table: Table
    strict: bool
    findings: list[str] = field(default_factory=list)

    @cached_property
    def columns(self) -> dict[Column, list[int]]:
        """The places of each column's own inputs."""
        return {
            column: [place for place in places if not self.inputs.sources[place].part]
            for column, places in self.inputs.find(self.table).items()
        }

    @cached_property
    def is_subgroup(self) -> bool:
        """Whether the rows are a handful, or mostly hold what a minority of training rows did."""
        return self.table.rows < 2 * MANY_CELLS or any(
            _is_most(int(cells.sum()), self.table.rows, share)
            for column, places in self.columns.items()
            for cells, share in _parts(column, [self.inputs.sources[place] for place in places])
        )

    def report(self, column: Column, cells: Mask, fault: str, fix: str, *, mostly: bool) -> None:
        if mostly and self.strict:
            column.refuse(cells, fault, f"{fix} {WAIVER}")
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

    def gaps(self, column: Column, filled: float) -> None:
        """`filled` is the share of the training rows that had a value."""
        count, rows = int(column.missing.sum()), self.table.rows
        usual = max(1 - filled, 0)  # 1 in a model of 0.1.0, which does not know
        many = _is_most(count, rows, usual)
        if not (many or count == rows >= FEWEST_CELLS or usual < 1e-9):
            return
        # Gaps come in runs, so a column that often had them must be quite empty, and for long.
        emptied = many and (usual < 0.2 or count == rows >= MANY_ROWS)
        # They also come in subgroups, as houses without a garage have no year for it.
        is_precedented = count <= 5 * usual * self.inputs.rows or (count < rows and usual > 0.01)
        emptied = emptied and not (is_precedented and self.is_subgroup)
        fault = "is missing"
        if self.inputs.rows:
            fault += f", though {filled:.0%} of the training rows had a value"
        fix = "Fill the column in, or train again with it in --drop."
        self.report(column, column.missing, fault, fix, mostly=emptied)

    def dates(self, column: Column, extent: Extent | None) -> None:
        if extent and extent.low < extent.high:
            first, last = (np.datetime64(int(end), "D") for end in (extent.low, extent.high))
            far = ranges.reach_of(days_of(column), extent) > FAR_DATES
            fault = f"lies well outside the training rows' {first} to {last}"
            self.report(column, far, fault, "", mostly=False)

    def numbers(self, column: Column, source: Source, extent: Extent) -> None:
        values = column.numbers()
        low, high = extent.low, extent.high
        if low == high:  # the model ignores it
            return
        known = values[~column.missing]
        # A guessed range may reach below 0, and hide that a code is the only negative value.
        alone = source.extent is None and len(known) >= MANY_ROWS
        column.refuse_codes(None if alone else (low, high))
        reach = ranges.reach_of(values, extent)
        seen = (
            f"the training rows' {low:.4g} to {high:.4g}" if source.extent else "the training rows"
        )
        fix = "Write the numbers in the training table's unit."
        if (rescaled := ranges.in_another_unit(values, extent)).any():
            self.report(column, rescaled, f"is out of scale with {seen}", fix, mostly=True)
        if (wild := reach > outliers.WILD).any():
            column.refuse(wild, f"lies far outside {seen}", "Correct or empty the cell.")
        if source.is_flag and {low, high} in FLAG_CODES:
            other = ~column.missing & (values != low) & (values != high)
            recoded = other.sum() >= MANY_CELLS and {*np.unique(known)} in FLAG_CODES
            fix = "Code the column as the training table does."
            self.report(column, other, f"is neither {low:g} nor {high:g}", fix, mostly=recoded)
        else:
            odd = reach > (1 if source.extent else ranges.FAR)  # a guessed range misses long tails
            if source.extent and low >= 0:  # a wide range hides how far below it a cell lies
                odd |= values < (low / 2 if extent.is_clear_of_zero else 0)
            self.report(column, odd, f"lies well outside {seen}", fix, mostly=False)


def _is_most(count: int, total: int, usual: float) -> bool:
    """Whether most cells are odd, where a share of `usual` was to be expected."""
    if count < FEWEST_CELLS or usual >= 0.5:
        return False
    chance = 4 * (usual * (1 - usual) / total) ** 0.5
    return bool(count / total > max((1 + usual) / 2, usual + chance))


def _parts(column: Column, sources: Sequence[Source]) -> Iterator[tuple[Mask, float]]:
    """The cells of each label, or on each side of the median, with their share in training."""
    if sources[0].category is not None:
        codes = codes_of(column, [str(source.category) for source in sources])
        yield from ((codes == code, source.share) for code, source in enumerate(sources))
    elif (extent := sources[0].extent) and extent.low < extent.high and not sources[0].is_date:
        yield column.numbers() < extent.median, 0.49
        yield column.numbers() > extent.median, 0.49


def _label_shares(sources: Sequence[Source], fill: Floats, rows: int) -> _Shares:
    if rows:
        counts = np.array([source.share * rows for source in sources]).round()
        return _Shares(counts / counts.sum(), float((counts == 1).sum() / counts.sum()))
    # A model of 0.1.0 has the shares only as fills, and only of some problems.
    known = fill if np.isclose(fill.sum(), 1) else np.full(len(fill), 1 / len(fill))
    return _Shares(known, float(known[known == known.min()].sum()) * (len(known) > 20))
