"""The centres in the report."""

from collections.abc import Iterator

import numpy as np

from evoframe.learn import Samples, Terms, points_panel
from evoframe.report import Grid, Panel, shorten
from evoframe_kernel.rbf.network import RBFNetwork


def centre_panels(
    network: RBFNetwork, samples: Samples, terms: Terms, target: str
) -> Iterator[Panel]:
    predictions = network.predict(network.centres)
    labels = predictions if samples.classes else None
    yield points_panel("Centres", network.centres, labels, samples, terms, target)

    columns = {"centre": [*map(str, range(len(predictions)))]}
    strongest = np.abs(network.weights).argmax(axis=1)
    columns["weight"] = [
        f"{row[n]:+.3g}" for row, n in zip(network.weights, strongest, strict=True)
    ]
    if samples.classes:
        columns["for class"] = [shorten(samples.classes[n]) for n in strongest]
    columns["width"] = [f"{width:.3g}" for width in network.widths]
    cells = terms.cells(network.centres)
    header = [*columns, *(shorten(name, 60) for name in cells)]
    caption = (
        "Each centre adds its weight to the output, less and less with distance: 61% of it one "
        "width away. Widths are in scaled units, and positions in the table's own. A centre lies "
        "where it lowers the error most, which may be outside the data."
    )
    if samples.classes:
        caption += " Of its weights for the classes, the strongest is shown."
    table = Grid(header, [*zip(*columns.values(), *cells.values(), strict=True)])
    yield Panel("Centres", table, caption, technical=True)
