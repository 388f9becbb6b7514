"""One style for every figure, in colours that colour-blind readers can tell apart."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from evoframe.report.settings import local_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PALETTE = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#333333"
"""Eight colours for categories, after Okabe and Ito."""
BLUE, ORANGE = PALETTE[:2]
GREY = "#8A8A8A"
MARKERS = "o", "s", "^", "D", "v", "P", "X"
"""matplotlib markers for categories."""
SEQUENTIAL = "cividis"
"""The colour map for values that run from low to high."""
DIVERGING = "RdBu"
"""The colour map for values on either side of a midpoint."""
MAX_PLOTTABLE = 1e300
"""Beyond this, matplotlib's axes overflow."""

SETTINGS: dict[str, Any] = {
    "text.parse_math": False,  # a user's "$" is a dollar sign
    "svg.fonttype": "none",  # the browser renders text, and has fonts for every script
    "svg.hashsalt": "evoframe",
    "font.size": 10.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "image.cmap": SEQUENTIAL,
}


def canvas(width: float = 5.2, height: float = 3.4, **grid: Any) -> tuple[Figure, Any]:
    """Create a figure and its axes, like `pyplot.subplots` but without needing a backend.

    Parameters
    ----------
    width, height : float
        In inches. A figure up to 6 wide can be read on a phone, and one over 7 wide takes the
        page's full width.
    **grid
        Keywords for `subplots`, such as `ncols`.

    Returns
    -------
    figure : matplotlib.figure.Figure
    axes : matplotlib.axes.Axes, or an array of them

    Examples
    --------
    >>> figure, (left, right) = canvas(6, 3, ncols=2)
    >>> figure.get_size_inches().tolist()
    [6.0, 3.0]
    """
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(**grid)


def look(number: int) -> dict[str, Any]:
    """A colour and a marker for a class or group.

    Parameters
    ----------
    number : int
        The class's index. The first 56 all get different combinations.

    Returns
    -------
    dict
        The keywords `color` and `marker`, for matplotlib's `plot` or `scatter`.

    Examples
    --------
    >>> look(1)
    {'color': '#E69F00', 'marker': 's'}
    """
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}


def shorten(text: object, most: int = 22) -> str:
    """Shorten a user's text to a one-line label.

    Parameters
    ----------
    text : object
        Converted with `str`. Unprintable characters become spaces.
    most : int
        The maximum length. Longer text is cut in the middle, as names often differ at the end.

    Returns
    -------
    str
        The label. A space is put before a leading underscore, or a legend would hide the label.

    Examples
    --------
    >>> shorten("temperature of the inlet, sensor 12", 15)
    'temperatu…or 12'
    """
    line = "".join(c if c.isprintable() else " " for c in str(text))
    if len(line) > most:
        line = f"{line[: most - most // 3 - 1]}…{line[len(line) - most // 3 :]}"
    return f" {line}" if line.startswith("_") else line


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style, without reading or changing the user's settings."""
    from cycler import cycler

    # The browser has the glyphs. The filter stays, as `catch_warnings` is not safe in threads.
    missing_glyph = "Glyph .* missing from|Matplotlib currently does not"
    warnings.filterwarnings("ignore", missing_glyph, UserWarning, r"evoframe\.report\.")
    with local_settings(SETTINGS | {"axes.prop_cycle": cycler(color=PALETTE)}):
        yield


def plain_ticks(axes: Axes) -> None:
    """Format large ticks in full and spaced out, and logarithmic ones without mathtext."""
    from matplotlib.ticker import (
        LogLocator,
        MaxNLocator,
        NullFormatter,
        ScalarFormatter,
        StrMethodFormatter,
    )

    for axis in axes.xaxis, axes.yaxis:
        low, high = sorted(axis.get_view_interval())
        size, locator = max(-low, high), axis.get_major_locator()
        is_default = type(axis.get_major_formatter()) is ScalarFormatter
        if (
            is_default
            and isinstance(locator, MaxNLocator)
            and 1e4 <= size < 1e10
            and high - low > 200
        ):
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            if axis is axes.xaxis:
                locator.set_params(nbins=4 if size < 1e7 else 3, steps=[1, 2, 2.5, 5, 10])
        if axis.get_scale() in ("log", "symlog"):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
            if axis.get_scale() == "log" and high < 100 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
