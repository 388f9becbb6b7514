"""Real and whole numbers within bounds."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from evoframe.arrays import Array, Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, power, whole_rows
from evoframe.lazy import kernels

# Fitness values and records are floats, which hold whole numbers exactly only up to here.
WholeNumber = Annotated[int, Field(ge=-(2**53), le=2**53)]


class Bounded(Encoding):
    """Numbers between bounds that are shared, or given one for each number."""

    low: FiniteFloat | tuple[FiniteFloat, ...] = Field(description="The least value, or one each")
    high: FiniteFloat | tuple[FiniteFloat, ...] = Field(description="The greatest, or one each")
    size: PositiveInt | None = Field(
        None, description="How many numbers; without it, as many as the bounds, or a single one"
    )

    @model_validator(mode="after")
    def _bounds_agree(self) -> Self:
        if len(set(self._sizes)) > 1 or 0 in self._sizes:
            raise ValueError(f"The bounds and size must agree on one length, not {self._sizes}.")
        for low, high in np.broadcast(self.low, self.high):
            if low > high:
                raise ValueError(f"The low bound {low} is above the high bound {high}. Swap them.")
            if not math.isfinite(float(high) - float(low)):
                raise ValueError(f"The range from {low} to {high} is too wide for a float.")
        return self

    @property
    def _sizes(self) -> list[int]:
        sizes = [len(bound) for bound in (self.low, self.high) if isinstance(bound, tuple)]
        return sizes if self.size is None else [*sizes, self.size]

    @property
    def length(self) -> int:
        return self.size or max(self._sizes, default=1)

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest value of each gene."""
        return np.full(self.length, self.low), np.full(self.length, self.high)

    def is_valid(self, genomes: Genomes) -> Mask:
        low, high = self.bounds
        return whole_rows((genomes >= low) & (genomes <= high))

    def repair(self, genomes: Genomes) -> Genomes:
        return np.clip(genomes, *self.bounds)

    def decode(self, genomes: Genomes) -> Any:
        values = super().decode(genomes)
        return values if self._sizes else values[:, 0]

    def candidates(self, genomes: Genomes) -> Sequence[Any]:
        values = self.decode(genomes)
        return list(values if self._sizes else values.tolist())

    def encode(self, candidates: Any) -> Genomes:
        values = np.array(candidates)
        return values if self._sizes else values[..., None]


class Reals(Bounded):
    """Real numbers. A candidate is an array of floats, or one float where no size is given."""

    log: bool = Field(False, description="Search on a logarithmic scale")

    def __init__(
        self,
        low: float | Sequence[float] | Array,
        high: float | Sequence[float] | Array,
        size: int | None = None,
        log: bool = False,
        **fields: Any,
    ) -> None:
        Config.__init__(self, low=low, high=high, size=size, log=log, **fields)

    @model_validator(mode="after")
    def _positive_for_log(self) -> Self:
        if self.log and np.min(self.low) <= 0:
            raise ValueError("With log=True the bounds must be above zero.")
        return self

    @property
    def real_share(self) -> float:
        return float(type(self) is Reals)  # a subclass may have further rules

    @property
    def count(self) -> float:
        return 1 if np.all(np.equal(self.low, self.high)) else math.inf

    @property
    def neighbours(self) -> int:
        return 10 * self.length

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 1 / self.length, 1.0

    def to_unit(self, genomes: Genomes) -> Floats:
        low, high = map(self._scaled, self.bounds)
        return (self._scaled(genomes) - low) / np.where(high > low, high - low, 1)

    def from_unit(self, places: Floats) -> Genomes:
        low, high = map(self._scaled, self.bounds)
        values = low + places * (high - low)
        values, (least, most) = np.exp(values) if self.log else values, self.bounds
        return np.where(places <= 0, least, np.where(places >= 1, most, values.clip(least, most)))

    def sample(self, count: int, rng: Rng) -> Genomes:
        return self.from_unit(rng.random((count, self.length)))

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        low, high = self.bounds
        points, least, most = map(self._scaled, (genomes, low, high))
        values = kernels.step_numbers(points, rows, genes, least, most, kernels.seed_from(rng))
        genomes[rows, genes] = np.exp(values).clip(low[genes], high[genes]) if self.log else values

    def diversity(self, genomes: Genomes) -> float:
        places = self.to_unit(genomes)
        return float(np.abs(places - places[0]).sum()) / places.size

    def _scaled(self, values: Floats) -> Floats:
        return np.log(values) if self.log else values


class Integers(Bounded):
    """Whole numbers, both bounds included. A candidate is an array, or one int without a size."""

    low: WholeNumber | tuple[WholeNumber, ...] = Field(description="The least value, or one each")
    high: WholeNumber | tuple[WholeNumber, ...] = Field(description="The greatest, or one each")

    def __init__(
        self,
        low: int | Sequence[int] | Array,
        high: int | Sequence[int] | Array,
        size: int | None = None,
        **fields: Any,
    ) -> None:
        Config.__init__(self, low=low, high=high, size=size, **fields)

    @property
    def discrete(self) -> bool:
        return True

    @property
    def neighbours(self) -> int:
        low, high = self.bounds
        return int(np.clip(high - low, 1, 10).sum())

    @property
    def count(self) -> float:
        choices = np.ravel(np.subtract(self.high, self.low) + 1).tolist()
        return math.prod(power(float(n), self.length // len(choices)) for n in choices)

    def sample(self, count: int, rng: Rng) -> Genomes:
        return rng.integers(*self.bounds, size=(count, self.length), endpoint=True)

    def is_valid(self, genomes: Genomes) -> Mask:
        return super().is_valid(genomes) & whole_rows(genomes == np.rint(genomes))

    def repair(self, genomes: Genomes) -> Genomes:
        return super().repair(np.rint(genomes))

    def to_unit(self, genomes: Genomes) -> Floats:
        low, high = self.bounds
        places: Floats = (genomes - low + 0.5) / (high - low + 1)
        return places

    def from_unit(self, places: Floats) -> Genomes:
        low, high = self.bounds
        values: Genomes = np.minimum(low + (places * (high - low + 1)).astype(np.int64), high)
        return values

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        """A step of any order of magnitude, turned back by a bound that the gene already is at."""
        low, high = (bound[genes] for bound in self.bounds)
        values = genomes[rows, genes]
        steps = ((high - low + 1.0) ** rng.random(len(rows))).astype(np.int64)
        down = (values == high) | (rng.random(len(rows)) < 0.5) & (values > low)
        room = np.where(down, values - low, high - values)
        steps = np.minimum((steps - 1) % np.maximum(room, 1) + 1, room)
        genomes[rows, genes] = np.where(down, values - steps, values + steps)
