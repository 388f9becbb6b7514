"""The centres in the report."""

from collections.abc import Iterator

import numpy as np

from evoframe.learn import Samples, Terms, points_panel
from evoframe.report import Grid, Panel, shorten
from evoframe_kernel.rbf.network import RBFNetwork


def centre_panels(
    network: RBFNetwork, samples: Samples, terms: Terms, target: str
) -> Iterator[Panel]:
    answers = network.predict(network.centres)
    labels = answers if samples.classes else None
    yield points_panel("Centres", network.centres, labels, samples, terms, target)

    own = {"centre": [*map(str, range(len(answers)))]}
    strongest = np.abs(network.weights).argmax(axis=1)
    own["weight"] = [f"{row[n]:+.3g}" for row, n in zip(network.weights, strongest, strict=True)]
    if samples.classes:
        own["for class"] = [shorten(samples.classes[n]) for n in strongest]
    own["width"] = [f"{width:.3g}" for width in network.widths]
    cells = terms.cells(network.centres)
    header = [*own, *(shorten(name, 60) for name in cells)]
    caption = (
        "Each centre adds its weight to the answer, less and less with distance: 61% of it one "
        "width away. Widths are in scaled units, and places in the table's own. A centre lies "
        "where it helps most, which may be beyond the rows."
    )
    if samples.classes:
        caption += " Of its weights for the classes, the strongest is shown."
    table = Grid(header, [*zip(*own.values(), *cells.values(), strict=True)])
    yield Panel("Centres", table, caption, technical=True)
