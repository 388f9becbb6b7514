"""The centres in the report."""

from collections.abc import Iterator

import numpy as np

from evoframe.learn import Samples, Terms, points_panel
from evoframe.report import Grid, Panel, shorten
from evoframe_kernel.rbf.network import RBFNetwork


def centre_panels(
    network: RBFNetwork, samples: Samples, terms: Terms, target: str
) -> Iterator[Panel]:
    labels = network.weights.argmax(axis=1) if samples.classes else None
    yield points_panel("Centres", network.centres, labels, samples, terms, target)

    own = {"centre": [*map(str, range(len(network.centres)))]}
    if labels is not None:
        own["favours"] = [samples.classes[label] for label in labels]
    own["weight"] = [f"{weight:+.3g}" for weight in np.max(network.weights, axis=1)]
    own["width"] = [f"{width:.3g}" for width in network.widths]
    cells = terms.cells(network.centres)
    header = [*own, *(shorten(name, 60) for name in cells)]
    caption = (
        "Each centre adds its weight to the answer, less and less with distance: 61% of it one "
        "width away. Widths are in scaled units, and places in the table's own. A centre lies "
        "where it helps most, which may be beyond the rows."
    )
    yield Panel(
        "Centres", Grid(header, [*zip(*own.values(), *cells.values(), strict=True)]), caption
    )
