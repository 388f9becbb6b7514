"""The encoding that maps and prototypes share: the coordinates of a set of points."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, FiniteFloat

import evoframe as ef
from evoframe.arrays import Array, Floats

MAX_COORDINATES = 4_000_000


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


def check_size(points: int, features: int, what: str) -> None:
    if points * features > MAX_COORDINATES:
        raise ef.UsageError(
            f"{points:,} {what} of {features:,} inputs are too many: the limit is "
            f"{MAX_COORDINATES:,} coordinates in all. Use fewer {what} or inputs."
        )
