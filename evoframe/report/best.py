"""The table of the best evaluations, with their constraint values and extras."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evoframe.arrays import Ints
from evoframe.evaluations.summary import Summary
from evoframe.report.panel import Grid, Panel
from evoframe.report.sorted_table import SortedTable
from evoframe.report.text import brief, cell

BEST_ROWS = 10
MAX_FIELDS, MAX_CONSTRAINT_VALUES = 20, 8
"""The columns shown for a record and for one constraint, which leaves room for the extras."""


def best_panel(stage: SortedTable, is_noisy: bool) -> Panel | None:
    indices = stage.best(BEST_ROWS)
    if not len(indices):
        return None
    caption = "Feasible ones come first. " * bool(stage.violation[indices].any())
    if is_noisy:
        caption += "These are single samples of a noisy function, so the best are partly luck. "
    return _panel("The best evaluations", stage, indices, caption)


def front_panel(stage: SortedTable, result: Summary) -> Panel | None:
    """The front's evaluations, or None if the table lacks any of them."""
    assert result.front is not None
    costs = stage.heading.signs * result.front.fitness
    wanted = Counter(map(tuple, costs.tolist()))
    matches = (stage.violation == result.violation) & np.isin(stage.costs[:, 0], costs[:, 0])
    matches &= np.isin(stage.costs[:, -1], costs[:, -1])
    indices = []
    for index in np.flatnonzero(matches):
        if wanted[key := tuple(stage.costs[index].tolist())]:
            wanted[key] -= 1
            indices.append(index)
            if len(indices) == len(costs):
                ranked = np.array(indices)[stage.costs[indices, 0].argsort(kind="stable")]
                caption = "The full candidates are in run.json. "
                return _panel("The evaluations on the front", stage, ranked, caption)
    return None


def _panel(title: str, stage: SortedTable, indices: Ints, caption: str) -> Panel:
    whole, objectives = stage.rows(indices), stage.heading.objectives
    details = {
        n: c[:, :MAX_CONSTRAINT_VALUES] if c.ndim > 1 else c for n, c in whole.details.items()
    }
    rows = replace(whole, details=details)
    if any(c.shape != details[n].shape for n, c in whole.details.items()):
        caption += f"The first {MAX_CONSTRAINT_VALUES} values of each constraint. "
    columns = list(stage.table.columns(rows).items())
    fields = len(stage.table.variables(rows))
    if fields > MAX_FIELDS:
        caption += f"The first {MAX_FIELDS} of {fields:,} variables. "
    hidden = {*objectives, "known", "error"}
    further = [(name, values) for name, values in columns[fields:] if name not in hidden]

    scores = (stage.heading.signs * stage.costs[indices]).T
    shown = [("no.", [stage.number(index) for index in indices])]
    shown += [
        (n, [f"{v:.7g}" for v in values]) for n, values in zip(objectives, scores, strict=True)
    ]
    shown += [(n, list(map(brief, values))) for n, values in columns[: min(fields, MAX_FIELDS)]]
    for name, values in further:
        if name == "feasible":
            shown.insert(1 + len(objectives), (name, ["yes" if v else "no" for v in values]))
        elif set(texts := list(map(brief, values))) != {cell(None)}:
            shown.append((name, texts))
    names, cells = zip(*shown, strict=True)
    grid = Grid([brief(name, 40) for name in names], list(zip(*cells, strict=True)))
    rest = "result.table() has the other rows." * (len(indices) < len(stage))
    return Panel(title, grid, caption + rest)
