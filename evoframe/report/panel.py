"""A titled figure or table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Grid:
    """A table of text and numbers. A report shows up to 200 rows and 40 columns of it."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Panel:
    title: str
    content: Figure | Grid
    caption: str = ""
    """How to read it, in a sentence or two."""
    technical: bool = False
    """Whether it belongs at the end of the page, as raw weights do."""
