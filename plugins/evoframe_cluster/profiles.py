"""The groups' means in the table's own units, and the columns that set each group apart."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples
from evoframe.report import shorten
from evoframe.tables import Inputs
from evoframe_cluster.geometry import means

RANKS = "most of all", "second", "third"
LEAST_TRAIT = 0.25
"""In standard deviations of the column."""


def column_names(samples: Samples) -> tuple[str, ...]:
    return samples.names or tuple(f"column {n + 1}" for n in range(samples.X.shape[1]))


@dataclass(frozen=True, eq=False)
class Profiles:
    names: tuple[str, ...]
    means: Floats
    """A row for each group, and a last one for all rows."""
    deviations: Floats
    inputs: Inputs | None

    @classmethod
    def of(cls, samples: Samples, labels: Ints, inputs: Inputs | None) -> Self:
        X = samples.X
        table = np.vstack((means(X, labels, int(labels.max()) + 1), means(X, 0 * labels, 1)))
        deviations = (X - table[-1]).std(axis=0)
        if inputs:
            table, deviations = inputs.unscale(table), deviations * inputs.spread
        return cls(column_names(samples), table, deviations, inputs)

    def row(self, group: int) -> list[str]:
        return [self._text(group, column) for column in range(len(self.names))]

    def traits(self, group: int) -> list[str]:
        """As in "↑ alcohol 13.68 (all: 13.00)", the most telling first. Blanks fill the list."""
        units = np.where(self.deviations, self.deviations, 1)
        shifts = (self.means[group] - self.means[-1]) / units
        columns = np.argsort(-np.abs(shifts), kind="stable")[: len(RANKS)]
        traits = [
            f"{'↑' if shifts[column] > 0 else '↓'} {shorten(self.names[column], 40)} "
            f"{self._text(group, column)} (all: {self._text(-1, column)})"
            for column in columns.tolist()
            if abs(shifts[column]) >= LEAST_TRAIT
        ] or ["near the mean in every column"]
        return traits + [""] * (len(columns) - len(traits))

    def _text(self, group: int, column: int) -> str:
        value, deviation = float(self.means[group, column]), float(self.deviations[column])
        source = self.inputs.sources[column] if self.inputs else None
        if source and source.category is not None:
            return f"{value:.0%}"
        if source and source.is_date:
            return str(np.datetime64(round(value), "D"))
        # Enough decimals to tell the groups apart, however large the part that they share.
        decimals = 2 - math.floor(math.log10(deviation)) if deviation else math.inf
        if decimals > 9 or abs(value) >= 1e15:
            return f"{value:.6g}"
        return f"{value:z,.{max(decimals, 0)}f}"
