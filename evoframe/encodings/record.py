"""Several encodings side by side, each under a name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, Operators, whole_rows
from evoframe.core.errors import UsageError
from evoframe.encodings import nesting
from evoframe.encodings.categories import Choice
from evoframe.encodings.numbers import Integers, Reals
from evoframe.encodings.one_of import OneOf


class Record(Encoding):
    """Several named encodings, searched together.

    A candidate is a dict with a value for each part. A batch is a dict of columns.

    Parameters
    ----------
    **parts : Encoding
        The encoding of each part, by name.

    Examples
    --------
    >>> beam = ef.Record(width=ef.Integers(2, 9), metal=ef.Choice(["steel", "titanium"]))
    >>> density = {"steel": 7.8, "titanium": 4.5}
    >>> ef.minimize(lambda b: b["width"] * density[b["metal"]], beam, seed=1).best
    {'width': 2, 'metal': 'titanium'}
    """

    parts: dict[str, Encoding] = Field(description="The encoding of each part, by name")

    def __init__(self, /, **named: Any) -> None:
        own = type(self).model_fields.keys() - {"parts"}  # a subclass's extra fields
        fields = {name: named.pop(name) for name in own & named.keys()}
        for name, part in named.items():
            nesting.require_encoding(part, f"Record's {name!r}")
        if not named:
            raise UsageError("A Record needs named parts, as in Record(rate=ef.Reals(0, 1)).")
        Config.__init__(self, parts=named, **fields)

    def replace(self, /, **changes: Any) -> Self:
        """A copy with some parts changed or added."""
        given = self.given()
        return type(self)(**(given.pop("parts") | given | changes))

    @cached_property
    def spans(self) -> list[tuple[Encoding, slice]]:
        """Each part, with its columns in a genome."""
        return nesting.spans_of(self.parts.values())

    @property
    def length(self) -> int:
        return int(self.spans[-1][1].stop)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return nesting.common_type(self.parts.values())

    @cached_property
    def free_genes(self) -> Ints:
        return np.concatenate(nesting.free_genes_of(self.spans) or [np.arange(1)])

    @property
    def count(self) -> float:
        return math.prod(float(part.count) for part in self.parts.values())

    @cached_property
    def discrete(self) -> bool:
        return all(part.discrete for part in self._varying)

    @cached_property
    def real_share(self) -> float:
        if type(self) is Record and fills_the_unit_cube(self):
            return sum(part.real_share * part.dimension for part in self._varying) / self.dimension
        return 0.0

    @cached_property
    def neighbours(self) -> int:
        return max(sum(part.neighbours for part in self._varying), 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        return _concatenated([part.sample(count, rng) for part in self.parts.values()])

    def is_valid(self, genomes: Genomes) -> Mask:
        fits = [part.is_valid(genomes[:, span]) for part, span in self.spans]
        return whole_rows(np.column_stack(fits))

    def repair(self, genomes: Genomes) -> Genomes:
        return _concatenated([part.repair(genomes[:, span]) for part, span in self.spans])

    def canonical(self, genomes: Genomes) -> Genomes:
        genomes = genomes.copy()
        for part, span in self.spans:
            if nesting.overrides_canonical(part):
                genomes[:, span] = part.canonical(nesting.genomes_in(genomes[:, span], part))
        return genomes

    def complexity(self, genomes: Genomes) -> Ints | None:
        sizes = [part.complexity(own) for part, own in self._split(genomes)]
        counted = [size for size in sizes if size is not None]
        return np.sum(counted, axis=0) if counted else None

    def niches(self, genomes: Genomes) -> Ints | None:
        each = [part.niches(own) for part, own in self._split(genomes)]
        if not (counted := [niches for niches in each if niches is not None]):
            return None
        return np.unique(np.column_stack(counted), axis=0, return_inverse=True)[1].ravel()

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        for part, span in self.spans:
            if (mutated := (genes >= span.start) & (genes < span.stop)).any():
                own = nesting.genomes_in(genomes[:, span], part)
                part.change(own, rows[mutated], genes[mutated] - span.start, rng)
                genomes[:, span] = own

    def decode(self, genomes: Genomes) -> dict[str, Any]:
        columns = [part.decode(own) for part, own in self._split(genomes)]
        return dict(zip(self.parts, columns, strict=True))

    def candidates(self, genomes: Genomes) -> Sequence[dict[str, Any]]:
        columns = [part.candidates(own) for part, own in self._split(genomes)]
        return [dict(zip(self.parts, row, strict=True)) for row in zip(*columns, strict=True)]

    def encode(self, candidates: Any) -> Genomes:
        for record in [candidates] if isinstance(candidates, Mapping) else candidates:
            if not isinstance(record, Mapping) or record.keys() != self.parts.keys():
                raise ValueError(f"each must be a dict with the keys {', '.join(self.parts)}.")
        if not isinstance(candidates, Mapping):
            candidates = {name: [record[name] for record in candidates] for name in self.parts}
        return _concatenated(
            [
                nesting.encoded(candidates[name], part, f"The part {name!r}")
                for name, part in self.parts.items()
            ]
        )

    @cached_property
    def levels(self) -> Ints:
        return np.concatenate([part.levels for part in self.parts.values()])

    @cached_property
    def categorical(self) -> Mask:
        return np.concatenate([part.categorical for part in self.parts.values()])

    def to_unit(self, genomes: Genomes) -> Floats:
        return _concatenated([nesting.to_unit(genomes[:, span], part) for part, span in self.spans])

    def from_unit(self, places: Floats) -> Genomes:
        return _concatenated(
            [nesting.from_unit(places[:, span], part) for part, span in self.spans]
        )

    def diversity(self, genomes: Genomes) -> float:
        return sum(part.diversity(own) for part, own in self._split(genomes)) / len(self.parts)

    def operators(self) -> Operators:
        return {"mate": _cross_parts}

    @property
    def _varying(self) -> list[Encoding]:
        return [part for part in self.parts.values() if part.count > 1]

    def _split(self, genomes: Genomes) -> Iterator[tuple[Encoding, Genomes]]:
        for part, span in self.spans:
            yield part, nesting.genomes_in(genomes[:, span], part)


def fills_the_unit_cube(part: Encoding) -> bool:
    """Whether `from_unit` maps every point of the unit cube to a valid genome."""
    if type(part) is Record:
        return all(map(fills_the_unit_cube, part.parts.values()))
    if type(part) is OneOf:
        return all(map(fills_the_unit_cube, part.branches.values()))
    return part.count == 1 or part.real_share > 0 or type(part) in (Reals, Integers, Choice)


def _cross_parts(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Record, rng: Rng
) -> Genomes:
    """Apply each part's own crossover to its columns."""
    crossing = rng.random(len(rates)) < rates
    return _concatenated(
        [
            nesting.crossed(mothers[:, span], fathers[:, span], crossing, part, rng)
            for part, span in encoding.spans
        ]
    )


def _concatenated(columns: list[Genomes]) -> Genomes:
    return np.concatenate(columns, axis=1, dtype=np.float64)
