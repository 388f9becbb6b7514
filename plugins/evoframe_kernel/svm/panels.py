"""The features kept and their widths, in the report."""

from collections.abc import Iterator

import numpy as np

from evoframe.learn import Samples, Terms, written
from evoframe.report import BLUE, Grid, Panel, canvas, shorten
from evoframe_kernel.svm.machine import Machine

MOST_BARS = 25


def feature_panels(machine: Machine, samples: Samples, terms: Terms) -> Iterator[Panel]:
    widths = np.full(samples.X.shape[1], np.inf)
    widths[machine.kept] = machine.widths
    parts, columns = np.square(samples.X.std(axis=0) / widths), terms.columns()
    shares = {name: parts[own].sum() / (parts.sum() or 1) for name, own in columns.items()}
    kept = [name for name, own in columns.items() if np.isfinite(widths[own[0]])]
    kept.sort(key=lambda name: -round(shares[name], 9))

    shown = kept[:MOST_BARS]
    figure, axes = canvas(5.2, 0.9 + 0.22 * len(shown))
    axes.barh(range(len(shown)), [100 * shares[name] for name in shown], color=BLUE)
    axes.set_yticks(range(len(shown)), [shorten(name, 26) for name in shown], size=9)
    axes.set(xlabel="share of the distance between rows (%)", ylim=(len(shown) - 0.4, -0.6))
    caption = (
        f"{len(kept):,} of {len(columns):,} columns are kept. A narrower width gives a column a "
        "larger share. Equal shares mean that nothing was gained by making them differ."
    )
    if len(shown) < len(kept):
        caption += f" The first {len(shown)} are drawn."
    yield Panel("Features kept", figure, caption)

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
    yield Panel("Widths", Grid(["column", "width", "share"], rows), caption)
