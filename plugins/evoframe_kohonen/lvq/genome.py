"""The genome of a vector quantiser: its prototypes' coordinates and an optional metric."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from pydantic import Field, NonNegativeInt

from evoframe.arrays import Array, Floats, Genomes, Rng
from evoframe_kohonen.points import Points

Candidate: TypeAlias = dict[str, Array]
SCATTER = 0.05
"""The largest standard deviation of random genomes around the start, as a fraction of each
range."""


class Prototypes(Points):
    """The encoding of `lvq`. A candidate is a dict of arrays.

    Its `prototypes` has a row for each prototype. Its `classes`, if present, holds their classes;
    otherwise each takes the majority class of its rows. Its `projection`, if present, is the matrix
    that is applied before distances are measured.

    Parameters
    ----------
    start : array of shape (prototypes, features)
        The prototypes that training begins with.
    low, high : array of shape (features,)
        The bounds of each feature.
    classes : sequence of int, optional
        Each prototype's class.
    rank : int
        The number of rows of the projection; 0 for no projection.

    Examples
    --------
    >>> import numpy as np
    >>> encoding = Prototypes(np.eye(2), np.zeros(2), np.ones(2), classes=[0, 1])
    >>> (candidate,) = encoding.candidates(encoding.sample(1, np.random.default_rng(1)))
    >>> candidate["prototypes"].shape, candidate["classes"].tolist()
    ((2, 2), [0, 1])
    """

    start: tuple[float, ...] = Field(description="The prototypes that training begins with")
    classes: tuple[NonNegativeInt, ...] = Field(description="Each prototype's class, or none")
    rank: NonNegativeInt = Field(description="The rows of the projection; 0 for none")

    def __init__(
        self, start: Floats, low: Floats, high: Floats, classes: Sequence[int] = (), rank: int = 0
    ) -> None:
        fields = {"start": start.ravel().tolist(), "classes": classes, "rank": rank}
        super().__init__(len(start) + rank, low, high, **fields)

    @cached_property
    def first(self) -> Floats:
        """`start` as a matrix, with a row for each prototype."""
        return np.reshape(self.start, (-1, self.features))

    def with_projection(self, rank: int) -> "Prototypes":
        low, high = np.array(self.least), np.array(self.greatest)
        return Prototypes(self.first, low, high, self.classes, rank)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        count, ones = len(self.first), np.ones(self.rank * self.features)
        low, high = np.tile(self.least, count), np.tile(self.greatest, count)
        return np.concatenate((low, -ones)), np.concatenate((high, ones))

    def sample(self, count: int, rng: Rng) -> Genomes:
        low, high = self.bounds
        steps = rng.normal(0, SCATTER, (count, self.length)) * rng.random((count, 1))
        return self.repair(self.encode([{"prototypes": self.first}]) + steps * (high - low))

    def decode(self, genomes: Genomes) -> Candidate:
        points = genomes.astype(np.float64).reshape(len(genomes), -1, self.features)
        count = len(self.start) // self.features
        batch: Candidate = {"prototypes": points[:, :count]}
        if self.classes:
            batch["classes"] = np.tile(self.classes, (len(genomes), 1))
        if self.rank:
            batch["projection"] = points[:, count:]
        return batch

    def candidates(self, genomes: Genomes) -> list[Candidate]:
        return split_batch(self.decode(genomes))

    def encode(self, candidates: Any) -> Genomes:
        """A missing projection becomes `first_projection`. Candidates' classes are ignored."""
        genomes = []
        for each in split_batch(candidates) if isinstance(candidates, Mapping) else candidates:
            if not isinstance(each, Mapping) or "prototypes" not in each:
                raise ValueError("each must be a dict with the key prototypes.")
            parts = [each["prototypes"]]
            if self.rank:
                parts.append(each.get("projection", self.first_projection))
            genomes.append(np.concatenate(parts).ravel())
        return np.array(genomes)

    @cached_property
    def first_projection(self) -> Floats:
        """Equal weights for all features. Below full rank, the prototypes' principal axes lead."""
        features = np.arange(self.features)
        rows: Floats = (features % self.rank == np.arange(self.rank)[:, None]).astype(np.float64)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        if self.rank < self.features:
            axes = np.linalg.svd(self.first - self.first.mean(axis=0), full_matrices=False).Vh
            # The last axis is arbitrary, and the last digits depend on the number of BLAS threads.
            known = min(self.rank, len(self.first) - 1)
            rows[:known] = axes[:known].round(6)
        return rows / np.linalg.norm(rows)


def split_batch(batch: Mapping[str, Array]) -> list[Candidate]:
    return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
