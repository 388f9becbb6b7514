"""The features kept and their widths, in the report."""

import numpy as np

from evoframe.learn import Terms, written
from evoframe.report import Grid, Panel
from evoframe_kernel.svm.machine import Machine


def widths_panel(machine: Machine, terms: Terms) -> Panel:
    widths = np.full(len(terms.sources), np.inf)
    widths[machine.kept] = machine.widths
    firsts = {name: inputs[0] for name, inputs in terms.columns().items()}

    def width(index: int) -> str:
        source = terms.sources[index]
        size = widths[index] * (terms.inputs.spread[index] if terms.inputs else 1)
        if source.is_date:
            return f"{size:,.1f} days"
        return written(size, source) if source.category is None else f"{size:.3g} (on 0/1)"

    kept = {name: width(index) for name, index in firsts.items() if np.isfinite(widths[index])}
    rows = [*kept.items(), *((name, "left out") for name in firsts if name not in kept)]
    caption = (
        f"{len(kept):,} of {len(firsts):,} columns are kept. Widths are in the table's own units: "
        "two rows that differ by one width have a similarity of 61%."
    )
    return Panel("Features kept", Grid(["column", "width"], rows), caption)
