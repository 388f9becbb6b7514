"""The problem under test, made afresh whenever a check needs it."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, wraps
from typing import Any, Protocol

import numpy as np

from evoframe.algorithms import Search
from evoframe.api import run
from evoframe.api.entry import Named, problem_and_options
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
    """A problem breaks the contract. The message says what to change."""


class Check(Protocol):
    __name__: str

    def __call__(self, problem: Named, /, **options: Any) -> None: ...


def require(holds: object, advice: str) -> None:
    if not holds:
        raise CheckFailed(advice)


class Subject:
    def __init__(self, problem: Named, options: dict[str, Any]) -> None:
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
    """Make a check that takes a problem and its options. What the engine refuses is a failure."""

    @wraps(body, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def checked(problem: Named, /, **options: Any) -> None:
        subject = Subject(problem, options)
        try:
            body(subject)
        except UsageError as error:
            raise CheckFailed(str(error)) from error

    return checked
