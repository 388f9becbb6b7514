"""Missing-value codes that the user has declared."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.tables.cells import clean, decimal_mark, label_key, parse_numbers
from evoframe.tables.kinds import mostly_numbers
from evoframe.tables.outliers import equal_to

NONE = "none"


@dataclass(frozen=True)
class Gaps:
    """The codes that mean a missing value in one column, besides the usual `?` and `NA`.

    Parameters
    ----------
    codes : tuple of str
    is_complete : bool
        Whether the user has declared that there are no other codes. If so, a value that looks like
        one is accepted as real.

    Examples
    --------
    >>> Gaps.of(["-9999", "none"])
    Gaps(codes=('-9999',), is_complete=True)
    """

    codes: tuple[str, ...] = ()
    is_complete: bool = False

    @classmethod
    def of(cls, declared: Sequence[str]) -> Self:
        return cls(tuple(clean(code) for code in declared if code != NONE), NONE in declared)

    def __or__(self, other: "Gaps") -> "Gaps":
        codes = tuple(dict.fromkeys(self.codes + other.codes))
        return Gaps(codes, self.is_complete or other.is_complete)

    def among(self, words: Sequence[str], counts: Ints) -> set[str]:
        """The values that match a code. `-200` matches `-200,0`, and among numbers `-200 m`."""
        if not (self.codes and words):
            return set()
        keys = {*map(label_key, self.codes)}
        found = {word for word in words if label_key(word) in keys}
        if mostly_numbers(words, counts):
            numbers = parse_numbers(words, decimal_mark(words) or ".")
            found.update(compress(words, np.isnan(self.blank(numbers)) & ~np.isnan(numbers)))
        return found

    def blank(self, numbers: Floats) -> Floats:
        """The numbers, with NaN for each code."""
        for key in map(label_key, self.codes):
            if not isinstance(key, str):
                numbers = np.where(equal_to(numbers, float(key)), np.nan, numbers)
        return numbers
