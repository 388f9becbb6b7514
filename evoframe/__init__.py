"""Plugin-based evolutionary search: fast, reproducible and resumable, with nothing to tune."""

from evoframe import deap, operators
from evoframe.algorithms import (
    CMA,
    DE,
    EGA,
    EP,
    NSGA2,
    P3,
    SGA,
    SMS,
    SQP,
    Algorithm,
    Annealing,
    Bayes,
    InBatches,
    Portfolio,
    Search,
    State,
    SteadyState,
    TrustRegion,
)
from evoframe.api import Optimizer, load, maximize, minimize, optimize, resume, run
from evoframe.core.config import Config
from evoframe.core.errors import (
    EvaluationError,
    EvoframeError,
    Interrupted,
    PluginError,
    UsageError,
)
from evoframe.core.population import Population
from evoframe.core.requests import Brood, Improve, Rounds
from evoframe.core.score import Score
from evoframe.encodings import (
    Assignment,
    Bits,
    Choice,
    Encoding,
    FixedPoint,
    Integers,
    ListOf,
    OneOf,
    Permutation,
    Reals,
    Record,
    Shares,
    Subset,
    Tree,
)
from evoframe.engine.options import RunOptions
from evoframe.evaluations.trade_offs import Front
from evoframe.plugin.hookspecs import hookimpl
from evoframe.plugin.problem import Problem, Stages
from evoframe.plugin.registry import find_problem
from evoframe.plugin.result import Result, Status
from evoframe.storage.archive import restore

__all__ = [
    "CMA",
    "DE",
    "EGA",
    "EP",
    "NSGA2",
    "P3",
    "SGA",
    "SMS",
    "SQP",
    "Algorithm",
    "Annealing",
    "Assignment",
    "Bayes",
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
    "InBatches",
    "Integers",
    "Interrupted",
    "ListOf",
    "OneOf",
    "Optimizer",
    "Permutation",
    "PluginError",
    "Population",
    "Portfolio",
    "Problem",
    "Reals",
    "Record",
    "Result",
    "Rounds",
    "RunOptions",
    "Score",
    "Search",
    "Shares",
    "Stages",
    "State",
    "Status",
    "SteadyState",
    "Subset",
    "Tree",
    "TrustRegion",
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
