"""The run options as typed keywords, for editors and type checkers. `RunOptions` describes them."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from evoframe.algorithms import Algorithm
from evoframe.plugin.result import Result

FolderPath: TypeAlias = str | os.PathLike[str]


class LimitKeywords(TypedDict, total=False):
    max_evaluations: int | None
    max_generations: int | None
    max_seconds: float | None
    stop_at: float | None
    patience: int | None
    tolerance: float | None


class CodeKeywords(TypedDict, total=False):
    """The options that may hold code, which a run folder cannot store."""

    toolbox: Any
    initial: Any
    known: Iterable[tuple[Any, Any]] | Result | FolderPath | None
    constraints: Sequence[Callable[..., Any]]
    equalities: Sequence[Callable[..., Any]]


class EvaluatingKeywords(TypedDict, total=False):
    workers: int
    executor: Any
    scheduler: str | None
    asynchronous: bool
    timeout: float | None
    on_error: Literal["raise", "skip"]
    progress: bool
    observers: Sequence[Any]


class StageKeywords(CodeKeywords, LimitKeywords, total=False):
    """What `Stages.search` takes."""

    algorithm: str | Algorithm[Any]
    population: int | None
    equality_tolerance: float
    noisy: bool


class OptimizerKeywords(StageKeywords, total=False):
    """What `Optimizer` takes."""

    seed: int | None
    out: FolderPath | None
    resume: bool
    recheck: bool


class RunKeywords(OptimizerKeywords, EvaluatingKeywords, total=False):
    """What `minimize`, `maximize`, `optimize` and `run` take: every run option."""


class ResumeKeywords(CodeKeywords, LimitKeywords, EvaluatingKeywords, total=False):
    """What `resume` takes: the options that may change, and those that were not stored."""

    data: Any
    recheck: bool
