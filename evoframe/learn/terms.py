"""Describing points of the feature space in the table's own columns, categories and units."""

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
    """Translates the feature matrix back to the table's columns and units, for a report.

    Get one from `problem.terms`.

    Attributes
    ----------
    sources : tuple of Source
        Where each input comes from.
    inputs : Inputs or None
        The preprocessing. None if the problem was given `samples` instead of a table.

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.tables import Inputs, read_table
    >>> table = read_table([[1.5, "red"], [2.5, "blue"], [4.0, "red"]])
    >>> inputs = Inputs.fit(table.columns, np.arange(3), "standard")
    >>> terms = Terms(inputs.sources, inputs)
    >>> terms.columns()
    {'column1': [0], 'column2': [1, 2]}
    >>> terms.cells(inputs.transform(table)[:1])
    {'column1': ['1.5'], 'column2': ['red']}
    """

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
        """The name of each column of the feature matrix."""
        return self.inputs.names if self.inputs else tuple(each.column for each in self.sources)

    def unscale(self, points: Floats) -> Floats:
        return points if self.inputs is None else self.inputs.unscale(points)

    def columns(self, derived: bool = True) -> dict[str, list[int]]:
        """For each of the table's columns, the indices of the inputs that were made from it.

        `derived=False` leaves out missing-value indicators and cyclical date features.
        """
        indices = [n for n, source in enumerate(self.sources) if derived or not source.part]
        groups = groupby(indices, lambda index: self.sources[index].column)
        return {name: list(indices) for name, indices in groups}

    def cells(self, points: Floats) -> dict[str, list[str]]:
        """For each of the table's columns, each point's value or nearest category, as text."""
        values, cells = self.unscale(points), {}
        for name, inputs in self.columns(derived=False).items():
            own, source = values[:, inputs], self.sources[inputs[0]]
            if source.category is None:
                cells[name] = [written(value, source, float(np.ptp(own))) for value in own[:, 0]]
            else:
                cells[name] = [str(self.sources[inputs[n]].category) for n in own.argmax(axis=1)]
        return cells


def written(value: float, source: Source, extent: float = 0) -> str:
    """Format a value for a report, with its column's unit, or as a date.

    Parameters
    ----------
    value : float
        In the table's units, as `Terms.unscale` gives it.
    source : Source
    extent : float
        The range of the values shown with this one. Enough digits are kept to tell them apart,
        and at least four.

    Returns
    -------
    str

    Examples
    --------
    >>> from evoframe.tables import Source
    >>> written(72.3456, Source("mass", unit="kg")), written(19_753, Source("day", is_date=True))
    ('72.35 kg', '2024-01-31')
    """
    if source.is_date:
        return str(np.datetime64(round(value), "D"))
    common_digits = math.log10(abs(value) / extent) if value and extent else 0
    digits = min(max(math.ceil(common_digits) + 2, 4), 15)
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    number = f"{value:,.0f}" if whole else f"{value:.{digits}g}"
    return f"{number} {source.unit}".rstrip()
