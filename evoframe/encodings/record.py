"""Several encodings side by side, each under a name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, whole_rows
from evoframe.core.errors import UsageError
from evoframe.encodings.categories import Choice
from evoframe.encodings.numbers import Integers
from evoframe.operators import Operators, annular


class Record(Encoding):
    """A candidate is a dict with a value for each part. A batch is a dict of columns."""

    parts: dict[str, Encoding] = Field(description="The encoding under each name")

    def __init__(self, /, **named: Any) -> None:
        own = type(self).model_fields.keys() - {"parts"}  # a subclass's further fields
        fields = {name: named.pop(name) for name in own & named.keys()}
        for name, part in named.items():
            if not isinstance(part, Encoding):
                raise UsageError(
                    f"Record's {name!r} must be an encoding, such as ef.Reals(0, 1) or "
                    f"ef.Choice([...]), not {type(part).__name__}."
                )
        if not named:
            raise UsageError("A Record needs named parts, as in Record(rate=ef.Reals(0, 1)).")
        Config.__init__(self, parts=named, **fields)

    def replace(self, /, **changes: Any) -> Self:
        """A copy with some parts changed or added."""
        given = self.given()
        return type(self)(**(given.pop("parts") | given | changes))

    @property
    def length(self) -> int:
        return sum(part.length for part in self.parts.values())

    @property
    def count(self) -> float:
        return math.prod(float(part.count) for part in self.parts.values())

    @property
    def discrete(self) -> bool:
        return all(part.discrete for part in self.parts.values())

    @property
    def real_share(self) -> float:
        parts = self.parts.values()
        if type(self) is Record and all(
            p.real_share or type(p) in (Integers, Choice) for p in parts
        ):
            return sum(part.real_share * part.length for part in parts) / self.length
        return 0.0

    @property
    def neighbours(self) -> int:
        return sum(part.neighbours for part in self.parts.values())

    def sample(self, count: int, rng: Rng) -> Genomes:
        return _side_by_side([part.sample(count, rng) for part in self.parts.values()])

    def is_valid(self, genomes: Genomes) -> Mask:
        parts = [part.is_valid(genomes[:, span]) for part, span in self._spans()]
        return whole_rows(np.column_stack(parts))

    def repair(self, genomes: Genomes) -> Genomes:
        return _side_by_side([part.repair(genomes[:, span]) for part, span in self._spans()])

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        for part, span in self._spans():
            if (struck := (genes >= span.start) & (genes < span.stop)).any():
                own = genomes[:, span].astype(part.dtype, order="C")
                part.change(own, rows[struck], genes[struck] - span.start, rng)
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
        return _side_by_side(
            [
                part.check(part.encode(candidates[name]), f"The part {name!r}")
                for name, part in self.parts.items()
            ]
        )

    def to_unit(self, genomes: Genomes) -> Floats:
        return _side_by_side([part.to_unit(own) for part, own in self._split(genomes)])

    def from_unit(self, places: Floats) -> Genomes:
        return _side_by_side([part.from_unit(places[:, span]) for part, span in self._spans()])

    def diversity(self, genomes: Genomes) -> float:
        return sum(part.diversity(own) for part, own in self._split(genomes)) / len(self.parts)

    def operators(self) -> Operators:
        return {"mate": _cross_parts}

    def _spans(self) -> Iterator[tuple[Encoding, slice]]:
        start = 0
        for part in self.parts.values():
            yield part, slice(start, start + part.length)
            start += part.length

    def _split(self, genomes: Genomes) -> Iterator[tuple[Encoding, Genomes]]:
        for part, span in self._spans():
            yield part, genomes[:, span].astype(part.dtype, order="C")


def _cross_parts(
    mothers: Genomes, fathers: Genomes, rates: Floats, *, encoding: Record, rng: Rng
) -> Genomes:
    """Each part crosses in its own way. One of a single gene changes sides half of the time."""
    crossing = (rng.random(len(rates)) < rates).astype(np.float64)
    children = []
    for (part, hers), (_, his) in zip(*map(encoding._split, (mothers, fathers)), strict=True):
        mate = part.operators().get("mate") or annular
        chances = crossing / 2 if part.length == 1 else crossing
        children.append(mate(hers, his, chances, encoding=part, rng=rng))
    return _side_by_side(children)


def _side_by_side(parts: list[Genomes]) -> Genomes:
    return np.concatenate(parts, axis=1, dtype=np.float64)
