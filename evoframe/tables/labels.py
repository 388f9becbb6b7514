"""The labels of a categorical column or a target, and matching them in another file."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from evoframe.arrays import Ints
from evoframe.tables import limits
from evoframe.tables.cells import label_key
from evoframe.tables.column import Column


def labels_of(column: Column, rows: Ints | slice = slice(None)) -> tuple[str, ...]:
    """The labels in those rows, each in its commonest spelling, in natural order."""
    levels = column.levels._replace(codes=column.levels.codes[rows])
    counts = levels.counts
    present = int(np.count_nonzero(counts))
    fix = "Group the rare ones, or name the column in --drop."
    limits.check(present, limits.CATEGORIES, f"values in {column.name!r}", fix)
    labels: dict[Decimal | str, str] = {}
    commonest: dict[str, int] = {}
    for code in np.argsort(-counts, kind="stable")[:present]:
        word = levels.words[code]
        usual = commonest.setdefault(_folded(word), counts[code])
        is_typo = 10 * counts[code] <= usual  # one "male" among many "Male"
        if not is_typo:
            labels.setdefault(label_key(word), word)
    return tuple(sorted(labels.values(), key=_natural_order))


def codes_of(column: Column, labels: Sequence[str]) -> Ints:
    """For each row, the index of its label; -1 if it is missing or not among them."""
    exact = {label_key(label): code for code, label in enumerate(labels)}
    folded = {_folded(label): code for code, label in enumerate(labels)}
    caseless = {label.casefold(): code for code, label in enumerate(labels)}
    if len(caseless) < len(labels):  # case tells these labels apart
        caseless = {}
    levels = column.levels
    codes = [
        exact.get(label_key(word), folded.get(_folded(word), caseless.get(word.casefold(), -1)))
        for word in levels.words
    ]
    return levels.spread(np.array(codes, dtype=np.intp), -1)


def _folded(word: str) -> str:
    """Case-fold a word, but not a code such as `a`, `Aa` or `AaBb`, where case matters."""
    is_word = len(word) > 2 and word[0].isalpha() and not re.search("[a-z][A-Z]", word)
    folded = unicodedata.normalize("NFKC", word).casefold().removesuffix(".")
    return folded if is_word or folded == "no" else word


def _natural_order(label: str) -> tuple[Decimal, list[str], str]:
    """Numbers by value, then text, with `c2` before `c10`."""
    key = label_key(label)
    parts = [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label.lower())
    ]
    return key if isinstance(key, Decimal) else Decimal("Infinity"), parts, label
