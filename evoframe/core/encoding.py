"""The base class of encodings (search spaces)."""

import math
import reprlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.errors import UsageError

Operators: TypeAlias = Mapping[str, Callable[..., Any] | None]
"""Operators by slot. None empties a slot."""


NOT_NUMBERS = (
    "Genomes are rows of numbers, which can be saved and compared. To search Python objects, use "
    "Choice, OneOf, ListOf or Tree, or let `sample` give numbers and write `decode` and `encode` "
    "to turn them into your objects and back."
)


class Encoding(Config):
    """The base class of search spaces. Genomes are numeric rows, which decode to candidates.

    A subclass's pydantic fields are its arguments. Write `length`, `sample`, `is_valid` and
    `change`; all else has a default.

    Examples
    --------
    >>> class Dice(ef.Encoding):
    ...     @property
    ...     def length(self):
    ...         return 3
    ...
    ...     def sample(self, count, rng):
    ...         return rng.integers(1, 7, (count, self.length))
    ...
    ...     def is_valid(self, genomes):
    ...         return ((genomes >= 1) & (genomes <= 6)).all(axis=1)
    ...
    ...     def change(self, genomes, rows, genes, rng):
    ...         genomes[rows, genes] = rng.integers(1, 7, len(rows))
    >>> ef.maximize(sum, Dice(), seed=1).best
    array([6, 6, 6])
    """

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # Inherited moves would ignore a subclass's own rules.
        if {"change", "is_valid"} & vars(cls).keys() and "move" not in vars(cls):
            for name in "move", "moves":
                setattr(cls, name, vars(Encoding)[name])

    @property
    @abstractmethod
    def length(self) -> int:
        """How many genes a genome has."""

    @abstractmethod
    def sample(self, count: int, rng: Rng) -> Genomes:
        """`count` random, valid genomes."""

    @abstractmethod
    def is_valid(self, genomes: Genomes) -> Mask:
        """Which of these rows, all of the right length, are valid genomes."""

    @abstractmethod
    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """Make a small random change, in place, at each `genomes[row, gene]`. Rows stay valid."""

    @property
    def moves(self) -> int:
        """How many kinds of change `move` knows."""
        return 1

    def move(self, genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, rng: Rng) -> None:
        """Like `change`, but each by a given kind of move, so a search can learn which pay."""
        self.change(genomes, rows, genes, rng)

    def decode(self, genomes: Genomes) -> Any:
        """What a batch fitness function gets: a fresh copy, in types wide enough to add up."""
        return genomes.astype(np.float64 if genomes.dtype.kind == "f" else np.int64)

    def candidates(self, genomes: Genomes) -> Sequence[Any]:
        """The decoded candidates, one by one."""
        return list(self.decode(genomes))

    def encode(self, candidates: Any) -> Genomes:
        """The genomes of a decoded batch, or of a list of candidates, still unchecked."""
        return as_rows(candidates).copy()

    def canonical(self, genomes: Genomes) -> Genomes:
        """Map all genomes that decode to the same candidate to one of them."""
        return genomes

    def complexity(self, genomes: Genomes) -> Ints | None:
        """Each genome's size, if the smaller of two that score alike is to be preferred."""
        return None

    def niches(self, genomes: Genomes) -> Ints | None:
        """Each genome's niche, if every niche is to keep a part of the population."""
        return None

    def operators(self) -> Operators:
        """Operators by slot, where the algorithm's own would not keep genomes valid or do well."""
        return {}

    def repair(self, genomes: Genomes) -> Genomes:
        """Bring genomes back within bounds, after an operator that ignores them."""
        return genomes

    def to_unit(self, genomes: Genomes) -> Floats:
        """For numbers and choices: each gene's position between its bounds, from 0 to 1."""
        raise UsageError(
            f"This algorithm searches numbers between bounds, which {type(self).__name__} is not. "
            "Use ega."
        )

    def from_unit(self, places: Floats) -> Genomes:
        """The inverse of `to_unit`. Implement both or neither."""
        raise NotImplementedError

    @property
    def levels(self) -> Ints:
        """For `from_unit`: how many values share each gene's range, or 0 for a real number."""
        return np.zeros(self.length, np.int64)

    @property
    def categorical(self) -> Mask:
        """For `from_unit`: the genes whose values have no order."""
        return np.zeros(self.length, bool)

    def as_bits(self) -> "Encoding":
        """The same candidates as a string of bits, for the classic algorithms, if there is one."""
        return self

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that `sample` gives."""
        sample = self.sample(1, np.random.default_rng(0))
        if not isinstance(sample, np.ndarray) or sample.dtype.kind not in "biuf":
            what = f"{sample.dtype} array" if isinstance(sample, np.ndarray) else "Python object"
            raise UsageError(f"{type(self).__name__}.sample gave a {what}. {NOT_NUMBERS}")
        return sample.dtype

    @property
    def free_genes(self) -> Ints:
        """The genes at which a search makes changes, in order. There is at least one."""
        return np.arange(self.length)

    @cached_property
    def dimension(self) -> int:
        """How many free genes there are."""
        return len(self.free_genes)

    @property
    def count(self) -> float:
        """How many different genomes there are. Infinity will do for more than a million."""
        return math.inf

    @property
    def discrete(self) -> bool:
        """Whether each gene takes one of a few values, whatever the other genes are."""
        return False

    @property
    def real_share(self) -> float:
        """The share of real genes, if every place that `from_unit` takes gives a valid genome."""
        return 0.0

    @property
    def neighbours(self) -> int:
        """Roughly how many single changes must be tried to have tried them all."""
        return self.dimension

    @property
    def mutation_rates(self) -> tuple[float, float]:
        """The bounds within which the mutation rate of a gene adapts."""
        return 1 / self.dimension, max(0.5, 1 / self.dimension)

    def diversity(self, genomes: Genomes) -> float:
        """How far the rows are from the first, from 0 to 1."""
        return int(np.count_nonzero(genomes != genomes[0])) / genomes.size

    def check(self, genomes: Any, source: str) -> Genomes:
        """The genomes as an array, or an error that blames `source` for an invalid one."""
        rows, name = as_rows(genomes), type(self).__name__
        if rows.dtype.kind not in "biuf":
            raise UsageError(
                f"{source} must give rows of {self.length} numbers for this {name}, not "
                f"{reprlib.repr(rows.tolist())}." + f" {NOT_NUMBERS}" * self._is_a_plugins
            )
        if rows.ndim != 2 or rows.shape[1] != self.length:
            raise UsageError(
                f"{source} must give rows of {self.length} numbers for this {name}, "
                f"not an array of shape {rows.shape} and type {rows.dtype}."
            )
        valid = self.is_valid(rows)
        if not valid.all():
            culprit = reprlib.repr(rows[valid.argmin()].tolist())
            raise UsageError(f"{source} gave {culprit}, which is not valid for this {name}.")
        return rows

    @property
    def _is_a_plugins(self) -> bool:
        return not type(self).__module__.startswith("evoframe.")

    def __eq__(self, other: object) -> bool:
        """By the fields alone: pydantic would also compare cached arrays."""
        names = type(self).model_fields
        return type(other) is type(self) and all(vars(self)[n] == vars(other)[n] for n in names)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without the cached arrays, which would not follow the `update`."""
        copied = super().model_copy(update=update, deep=deep)
        for name in vars(copied).keys() - type(self).model_fields.keys():
            del vars(copied)[name]
        return copied


def as_rows(values: Any) -> Genomes:
    """The values as an array: one of objects, if their rows differ in length."""
    try:
        return np.asarray(values)
    except ValueError:
        return np.fromiter(values, object)


def whole_rows(holds: Mask) -> Mask:
    """The rows in which a condition holds for every gene."""
    return np.asarray(holds.all(axis=1))


def power(base: float, exponent: int) -> float:
    """`base ** exponent` for `Encoding.count`, without the overflow."""
    return base**exponent if exponent * math.log2(base) < 64 else math.inf
