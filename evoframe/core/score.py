"""What an evaluation may return besides its fitness."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Score:
    """A fitness, with what else the evaluation has found out. All of it goes into the table.

    For a batch, each part has a row per candidate.

    Parameters
    ----------
    value : float, or one for each objective
    violations : float or list of float, optional
        Each constraint's amount, which is met at 0 or less.
    equalities : float or list of float, optional
        Each equality's amount, which is met within the run's `equality_tolerance` of 0.
    extras : dict, optional
        Named numbers or text to keep. They play no part in the search.

    Examples
    --------
    >>> def beam(width):
    ...     stress = 900 / width
    ...     return ef.Score(7.8 * width, violations=stress - 250, extras={"stress": stress})
    >>> round(ef.minimize(beam, ef.Reals(1, 9), seed=1).best, 2)
    3.6
    """

    value: Any
    violations: Any = None
    """One amount or several, each met at 0 or less."""
    equalities: Any = None
    """One amount or several, each met within the run's `equality_tolerance` of 0."""
    extras: Mapping[str, Any] | None = None
    """Named numbers, text, or lists of them. They play no part in the search."""
