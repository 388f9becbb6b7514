"""What the genomes of maps and of prototypes share."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, FiniteFloat

import evoframe as ef
from evoframe.arrays import Array, Floats, Mask

LARGEST_VALUE = 1e150
MOST_COORDINATES = 4_000_000
SHARPNESS = 3
"""A point's say in a row's class falls with this power of their squared distance."""


class Points(ef.Reals):
    """The coordinates of some points, one point after another, within each feature's bounds."""

    least: tuple[FiniteFloat, ...] = Field(description="The lower bound of each feature")
    greatest: tuple[FiniteFloat, ...] = Field(description="The upper bound of each feature")

    def __init__(self, points: int, low: Floats, high: Floats, **fields: Any) -> None:
        limits: dict[str, Any] = {"least": low.tolist(), "greatest": high.tolist()}
        super().__init__(low.min(), high.max(), points * len(low), **limits, **fields)

    @property
    def features(self) -> int:
        return len(self.least)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        points = self.length // self.features
        return np.tile(self.least, points), np.tile(self.greatest, points)


def extent(X: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest value, gaps aside."""
    low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    if np.isnan(low).any():
        raise ef.UsageError(f"Input column {np.isnan(low).argmax() + 1} is empty. Leave it out.")
    if max(-low.min(), high.max()) > LARGEST_VALUE:
        raise ef.UsageError(
            f"Values beyond ±{LARGEST_VALUE:g} are too large to square. Scale them."
        )
    return low, high


def refuse_too_many(points: int, features: int, what: str) -> None:
    if points * features > MOST_COORDINATES:
        raise ef.UsageError(
            f"{points:,} {what} of {features:,} inputs are too many: the limit is "
            f"{MOST_COORDINATES:,} coordinates in all. Use fewer {what} or inputs."
        )


def as_rows(X: Any, features: int) -> Floats:
    """A matrix as the kernels take it. They check no bounds."""
    rows = np.ascontiguousarray(X, np.float64)
    if rows.shape[1:] != (features,):
        raise ef.UsageError(f"Rows of {features} inputs are needed, not the shape {rows.shape}.")
    return rows


def blank_rows(X: Floats) -> Mask:
    """Which rows hold nothing but gaps."""
    blank: Mask = np.isnan(X[:, 0])
    blank[blank] = np.isnan(X[blank]).all(axis=1)
    return blank


def nearness(squares: Floats, power: float = SHARPNESS) -> Floats:
    """Shares that add up to 1 along each row, and fall with this power of the squared distances."""
    limits = np.finfo(np.float64)
    squares = squares.clip(limits.tiny, limits.max)
    shares: Floats = (squares.min(axis=1, keepdims=True) / squares) ** power
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
