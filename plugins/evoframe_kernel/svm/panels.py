"""The features kept and their widths, in the report."""

from collections.abc import Iterator

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import Samples, Terms, shares_panel, written
from evoframe.report import Grid, Panel
from evoframe_kernel.svm.machine import Machine

MOST_WORK = 2e10
"""Multiply-adds for measuring influence, which set how many rows it looks at."""


def feature_panels(machine: Machine, samples: Samples, terms: Terms) -> Iterator[Panel]:
    widths = np.full(samples.X.shape[1], np.inf)
    widths[machine.kept] = machine.widths
    columns = terms.columns()
    read = {name: own for name, own in columns.items() if np.isfinite(widths[own[0]])}
    shares = dict(zip(read, _influence(machine, samples, [*read.values()]), strict=True))
    kept = sorted(shares, key=lambda name: -shares[name])

    caption = (
        f"{len(kept):,} of {len(columns):,} columns are kept. Influence is a column's share in "
        "how far the machine's scores move when the columns are shuffled one at a time."
    )
    yield shares_panel("Features kept", shares, caption)

    def width(name: str) -> str:
        first = columns[name][0]
        source = terms.sources[first]
        size = widths[first] * (terms.inputs.spread[first] if terms.inputs else 1)
        if source.is_date:
            return f"{size:,.1f} days"
        return written(size, source) if source.category is None else f"{size:.3g} (on 0/1)"

    rows = [(name, width(name), f"{shares[name]:.1%}") for name in kept]
    rows += [(name, "left out", "") for name in columns if name not in kept]
    caption = "In the table's own units. Two rows that differ by one width are 61% alike."
    yield Panel("Widths", Grid(["column", "width", "influence"], rows), caption)


def _influence(machine: Machine, samples: Samples, columns: list[list[int]]) -> Floats:
    count = int(np.clip(MOST_WORK / (machine.vectors.size * len(columns)), 20, 200))
    X = samples.X[:: -(-len(samples) // count)]
    usual, moves = machine.scores(X), np.zeros(len(columns))
    for number, own in enumerate(columns):
        # Each row takes the value half-way round the column's order: a shuffle without chance.
        order, shuffled = np.lexsort(X[:, own].T), X.copy()
        shuffled[order[:, None], own] = X[np.roll(order, len(X) // 2)][:, own]
        moves[number] = np.abs(machine.scores(shuffled) - usual).mean()
    return moves / (moves.sum() or 1)
