"""The legend of the classes in a figure. Slow to import: import it late."""

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evoframe.report import look, shorten

LINE_INCHES = 0.19
LETTERS_PER_INCH = 12


def add_legend(axes: Axes, names: Sequence[str], indices: Iterable[int], inches: float) -> float:
    """Add a legend of the names at `indices`, under axes `inches` wide. Returns its height."""
    labels = {index: shorten(names[index], 18) for index in indices}
    marks = [Line2D([], [], linestyle="", label=text, **look(n)) for n, text in labels.items()]
    across = max(int(LETTERS_PER_INCH * inches / (max(map(len, labels.values())) + 5)), 1)
    axes.legend(
        handles=marks,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=1.6 if len(axes.get_xticks()) else 0.1,
        ncols=across,
        fontsize=9,
        handletextpad=0,
        labelspacing=0.3,
        columnspacing=0.5,
    )
    return LINE_INCHES * -(-len(marks) // across)
