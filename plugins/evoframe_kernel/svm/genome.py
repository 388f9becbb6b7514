"""The hyperparameters of an SVM as a genome."""

from typing import Any, Self, TypeAlias

import numpy as np
from pydantic import Field

import evoframe as ef
from evoframe.arrays import Genomes, Mask, Rng

Candidate: TypeAlias = dict[str, Any]


class Hyperparameters(ef.Record):
    """`C`, a common `width`, and per column a `stretch` of that width and whether it is `kept`."""

    start: tuple[float, ...] = Field(
        description="The genome around which the population starts", repr=False
    )

    @classmethod
    def around(cls, start: Candidate) -> Self:
        columns = len(start["kept"])
        parts = {
            "C": ef.Reals(0.1, 1000, log=True),
            "width": ef.Reals(0.03, 10, log=True),
            "stretch": ef.Reals(1 / 8, 8, columns, log=True),
            "kept": ef.Bits(columns),
        }
        return cls(start=ef.Record(**parts).encode([start])[0].tolist(), **parts)

    def sample(self, count: int, rng: Rng) -> Genomes:
        """The start, then variants with another C and width, and about one column changed."""
        drawn = self.decode(np.tile(self.start, (count, 1)))
        shape = drawn["kept"][1:].shape
        drawn["C"][1:] *= rng.lognormal(0, 1, shape[0])
        drawn["width"][1:] *= rng.lognormal(0, 0.3, shape[0])
        drawn["stretch"][1:] *= rng.lognormal(0, 0.5, shape) ** (rng.random(shape) < 1 / shape[1])
        drawn["kept"][1:] ^= rng.random(shape) < 0.5 / shape[1]
        return self.repair(np.column_stack([*drawn.values()]))


def kept_columns(candidate: Candidate) -> Mask:
    """An SVM needs at least one input, so an empty mask counts as keeping all columns."""
    kept: Mask = np.asarray(candidate["kept"], bool)
    return kept if kept.any() else ~kept
