"""The size limits of a table. docs/tables.md lists them."""

from collections.abc import Iterator
from contextlib import contextmanager

from evoframe.core.errors import UsageError

FILE_BYTES = 2_000_000_000
WORKBOOK_BYTES = 200_000_000
COLUMNS = 20_000
CATEGORIES = 1_000
MATRIX_CELLS = 500_000_000
MAGNITUDE = 1e150  # squares must stay finite


def check(count: int, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise UsageError(f"Too many {what}: {count:,}, and the limit is {limit:,}. {fix}")


def check_columns(count: int) -> None:
    check(count, COLUMNS, "columns", "Is the table transposed?")


@contextmanager
def within_memory() -> Iterator[None]:
    """Turn MemoryError into UsageError: a table within the limits may still not fit."""
    try:
        yield
    except MemoryError:
        raise UsageError(
            "The table does not fit in memory. Use fewer rows or columns, or predict in parts."
        ) from None
