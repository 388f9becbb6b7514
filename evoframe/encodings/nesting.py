"""Helpers for `Record`, `OneOf` and `ListOf`, whose genomes are floats whatever they contain."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.operators import Mate, annular


def require_encoding(part: Any, what: str) -> None:
    if not isinstance(part, Encoding):
        raise UsageError(
            f"{what} must be an encoding, such as ef.Reals(0, 1) or ef.Choice([...]), "
            f"not {type(part).__name__}."
        )


def common_type(parts: Iterable[Encoding]) -> np.dtype[Any]:
    """The dtype of the combined genome. `part.dtype` raises if a part's genes are not numbers."""
    return np.result_type(np.float64, *{part.dtype for part in parts})


def spans_of(parts: Iterable[Encoding], start: int = 0) -> list[tuple[Encoding, slice]]:
    """Each part with its columns in the concatenated genome."""
    spans = []
    for part in parts:
        spans.append((part, slice(start, start + part.length)))
        start += part.length
    return spans


def free_genes_of(spans: Iterable[tuple[Encoding, slice]]) -> list[Ints]:
    return [span.start + part.free_genes for part, span in spans if part.count > 1]


def genomes_in(columns: Genomes, part: Encoding) -> Genomes:
    """A copy of a part's columns, in the part's dtype."""
    return columns.astype(part.dtype, order="C")


def encoded(candidates: Any, part: Encoding, source: str) -> Genomes:
    return part.check(part.encode(candidates), source)


def to_unit(columns: Genomes, part: Encoding) -> Floats:
    """`part.to_unit`, which a part with only one possible value need not support."""
    if part.count == 1:
        return np.full(columns.shape, 0.5)
    return part.to_unit(genomes_in(columns, part))


def from_unit(places: Floats, part: Encoding) -> Genomes:
    if part.count == 1:
        return part.canonical(part.sample(1, np.random.default_rng(0))).repeat(len(places), axis=0)
    return part.from_unit(places)


def crossover_of(part: Encoding) -> Mate:
    return part.operators().get("mate") or annular


def crossed(
    mothers: Genomes, fathers: Genomes, crossing: Mask, part: Encoding, rng: Rng
) -> Genomes:
    """Offspring from the part's own crossover. A single gene is swapped half of the time."""
    mate = crossover_of(part)
    rates: Floats = crossing / (2 if part.length == 1 else 1)
    return mate(genomes_in(mothers, part), genomes_in(fathers, part), rates, encoding=part, rng=rng)


def overrides_canonical(part: Encoding) -> bool:
    """Whether several of the part's genomes may decode to the same candidate."""
    return type(part).canonical is not Encoding.canonical


def has_niches(part: Encoding) -> bool:
    return part.niches(np.empty((0, part.length), part.dtype)) is not None


def has_complexity(part: Encoding) -> bool:
    """Whether the part defines `complexity`, as trees do."""
    return part.complexity(np.empty((0, part.length), part.dtype)) is not None
