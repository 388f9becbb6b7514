"""What an evaluation may return besides its fitness."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Score:
    """A fitness, with what else the evaluation has found out. All of it goes into the table.

    For a batch, each part has a row per candidate.

        ef.Score(cost, violations=[stress - 250], equalities=[volume - 1], extras={"mass": mass})
    """

    value: Any
    violations: Any = None
    """One amount or several, each met at 0 or less."""
    equalities: Any = None
    """One amount or several, each met within the run's `equality_tolerance` of 0."""
    extras: Mapping[str, Any] | None = None
    """Named numbers, text, or lists of them. They have no say in the search."""
