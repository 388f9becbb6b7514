"""Data drift: comparing the rows to predict with the training rows, column by column."""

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

MIN_CELLS = 5
"""It takes at least this many unexpected cells to reject a column."""
MANY_CELLS = 10
MANY_ROWS = 100
FAR_DATES = 0.25
"""How far a date may be extrapolated, as a fraction of the training dates' span."""
FLAG_CODES = ({0, 1}, {1, 2}, {-1, 1})
NO_STRICT_HINT = "To predict from the rows as they are, give --no-strict (strict=False)."


def check_new_rows(inputs: Inputs, table: Table, *, strict: bool) -> list[str]:
    """Return a warning for each column that has unexpected cells.

    If `strict`, a column in which most cells are unexpected raises UsageError.
    """
    check = _DriftCheck(inputs, table, strict)
    columns = check.columns
    unknown = []
    for column, indices in columns.items():
        sources = [inputs.sources[index] for index in indices]
        if sources[0].category is not None:
            frequencies = _label_frequencies(sources, inputs.fill[indices], inputs.rows)
            unknown.append((column, check.labels(column, sources, frequencies)))
        elif sources[0].is_date:
            check.dates(column, sources[0].extent)
        else:
            extent = sources[0].extent or ranges.estimated_extent(inputs, indices[0])
            check.numbers(column, sources[0], extent)
        check.missing_cells(column, sum(source.share for source in sources))
    # A row or two are weak evidence against one column, so also count over all columns.
    if strict and 2 * sum(cells.sum() for _, cells in unknown) > table.rows * len(columns):
        column, cells = max(unknown, key=lambda pair: pair[1].sum())
        fault = "is not a value that the model knows"
        check.report(column, cells, fault, "Spell it as in training.", is_error=True)
    return check.findings


class _Frequencies(NamedTuple):
    known: Floats
    """Each label's relative frequency among the non-missing training cells."""
    unseen: float
    """The expected frequency of unseen labels: that of the labels seen once (Good–Turing)."""


@dataclass
class _DriftCheck:
    inputs: Inputs
    table: Table
    strict: bool
    findings: list[str] = field(default_factory=list)

    @cached_property
    def columns(self) -> dict[Column, list[int]]:
        """The indices of each column's inputs, without its derived features."""
        return {
            column: [index for index in indices if not self.inputs.sources[index].part]
            for column, indices in self.inputs.find(self.table).items()
        }

    @cached_property
    def is_subgroup(self) -> bool:
        """Whether the rows are very few, or mostly have a value that was a minority in training."""
        return self.table.rows < 2 * MANY_CELLS or any(
            _is_most(int(cells.sum()), self.table.rows, share)
            for column, indices in self.columns.items()
            for cells, share in _subgroups(
                column, [self.inputs.sources[index] for index in indices]
            )
        )

    def report(self, column: Column, cells: Mask, fault: str, fix: str, *, is_error: bool) -> None:
        if is_error and self.strict:
            column.refuse(cells, fault, f"{fix} {NO_STRICT_HINT}")
        if cells.any():
            self.findings.append(column.describe(cells, fault))

    def labels(self, column: Column, sources: Sequence[Source], frequencies: _Frequencies) -> Mask:
        """Check a categorical column. Return a mask of unseen labels, unless many were expected."""
        labels = [str(source.category) for source in sources]
        codes, filled = codes_of(column, labels), int((~column.missing).sum())
        unknown = (codes < 0) & ~column.missing
        count = int(unknown.sum())
        # A renamed label (`yes` to `Y`): a common one is absent, and about as many are unseen.
        gone = np.bincount(codes + 1, minlength=len(labels) + 1)[1:] == 0
        expected = filled * frequencies.known[gone].max(initial=0)
        renamed = min(count, expected) >= MANY_CELLS and 0.5 < count / expected < 2
        is_error = _is_most(count, filled, frequencies.unseen) or (
            renamed and frequencies.unseen < 0.05
        )
        # A few stray values in a sparse column are not enough.
        is_error &= count >= min(2 * MANY_CELLS, len(codes) / 10)
        fault = "was not seen in training" + ("" if is_error else ", and counts as missing")
        fix = f"Spell the column as the training table does: {listing(labels)}."
        self.report(column, unknown, fault, fix, is_error=is_error)
        return unknown & (frequencies.unseen < 0.25)

    def missing_cells(self, column: Column, filled: float) -> None:
        """Check for missing cells. `filled` is the fraction of training rows that had a value."""
        count, rows = int(column.missing.sum()), self.table.rows
        usual = max(1 - filled, 0)  # 1 for a model of 0.1.0, which did not record it
        many = _is_most(count, rows, usual)
        if not (many or count == rows >= MIN_CELLS or usual < 1e-9):
            return
        # Missing values come in runs, so a column that often had them must be wholly empty over
        # many rows.
        emptied = many and (usual < 0.2 or count == rows >= MANY_ROWS)
        # They also come in subgroups: houses without a garage have no year for it.
        was_common = count <= 5 * usual * self.inputs.rows or (count < rows and usual > 0.01)
        emptied = emptied and not (was_common and self.is_subgroup)
        fault = "is missing"
        if self.inputs.rows:
            fault += f", though {filled:.0%} of the training rows had a value"
        fix = "Fill the column in, or train again with it in --drop."
        self.report(column, column.missing, fault, fix, is_error=emptied)

    def dates(self, column: Column, extent: Extent | None) -> None:
        if extent and extent.low < extent.high:
            first, last = (np.datetime64(int(end), "D") for end in (extent.low, extent.high))
            far = ranges.ranges_beyond(days_of(column), extent) > FAR_DATES
            fault = f"lies well outside the training rows' {first} to {last}"
            self.report(column, far, fault, "", is_error=False)

    def numbers(self, column: Column, source: Source, extent: Extent) -> None:
        values = column.numbers()
        low, high = extent.low, extent.high
        if low == high:  # the model ignores a constant column
            return
        known = values[~column.missing]
        # An estimated range may extend below 0, and hide that a code is the only negative value.
        alone = source.extent is None and len(known) >= MANY_ROWS
        column.refuse_codes(None if alone else (low, high))
        beyond = ranges.ranges_beyond(values, extent)
        seen = (
            f"the training rows' {low:.4g} to {high:.4g}" if source.extent else "the training rows"
        )
        fix = "Write the numbers in the training table's unit."
        if (rescaled := ranges.in_another_unit(values, extent)).any():
            self.report(column, rescaled, f"is out of scale with {seen}", fix, is_error=True)
        if (extreme := beyond > outliers.EXTREME).any():
            column.refuse(extreme, f"lies far outside {seen}", "Correct or empty the cell.")
        if source.is_flag and {low, high} in FLAG_CODES:
            other = ~column.missing & (values != low) & (values != high)
            recoded = other.sum() >= MANY_CELLS and {*np.unique(known)} in FLAG_CODES
            fix = "Code the column as the training table does."
            self.report(column, other, f"is neither {low:g} nor {high:g}", fix, is_error=recoded)
        else:
            # An estimated range misses long tails.
            odd = beyond > (1 if source.extent else ranges.FAR)
            if source.extent and low >= 0:  # a wide range hides how far below it a value is
                odd |= values < (low / 2 if extent.is_clear_of_zero else 0)
            self.report(column, odd, f"lies well outside {seen}", fix, is_error=False)


def _is_most(count: int, total: int, usual: float) -> bool:
    """Whether `count` is most of `total`, and significantly above the expected fraction `usual`."""
    if count < MIN_CELLS or usual >= 0.5:
        return False
    sampling_error = 4 * (usual * (1 - usual) / total) ** 0.5
    return bool(count / total > max((1 + usual) / 2, usual + sampling_error))


def _subgroups(column: Column, sources: Sequence[Source]) -> Iterator[tuple[Mask, float]]:
    """A mask for each label, or each side of the median, with its frequency in training."""
    if sources[0].category is not None:
        codes = codes_of(column, [str(source.category) for source in sources])
        yield from ((codes == code, source.share) for code, source in enumerate(sources))
    elif (extent := sources[0].extent) and extent.low < extent.high and not sources[0].is_date:
        yield column.numbers() < extent.median, 0.49
        yield column.numbers() > extent.median, 0.49


def _label_frequencies(sources: Sequence[Source], fill: Floats, rows: int) -> _Frequencies:
    if rows:
        counts = np.array([source.share * rows for source in sources]).round()
        return _Frequencies(counts / counts.sum(), float((counts == 1).sum() / counts.sum()))
    # A model of 0.1.0 has the frequencies only as imputed values, and only for some problems.
    known = fill if np.isclose(fill.sum(), 1) else np.full(len(fill), 1 / len(fill))
    return _Frequencies(known, float(known[known == known.min()].sum()) * (len(known) > 20))
