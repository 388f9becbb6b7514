"""Plugin-based evolutionary search: fast, reproducible and resumable, with nothing to tune."""

from evoframe import deap, operators
from evoframe.algorithms import CMA, EGA, EP, NSGA2, SGA, Algorithm, Search, State
from evoframe.api import Optimizer, load, maximize, minimize, optimize, resume, run
from evoframe.config import Config
from evoframe.encodings import (
    Assignment,
    Bits,
    Choice,
    Encoding,
    FixedPoint,
    Integers,
    Permutation,
    Reals,
    Record,
)
from evoframe.engine import RunOptions, Stages
from evoframe.errors import EvaluationError, EvoframeError, Interrupted, PluginError, UsageError
from evoframe.hookspecs import hookimpl
from evoframe.population import Brood, Improve, Population, Rounds
from evoframe.problem import Problem, Score
from evoframe.registry import find_problem
from evoframe.result import Front, Result, Status
from evoframe.store import restore

__all__ = [
    "CMA",
    "EGA",
    "EP",
    "NSGA2",
    "SGA",
    "Algorithm",
    "Assignment",
    "Bits",
    "Brood",
    "Choice",
    "Config",
    "Encoding",
    "EvaluationError",
    "EvoframeError",
    "FixedPoint",
    "Front",
    "Improve",
    "Integers",
    "Interrupted",
    "Optimizer",
    "Permutation",
    "PluginError",
    "Population",
    "Problem",
    "Reals",
    "Record",
    "Result",
    "Rounds",
    "RunOptions",
    "Score",
    "Search",
    "Stages",
    "State",
    "Status",
    "UsageError",
    "deap",
    "find_problem",
    "hookimpl",
    "load",
    "maximize",
    "minimize",
    "operators",
    "optimize",
    "restore",
    "resume",
    "run",
]
