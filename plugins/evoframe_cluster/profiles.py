"""The groups' means in the table's own units, and the columns that set each group apart."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn import Samples, Terms, written
from evoframe.report import shorten
from evoframe_cluster.geometry import means

RANKS = "most of all", "second", "third"
MIN_SHIFT = 0.25
"""A smaller difference from the overall mean is not listed. In standard deviations of the
column."""


@dataclass(frozen=True, eq=False)
class Profiles:
    terms: Terms
    means: Floats
    """A row for each group, and a last one for all rows."""
    deviations: Floats

    @classmethod
    def of(cls, samples: Samples, labels: Ints, terms: Terms) -> Self:
        X = samples.X
        table = np.vstack((means(X, labels, int(labels.max()) + 1), means(X, 0 * labels, 1)))
        deviations = (X - table[-1]).std(axis=0)
        spread = terms.inputs.spread if terms.inputs else 1
        return cls(terms, terms.unscale(table), deviations * spread)

    def row(self, group: int) -> list[str]:
        return [self._text(group, column) for column in range(len(self.deviations))]

    def traits(self, group: int) -> list[str]:
        """Texts such as "↑ alcohol 13.68 (all: 13.00)", the largest difference first.

        Empty strings pad the list to a fixed length.
        """
        units = np.where(self.deviations, self.deviations, 1)
        shifts = (self.means[group] - self.means[-1]) / units
        # List each column once. A binary column's two shifts tie: prefer the value the group has.
        magnitudes = np.abs(shifts) * np.where(shifts > 0, 1 + 1e-9, 1)
        best = (max(own, key=magnitudes.__getitem__) for own in self.terms.columns().values())
        columns = sorted(best, key=lambda column: -magnitudes[column])[: len(RANKS)]
        traits = [
            f"{'↑' if shifts[column] > 0 else '↓'} {shorten(self.terms.names[column], 40)} "
            f"{self._text(group, column)} (all: {self._text(-1, column)})"
            for column in columns
            if abs(shifts[column]) >= MIN_SHIFT
        ] or ["near the mean in every column"]
        return traits + [""] * (len(columns) - len(traits))

    def _text(self, group: int, column: int) -> str:
        value, deviation = float(self.means[group, column]), float(self.deviations[column])
        source = self.terms.sources[column]
        if source.category is not None:
            return f"{value:.0%}"
        if source.is_date:
            return written(value, source)
        # Enough decimals to tell the groups apart, however large the part that they share.
        decimals = 2 - math.floor(math.log10(deviation)) if deviation else math.inf
        if decimals > 9 or abs(value) >= 1e15:
            return f"{value:.6g}"
        return f"{value:z,.{max(decimals, 0)}f}"
