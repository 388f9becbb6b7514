"""The table of the best evaluations, with their constraint values and extras."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evoframe.arrays import Ints
from evoframe.evaluations.summary import Summary
from evoframe.report.cards import cell
from evoframe.report.listing import Listing, brief
from evoframe.report.panel import Grid, Panel

BEST = 10
MOST_FIELDS, MOST_AMOUNTS = 20, 8
"""Of a record, and of one constraint function, so that the extras stay in the table."""


def best_panel(listing: Listing, is_noisy: bool) -> Panel | None:
    places = listing.best(BEST)
    if not len(places):
        return None
    caption = "Feasible ones come first. " * bool(listing.violation[places].any())
    if is_noisy:
        caption += "Single scores of a noisy function: the best are partly luck. "
    return _panel("The best evaluations", listing, places, caption)


def front_panel(listing: Listing, result: Summary) -> Panel | None:
    """None unless the table has every member of the front."""
    assert result.front is not None
    costs = listing.heading.signs * result.front.fitness
    wanted = Counter(map(tuple, costs.tolist()))
    alike = (listing.violation == result.violation) & np.isin(listing.costs[:, 0], costs[:, 0])
    alike &= np.isin(listing.costs[:, -1], costs[:, -1])
    places = []
    for place in np.flatnonzero(alike):
        if wanted[key := tuple(listing.costs[place].tolist())]:
            wanted[key] -= 1
            places.append(place)
            if len(places) == len(costs):
                ranked = np.array(places)[listing.costs[places, 0].argsort(kind="stable")]
                caption = "Their candidates stand in full in run.json. "
                return _panel("The evaluations on the front", listing, ranked, caption)
    return None


def _panel(title: str, listing: Listing, places: Ints, caption: str) -> Panel:
    whole, objectives = listing.rows(places), listing.heading.objectives
    details = {n: c[:, :MOST_AMOUNTS] if c.ndim > 1 else c for n, c in whole.details.items()}
    rows = replace(whole, details=details)
    if any(c.shape != details[n].shape for n, c in whole.details.items()):
        caption += f"Of each constraint, the first {MOST_AMOUNTS} values. "
    columns = list(listing.table.columns(rows).items())
    fields = len(listing.table.variables(rows))
    if fields > MOST_FIELDS:
        caption += f"The first {MOST_FIELDS} of {fields:,} variables. "
    hidden = {*objectives, "known", "error"}
    further = [(name, values) for name, values in columns[fields:] if name not in hidden]

    scores = (listing.heading.signs * listing.costs[places]).T
    shown = [("no.", [listing.number(place) for place in places])]
    shown += [
        (n, [f"{v:.7g}" for v in values]) for n, values in zip(objectives, scores, strict=True)
    ]
    shown += [(n, list(map(brief, values))) for n, values in columns[: min(fields, MOST_FIELDS)]]
    for name, values in further:
        if name == "feasible":
            shown.insert(1 + len(objectives), (name, ["yes" if v else "no" for v in values]))
        elif set(texts := list(map(brief, values))) != {cell(None)}:
            shown.append((name, texts))
    names, cells = zip(*shown, strict=True)
    grid = Grid([brief(name, 40) for name in names], list(zip(*cells, strict=True)))
    rest = "result.table() has the other rows." * (len(places) < len(listing))
    return Panel(title, grid, caption + rest)
