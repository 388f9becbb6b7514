"""A titled figure or table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Grid:
    """A table of text and numbers. A report shows up to 200 rows and 40 columns of it.

    Parameters
    ----------
    header : list of str
    rows : list of lists

    Examples
    --------
    >>> grid = Grid(["machine", "hours"], [[1, 11.0], [2, 10.5]])
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Panel:
    """One figure or table in a report, as a problem's `panels` yields it.

    Parameters
    ----------
    title : str
    content : matplotlib.figure.Figure or Grid
    caption : str
        How to read it, in a sentence or two.
    technical : bool
        Put it at the end of the page, as for raw weights.

    Examples
    --------
    >>> from evoframe.report import Grid
    >>> panel = Panel("Loads", Grid(["machine", "hours"], [[1, 11.0]]), "Lower is better.")
    """

    title: str
    content: Figure | Grid
    caption: str = ""
    """How to read it, in a sentence or two."""
    technical: bool = False
    """Whether it belongs at the end of the page, as raw weights do."""
