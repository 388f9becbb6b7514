"""Points of the input space in the user's own terms: columns, categories and units."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn.samples import Samples
from evoframe.tables import Inputs, Source


@dataclass(frozen=True)
class Terms:
    sources: tuple[Source, ...]
    inputs: Inputs | None

    @classmethod
    def of(cls, inputs: Inputs | None, samples: Samples) -> Self:
        if inputs is not None:
            return cls(inputs.sources, inputs)
        names = samples.names or [f"input {n + 1}" for n in range(samples.X.shape[1])]
        return cls(tuple(map(Source, names)), None)

    @property
    def names(self) -> tuple[str, ...]:
        """One for each input."""
        return self.inputs.names if self.inputs else tuple(each.column for each in self.sources)

    def unscale(self, points: Floats) -> Floats:
        return points if self.inputs is None else self.inputs.unscale(points)

    def columns(self, derived: bool = True) -> dict[str, list[int]]:
        """For each of the table's columns, the inputs that were made from it.

        Without `derived`, only those that hold its value, and none for its gaps or a date's cycles.
        """
        places = [n for n, source in enumerate(self.sources) if derived or not source.part]
        groups = groupby(places, lambda place: self.sources[place].column)
        return {name: list(places) for name, places in groups}

    def cells(self, points: Floats) -> dict[str, list[str]]:
        """For each of the table's columns, each point's quantity or nearest category as text."""
        values, cells = self.unscale(points), {}
        for name, inputs in self.columns(derived=False).items():
            own, source = values[:, inputs], self.sources[inputs[0]]
            if source.category is None:
                cells[name] = [written(value, source, float(np.ptp(own))) for value in own[:, 0]]
            else:
                cells[name] = [str(self.sources[inputs[n]].category) for n in own.argmax(axis=1)]
        return cells


def written(value: float, source: Source, extent: float = 0) -> str:
    """A quantity as a reader would write it, with figures enough to tell it within `extent`."""
    if source.is_date:
        return str(np.datetime64(round(value), "D"))
    shared = math.log10(abs(value) / extent) if value and extent else 0
    figures = min(max(math.ceil(shared) + 2, 4), 15)
    whole = 10 ** (figures - 1) <= abs(value) < 1e12
    number = f"{value:,.0f}" if whole else f"{value:.{figures}g}"
    return f"{number} {source.unit}".rstrip()
