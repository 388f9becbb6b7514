"""The problem under test, and the decorator that makes a check."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, wraps
from typing import Any, Protocol

import numpy as np

from evoframe.algorithms import Search
from evoframe.api import run
from evoframe.api.entry import ProblemLike, problem_and_options
from evoframe.arrays import Genomes
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job
from evoframe.engine.options import BUDGETS, SEARCH
from evoframe.engine.setup import Setup, prepare, set_up
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result

ROWS = 9
SHORT_RUN = {"seed": 1, "population": 12}
GENERATIONS = 6


class CheckFailed(AssertionError):
    """Raised when a problem fails a check. It is an `AssertionError`.

    Parameters
    ----------
    message : str
        What is wrong, and what to change.

    Examples
    --------
    >>> from evoframe.testing import CHECKS
    >>> class Misspelt(ef.find_problem("onemax")):
    ...     noisey = True
    >>> try:
    ...     CHECKS[0](Misspelt)
    ... except CheckFailed as error:
    ...     print(error)  # doctest: +ELLIPSIS
    Misspelt.noisey is never used. Did you mean `noisy`? ...
    """


class Check(Protocol):
    """One of the `CHECKS`: a function that tests a problem, and returns None if it passes.

    Parameters
    ----------
    problem : str, Problem or subclass of Problem
        As for `evoframe.run`. An instance is copied, and not modified.
    **options
        The problem's options, and run options for the short runs that some checks make. These
        default to `seed=1`, `population=12` and, unless a budget is given, `max_generations=6`.

    Raises
    ------
    CheckFailed
        If the problem fails the check. The message says what to change.

    Examples
    --------
    >>> from evoframe.testing import CHECKS
    >>> checks = {check.__name__: check for check in CHECKS}
    >>> checks["check_shapes"]("onemax", size=10)
    """

    __name__: str

    def __call__(self, problem: ProblemLike, /, **options: Any) -> None: ...


def require(condition: object, advice: str) -> None:
    if not condition:
        raise CheckFailed(advice)


class Subject:
    """The problem under test. Each run gets a fresh copy of it."""

    def __init__(self, problem: ProblemLike, options: dict[str, Any]) -> None:
        self._problem, self._options = problem, SHORT_RUN | options
        if not options.keys() & set(BUDGETS):
            self._options["max_generations"] = GENERATIONS
        self.problem, self.options = self.fresh()
        self.seed = self.options.seed or 0
        prepare(self.problem, self.seed)

    def fresh(self) -> tuple[Problem[Any], Any]:
        return problem_and_options(deepcopy(self._problem), self._options)

    @cached_property
    def setup(self) -> Setup:
        options = type(self.options)(**self.options.only(SEARCH))
        return set_up(self.problem, options, {}, self.seed)

    @property
    def search(self) -> Search:
        return self.setup.search

    def sample(self, count: int = ROWS) -> Genomes:
        return self.search.encoding.sample(count, np.random.default_rng(self.seed))

    def score(self, job: Genomes | Job) -> Population:
        outcome = self.setup.evaluator(job if isinstance(job, Job) else Job(job))
        for error in outcome.errors.values():
            raise error
        return outcome.scored

    def run(self, **changes: Any) -> Result:
        problem, options = self.fresh()
        result = run(problem, **deepcopy(options.given()) | changes)
        require(not result.faults, " ".join(result.faults))
        return result


def check(body: Callable[[Subject], None]) -> Check:
    """Turn a function of a `Subject` into a `Check`. A `UsageError` in it fails the check."""

    @wraps(body, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def checked(problem: ProblemLike, /, **options: Any) -> None:
        subject = Subject(problem, options)
        try:
            body(subject)
        except UsageError as error:
            raise CheckFailed(str(error)) from error

    del vars(checked)["__wrapped__"]  # or else `help` would show the signature of `body`
    return checked
