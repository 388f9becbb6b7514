"""Real and whole numbers within bounds."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from evoframe.arrays import Array, Floats, Genomes, Ints, Mask, Rng
from evoframe.core.config import Config
from evoframe.core.encoding import Encoding, as_rows, whole_rows
from evoframe.encodings.grid import ROUNDING, Grid
from evoframe.lazy import kernels

# Fitness values and records are floats, which hold whole numbers exactly only up to here.
WholeNumber = Annotated[int, Field(ge=-(2**53), le=2**53)]
WholeStep = Annotated[int, Field(gt=0, le=2**53)]
Step = Annotated[FiniteFloat, Field(gt=0)]

FINEST_STEP = 1e-14
"""As a share of the bounds' size. Floats could not tell finer steps apart."""
NEARLY_CONTINUOUS = 20
"""With this many steps, real numbers are searched as if there were none."""
SCALES, FINEST_SCALE = 8, 1e-4
"""A move's size lies in one of so many bands, from a gene's whole range down to this share."""


class Bounded(Encoding):
    """Numbers between bounds that are shared, or given one for each number."""

    low: FiniteFloat | tuple[FiniteFloat, ...] = Field(description="The least value, or one each")
    high: FiniteFloat | tuple[FiniteFloat, ...] = Field(description="The greatest, or one each")
    size: PositiveInt | None = Field(
        None, description="How many numbers; without it, as many as the bounds, or a single one"
    )
    log: bool = Field(False, description="Search by ratios, on a logarithmic scale")
    step: Step | tuple[Step, ...] | None = Field(
        None, description="Take only `low` plus a multiple of this, or of one each"
    )

    @model_validator(mode="after")
    def _bounds_agree(self) -> Self:
        if len(set(self._sizes)) > 1 or 0 in self._sizes:
            raise ValueError(
                f"The bounds, step and size must agree on one length, not {self._sizes}."
            )
        for low, high in np.broadcast(self.low, self.high):
            if low > high:
                raise ValueError(f"The low bound {low} is above the high bound {high}. Swap them.")
            if not math.isfinite(float(high) - float(low)):
                raise ValueError(f"The range from {low} to {high} is too wide for a float.")
        if self.log and np.min(self.low) <= 0:
            raise ValueError("With log=True the bounds must be above zero.")
        for low, high, step in np.broadcast(self.low, self.high, self.step) if self.step else ():
            if 0 < high - low < step * (1 - ROUNDING * isinstance(step, float)):
                raise ValueError(
                    f"A step of {step} from {low} passes the high bound {high}, so no other value "
                    "fits. Make the step smaller, or the range wider."
                )
            if isinstance(step, float) and step < FINEST_STEP * max(-low, high):
                raise ValueError(f"A step of {step} is too fine for a float. Leave it out.")
        return self

    @cached_property
    def _sizes(self) -> list[int]:
        sizes = [len(each) for each in (self.low, self.high, self.step) if isinstance(each, tuple)]
        return sizes if self.size is None else [*sizes, self.size]

    @property
    def length(self) -> int:
        return self.size or max(self._sizes, default=1)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest value of each gene."""
        return np.full(self.length, self.low), np.full(self.length, self.high)

    @cached_property
    def free_genes(self) -> Ints:
        free = np.flatnonzero(np.less(*self.bounds))
        return free if len(free) else np.arange(1)

    @property
    def discrete(self) -> bool:
        return self.step is not None

    @cached_property
    def _grid(self) -> Grid:
        return Grid.between(*self.bounds, np.full(self.length, self.step), self.log)

    @property
    def count(self) -> float:
        if self.step:
            return self._grid.count
        return 1 if np.all(np.equal(self.low, self.high)) else math.inf

    @property
    def neighbours(self) -> int:
        return self._grid.neighbours if self.step else 10 * self.dimension

    def sample(self, count: int, rng: Rng) -> Genomes:
        if self.step:
            return self._grid.sample(count, rng)
        return self.from_unit(rng.random((count, self.length)))

    def is_valid(self, genomes: Genomes) -> Mask:
        if self.step:
            return whole_rows(genomes == self._grid.nearest(genomes))
        low, high = self.bounds
        return whole_rows((genomes >= low) & (genomes <= high))

    def repair(self, genomes: Genomes) -> Genomes:
        return self._grid.nearest(genomes) if self.step else np.clip(genomes, *self.bounds)

    def change(self, genomes: Genomes, rows: Ints, genes: Ints, rng: Rng) -> None:
        if self.step:
            self._grid.change(genomes, rows, genes, rng)
            return
        low, high = self.bounds
        points, (least, most) = self._scaled(genomes), self._scaled_bounds
        values = kernels.step_numbers(points, rows, genes, least, most, kernels.seed_from(rng))
        genomes[rows, genes] = np.exp(values).clip(low[genes], high[genes]) if self.log else values

    @cached_property
    def levels(self) -> Ints:
        return self._grid.last + 1 if self.step else super().levels

    def to_unit(self, genomes: Genomes) -> Floats:
        if self.step:
            return self._grid.to_unit(genomes)
        places: Floats = (self._scaled(genomes) - self._scaled_bounds[0]) / self._divisors
        return places

    def from_unit(self, places: Floats) -> Genomes:
        if self.step:
            return self._grid.from_unit(places)
        values = np.array(places, np.float64, order="C")
        kernels.scale_to_bounds(values.reshape(-1, self.length), self._scaled_bounds)
        if not self.log:
            return values
        low, high = self.bounds
        return np.select([places <= 0, places >= 1], [low, high], np.exp(values).clip(low, high))

    @cached_property
    def _scaled_bounds(self) -> Floats:
        return self._scaled(np.array(self.bounds, np.float64))

    @cached_property
    def _divisors(self) -> Floats:
        low, high = self._scaled_bounds
        return np.where(high > low, high - low, 1)

    def _scaled(self, values: Floats) -> Floats:
        return np.log(values) if self.log else values

    def decode(self, genomes: Genomes) -> Any:
        values = super().decode(genomes)
        return values if self._sizes else values[:, 0]

    def candidates(self, genomes: Genomes) -> Sequence[Any]:
        values = self.decode(genomes)
        return list(values if self._sizes else values.tolist())

    def encode(self, candidates: Any) -> Genomes:
        values = as_rows(candidates).copy()
        return values if self._sizes else values[..., None]


class Reals(Bounded):
    """Real numbers. A candidate is an array of floats, or one float where no size is given.

    Parameters
    ----------
    low, high : float or list of float
        The bounds: the same for all positions, or one for each.
    size : int, optional
        How many numbers. By default, as many as the bounds list, or a single one.
    log : bool
        Search on a logarithmic scale. The bounds must be above 0.
    step : float or list of float, optional
        Allow only `low`, `low + step` and so on.

    Examples
    --------
    >>> ef.maximize(sum, ef.Reals([0, 10], [1, 20]), seed=1).best.round(2)
    array([ 1., 20.])
    >>> ef.minimize(lambda x: abs(x - 0.33), ef.Reals(0, 0.5, step=0.05), seed=1).best
    0.35
    """

    def __init__(
        self,
        low: float | Sequence[float] | Array,
        high: float | Sequence[float] | Array,
        size: int | None = None,
        log: bool = False,
        step: float | Sequence[float] | Array | None = None,
        **fields: Any,
    ) -> None:
        Config.__init__(self, low=low, high=high, size=size, log=log, step=step, **fields)

    @property
    def real_share(self) -> float:
        if type(self) is not Reals:  # a subclass may have further rules
            return 0.0
        if self.step:
            return float(np.mean(self._grid.last[self.free_genes] >= NEARLY_CONTINUOUS))
        return 1.0

    @property
    def mutation_rates(self) -> tuple[float, float]:
        return 1 / self.dimension, 1.0

    @property
    def moves(self) -> int:
        return 2 * SCALES if self.real_share and not (self.step or self.log) else 1

    def move(self, genomes: Genomes, rows: Ints, genes: Ints, moves: Ints, rng: Rng) -> None:
        """On each scale: a step of one gene, or a transfer between two, which keeps their sum."""
        if self.moves == 1:
            self.change(genomes, rows, genes, rng)
            return
        (low, high), (sizes, signs, partners) = self.bounds, rng.random((3, len(rows)))
        steps = (high - low)[genes] * FINEST_SCALE ** ((moves % SCALES + sizes) / SCALES)
        partners = self.free_genes[(partners * self.dimension).astype(np.int64)]
        others = np.where(moves < SCALES, genes, partners)
        steps = np.copysign(steps, signs - 0.5)
        kernels.shift_numbers(genomes, rows, genes, others, steps, low, high)

    def encode(self, candidates: Any) -> Genomes:
        values = super().encode(candidates)
        if not self.step or values.dtype.kind not in "iuf" or values.shape[1:] != (self.length,):
            return values
        nearest = self._grid.nearest(values)
        return np.where(np.abs(values - nearest) <= ROUNDING * self._grid.step, nearest, values)

    def diversity(self, genomes: Genomes) -> float:
        if not self.step:
            points = np.array(self._scaled(genomes), np.float64, order="C")
            return kernels.mean_distance(points.reshape(-1, self.length), self._scaled_bounds)
        places = self.to_unit(genomes)
        return float(np.abs(places - places[0]).mean())


class Integers(Bounded):
    """Whole numbers, both bounds included. A candidate is an array, or one int without a size.

    Parameters
    ----------
    low, high : int or list of int
        The bounds: the same for all positions, or one for each.
    size : int, optional
        How many numbers. By default, as many as the bounds list, or a single one.
    log : bool
        Search on a logarithmic scale. The bounds must be above 0.
    step : int or list of int
        Allow only `low`, `low + step` and so on.

    Examples
    --------
    >>> ef.minimize(lambda n: abs(n - 100), ef.Integers(16, 1024, log=True, step=16), seed=1).best
    96
    """

    low: WholeNumber | tuple[WholeNumber, ...] = Field(description="The least value, or one each")
    high: WholeNumber | tuple[WholeNumber, ...] = Field(description="The greatest, or one each")
    step: WholeStep | tuple[WholeStep, ...] = Field(
        1, description="Take only `low` plus a multiple of this, or of one each"
    )

    def __init__(
        self,
        low: int | Sequence[int] | Array,
        high: int | Sequence[int] | Array,
        size: int | None = None,
        log: bool = False,
        step: int | Sequence[int] | Array = 1,
        **fields: Any,
    ) -> None:
        Config.__init__(self, low=low, high=high, size=size, log=log, step=step, **fields)
