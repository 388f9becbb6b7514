"""The options of a run, the same for every problem."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from evoframe.core.config import Config

BUDGETS = "max_evaluations", "max_generations", "max_seconds"
LIMITS = *BUDGETS, "stop_at", "patience", "tolerance"
SEARCH = "algorithm", "toolbox", "population", "initial", "constraints", "equalities", "noisy"
"""With the problem and the seed, these define a search. They cannot change on resume."""
EQUALITY_TOLERANCE = 1e-4


class RunOptions(Config):
    """The options of every run, which `minimize`, `run` and the others take as keywords.

    `help(minimize)` explains each one.

    Examples
    --------
    >>> ef.RunOptions.model_fields["workers"].description
    'Score in this many local processes'
    """

    algorithm: Any = Field(
        "auto", description="The algorithm's name; from Python also its options, as `EGA(pm=0.01)`"
    )
    population: int | None = Field(
        None, ge=2, description="How many candidates the population holds"
    )
    seed: NonNegativeInt | None = Field(
        None, description="Makes the run repeatable; one is drawn and reported if not given"
    )
    toolbox: Any = Field(None, description="A DEAP `Toolbox` whose operators replace the defaults")
    initial: Any = Field(None, description="A list of candidates to start from")
    known: Any = Field(
        None,
        description="Scores that cost nothing: (candidate, score) pairs, a result or its folder",
    )
    constraints: tuple[Callable[..., Any], ...] = Field(
        (), description="Functions of a candidate, each met when it gives 0 or less"
    )
    equalities: tuple[Callable[..., Any], ...] = Field(
        (), description="Functions of a candidate, each met when it gives about 0"
    )
    equality_tolerance: float = Field(
        EQUALITY_TOLERANCE, ge=0, allow_inf_nan=False, description="How near 0 an equality must be"
    )
    noisy: bool = Field(False, description="The fitness varies: re-evaluate survivors and average")

    max_evaluations: PositiveInt | None = Field(None, description="Score at most this many")
    max_generations: NonNegativeInt | None = Field(
        None, description="Breed at most this many generations after the first population"
    )
    max_seconds: PositiveFloat | None = Field(None, description="Start nothing after this long")
    stop_at: FiniteFloat | None = Field(None, description="Stop at a fitness this good or better")
    patience: PositiveInt | None = Field(
        None, description="Stop after this many generations without progress"
    )
    tolerance: float | None = Field(
        None, ge=0, lt=1, description="The relative gain that `patience` counts as no progress"
    )

    workers: PositiveInt = Field(1, description="Score in this many local processes")
    executor: Any = Field(
        None, description="Score in a `concurrent.futures.Executor` or on a Dask client"
    )
    scheduler: str | None = Field(None, description="Score on the Dask scheduler at this address")
    asynchronous: bool = Field(
        False, description="Give a free worker its next candidate at once; the result then varies"
    )
    timeout: PositiveFloat | None = Field(None, description="Seconds that one evaluation may take")
    on_error: Literal["raise", "skip"] = Field(
        "raise", description="Stop when an evaluation fails, or rank that candidate last"
    )

    out: Path | None = Field(None, description="The folder in which to keep the run")
    resume: bool = Field(False, description="Continue the run in `out`, if it holds one")
    recheck: bool = Field(
        True, description="On resume, score saved candidates again to notice an edited function"
    )
    progress: bool = Field(False, description="Show a progress bar on standard error")
    observers: tuple[Any, ...] = Field(
        (), description="Functions of a `Status`, or objects with observing hooks"
    )

    @field_validator("max_evaluations", "max_generations", mode="before")
    @classmethod
    def _scientific(cls, count: Any) -> Any:
        """On the command line too, 1e6 is a count."""
        return (
            float(count)
            if isinstance(count, str) and re.fullmatch(r"\d+(\.\d+)?e\d+", count)
            else count
        )

    def only(self, names: tuple[str, ...]) -> dict[str, Any]:
        """Those of the named options that differ from their defaults."""
        return {
            name: value
            for name in names
            if (value := getattr(self, name)) is not None
            and not (isinstance(value, str | int | float | tuple) and value == _DEFAULTS[name])
        }


_DEFAULTS = {name: field.default for name, field in RunOptions.model_fields.items()}
