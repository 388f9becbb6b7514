"""Genes that each pick one of several things, which have no order."""

import reprlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from evoframe.arrays import Array, Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, power, whole_rows
from evoframe.core.errors import UsageError
from evoframe.core.plain import OPTION
from evoframe.lazy import kernels


class Categories(Encoding):
    """The base of categorical encodings. Each gene is an integer code, so all genomes are valid."""

    @property
    @abstractmethod
    def codes(self) -> int:
        """How many values a gene can take."""

    @property
    def discrete(self) -> bool:
        return True

    @property
    def count(self) -> float:
        return power(self.codes, self.length)

    @property
    def neighbours(self) -> int:
        return self.length * max(self.codes - 1, 1)

    def sample(self, count: int, rng: Rng) -> Genomes:
        return rng.integers(self.codes, size=(count, self.length)).astype(
            np.min_scalar_type(self.codes)
        )

    def is_valid(self, genomes: Genomes) -> Mask:
        whole = genomes.dtype.kind != "f" or genomes == np.rint(genomes)
        return whole_rows((genomes >= 0) & (genomes < self.codes) & whole)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        steps = rng.integers(1, max(self.codes, 2), size=len(rows))
        genomes[rows, genes] = (genomes[rows, genes] + steps) % self.codes

    @property
    def moves(self) -> int:
        return 3 if self.length > 1 else 1

    def move(self, genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, rng: Rng) -> None:
        """Another value, a swap with another gene, or one value for a run of adjacent genes."""
        kernels.relabel(genomes, rows, genes, moves, self.codes, kernels.seed_from(rng))

    @property
    def levels(self) -> Ints:
        return np.full(self.length, self.codes)

    @property
    def categorical(self) -> Mask:
        return np.ones(self.length, bool)

    def to_unit(self, genomes: Genomes) -> Floats:
        return (genomes + 0.5) / self.codes

    def from_unit(self, places: Floats) -> Genomes:
        return np.minimum(places * self.codes, self.codes - 1).astype(self.dtype)


class Assignment(Categories):
    """A group for each of `size` things. A candidate is an array of numbers below `groups`.

    Parameters
    ----------
    size : int
        How many things there are to assign.
    groups : int
        How many groups there are.

    Examples
    --------
    >>> import numpy as np
    >>> def makespan(machine_of_job):
    ...     return np.bincount(machine_of_job, weights=[4, 3, 3, 2]).max()
    >>> ef.minimize(makespan, ef.Assignment(4, 2), seed=1).fitness
    6.0
    """

    size: PositiveInt = Field(description="How many things there are to assign")
    groups: PositiveInt = Field(le=2**31, description="How many groups there are")

    def __init__(self, size: int, groups: int, **fields: Any) -> None:
        Config.__init__(self, size=size, groups=groups, **fields)

    @property
    def length(self) -> int:
        return self.size

    @property
    def codes(self) -> int:
        return self.groups

    @property
    def bits(self) -> int:
        """The bits that spell a genome: two for each thing when there are three or four groups."""
        return self.size * (self.groups - 1).bit_length()


class Choice(Categories):
    """One of the options, which may be any objects. With `size`, a list of that many.

    Parameters
    ----------
    options : list
        What there is to choose from. Their order means nothing to the search.
    size : int, optional
        How many choices to make, independently of each other.

    Examples
    --------
    >>> ef.maximize(len, ef.Choice(["oak", "steel", "titanium"]), seed=1).best
    'titanium'
    """

    options: tuple[Any, ...] = Field(min_length=1, description="What there is to choose from")
    size: PositiveInt | None = Field(None, description="How many choices; without it, a single one")

    def __init__(self, options: Iterable[Any], size: int | None = None, **fields: Any) -> None:
        if isinstance(options, set | frozenset):
            raise UsageError("Give Choice a list: a set's order changes from run to run.")
        listed = tuple(options) if isinstance(options, Set | dict) else options
        Config.__init__(self, options=listed, size=size, **fields)

    @property
    def length(self) -> int:
        return self.size or 1

    @property
    def codes(self) -> int:
        return len(self.options)

    @cached_property
    def _table(self) -> Array:
        """The options as an array: of objects, unless NumPy can hold them all unchanged."""
        if {type(option) for option in self.options} in ({int}, {float}, {bool}, {str}):
            return np.array(self.options)
        return np.fromiter(self.options, object, len(self.options))

    @cached_property
    def _firsts(self) -> Ints:
        """For each option, the first place at which it is listed."""
        places: dict[object, int] = {}
        return np.array([places.setdefault(_identity(o), n) for n, o in enumerate(self.options)])

    @cached_property
    def _distinct(self) -> int:
        return len(np.unique(self._firsts))

    @property
    def count(self) -> float:
        return power(self._distinct, self.length)

    def canonical(self, genomes: Genomes) -> Genomes:
        if self._distinct == self.codes:
            return genomes
        return self._firsts[genomes].astype(genomes.dtype)

    def decode(self, genomes: Genomes) -> Any:
        chosen = self._table[genomes if self.size else genomes[:, 0]]
        return np.frompyfunc(_copied, 1, 1)(chosen) if chosen.dtype.hasobject else chosen

    def candidates(self, genomes: Genomes) -> Sequence[Any]:
        chosen = [[_copied(self.options[code]) for code in row] for row in genomes.tolist()]
        return chosen if self.size else [row[0] for row in chosen]

    def encode(self, candidates: Any) -> Genomes:
        rows = candidates if self.size else [[candidate] for candidate in candidates]
        return np.array([[self._code(option) for option in row] for row in rows])

    def _code(self, given: Any) -> int:
        if isinstance(given, dict) and given.get(OPTION) in range(self.codes):  # from `load`
            return int(given[OPTION])
        options = list(enumerate(self.options))
        equal = [code for code, option in options if option is given]
        equal = equal or [code for code, option in options if _are_equal(option, given)]
        if not equal:
            raise ValueError(f"{reprlib.repr(given)} is not among the options.")
        # 1, 1.0 and True are equal, yet may be different options.
        return min(equal, key=lambda code: type(self.options[code]) is not type(given))


def _copied(option: Any) -> Any:
    """Plain containers are copied, so that a function may write to them. Objects are not."""
    kind = type(option)
    if kind in (list, tuple):
        return kind(map(_copied, option))
    if kind is dict:
        return {key: _copied(item) for key, item in option.items()}
    return option.copy() if kind in (set, np.ndarray) else option


def _identity(option: Any) -> object:
    """What two options share if no function could tell them apart."""
    kind = type(option)
    if kind in (list, tuple, dict):
        return kind, *map(_identity, option.items() if kind is dict else option)
    is_scalar = kind in (bool, int, float, str) or isinstance(option, np.generic)
    return (kind, repr(option)) if is_scalar else id(option)


def _are_equal(option: Any, given: Any) -> bool:
    if isinstance(option, dict) and isinstance(given, dict):
        return option.keys() == given.keys() and all(_are_equal(option[k], given[k]) for k in given)
    if isinstance(option, list | tuple) and isinstance(given, list | tuple):
        return len(option) == len(given) and all(map(_are_equal, option, given))
    return option is given or np.array_equal(option, given)
