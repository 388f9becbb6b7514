"""A titled figure or table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Grid:
    """A table of text and numbers for a `Panel`. A report shows up to 200 rows and 40 columns.

    Parameters
    ----------
    header : list of str
        The columns' names.
    rows : list of lists
        The cells. Floats are rounded for display, and None and NaN are shown as a dash.

    Examples
    --------
    >>> from evoframe.report import Panel
    >>> panel = Panel("Loads", Grid(["machine", "hours"], [[1, 11.0], [2, 10.5]]))
    >>> len(panel.content.rows)
    2
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Panel:
    """One figure or table in a report. A problem's `panels` yields these.

    Parameters
    ----------
    title : str
        The heading above it.
    content : matplotlib.figure.Figure or Grid
        A figure, usually from `canvas`, or a table.
    caption : str
        How to read it, in a sentence or two.
    technical : bool
        Whether to put it under "Technical details" near the end of the page, as for raw weights.

    Examples
    --------
    >>> from evoframe.report import Grid
    >>> class Counted(ef.find_problem("onemax")):
    ...     def panels(self, result):
    ...         yield Panel("Bits", Grid(["set"], [[sum(result.best)]]), "Higher is better.")
    >>> result = ef.run(Counted, size=5, seed=1)
    >>> [panel.title for panel in Counted().panels(result)]
    ['Bits']
    """

    title: str
    content: Figure | Grid
    caption: str = ""
    technical: bool = False
