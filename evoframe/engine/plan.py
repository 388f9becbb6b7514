"""What a problem's `plan` gets. It divides the user's budget and options among stages."""

import math
from typing import Any

from evoframe.core.errors import PluginError, UsageError
from evoframe.engine.options import BUDGETS, LIMITS, SEARCH, RunOptions
from evoframe.engine.run import Run
from evoframe.engine.setup import prepare
from evoframe.plugin.contract import check_contract
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.result import Result

RULES = "constraints", "equalities"


def follow_plan(run: Run) -> Result:
    """Run the searches that the problem asks for. Usually that is one search, of itself."""
    trials = list(run.problem._preliminary_runs())
    for done, (trial, label, take) in enumerate(trials):
        prepare(trial, run.seed)
        options = _with_share_of_budget(run, 1 / (len(trials) + 1 - done))
        take(Plan(run, trial, options, label).follow())
    return run.whole(Plan(run, run.problem, run.options).follow(), run.results)


def _with_share_of_budget(run: Run, share: float) -> RunOptions:
    """The user's options, with limits that end when this share of what is left has been spent."""
    limits = run.options.only(BUDGETS)
    for name, spent in _spent(run).items():
        if name in limits:
            allowed = share * (limits[name] - spent)
            limits[name] = spent + (max(allowed, 1e-9) if name == "max_seconds" else int(allowed))
    if limits.get("max_evaluations") == _spent(run)["max_evaluations"]:
        raise UsageError(
            f"max_evaluations={run.options.max_evaluations} is too few to share among all the "
            f"searches of {run.problem.name!r}. Allow more."
        )
    return run.options.replace(**limits)


def _spent(run: Run) -> dict[str, float]:
    return {
        "max_evaluations": sum(result.evaluations for result in run.results),
        "max_generations": sum(result.generations for result in run.results),
        "max_seconds": run.seconds_spent,
    }


class Plan:
    """The engine's `Stages`."""

    def __init__(self, run: Run, problem: Problem[Any], user: RunOptions, title: str = "") -> None:
        self._run, self._problem, self._user, self._title = run, problem, user, title
        self._first = len(run.results)
        self._has_asked = False
        """A plan that has read the user's options may use them in its own way."""
        self._reached: list[set[str]] = []
        """For each stage, the user's options that apply in it."""

    def follow(self) -> Result:
        problem = self._problem
        answer = problem.plan(self) if overrides(problem, "plan") else self.search(problem)
        if not isinstance(answer, Result):
            raise PluginError(f"{type(problem).__name__}.plan must return a stage's result.")
        self._refuse_ignored_options(answer)
        return answer

    def search(
        self, problem: Problem[Any], *, share: float = 1.0, label: str = "", **options: Any
    ) -> Result:
        if not 0 < share <= 1:
            raise PluginError(f"A stage's share must be above 0 and at most 1, not {share}.")
        run, user = self._run, self._user
        own_kind = type(problem) is type(run.problem)
        if problem is not self._problem:
            check_contract(problem)
            prepare(problem, run.seed)
        limits = self._share_of_limits(share, is_final=own_kind and share == 1)
        merged = self._merged(problem, options, own_kind)
        holds = {name: getattr(merged, name) is getattr(user, name) for name in (*SEARCH, "known")}
        holds |= {
            name: all(r in getattr(merged, name) for r in getattr(user, name)) for name in RULES
        }
        holds |= {
            "population": merged.population == user.population,
            "stop_at": "stop_at" in limits,
        }
        self._reached.append({name for name in holds if holds[name]})
        # Options that the plan has passed on unchanged must be used by this stage.
        required = RunOptions(
            toolbox=user.toolbox if holds["toolbox"] and holds["algorithm"] else None,
            initial=user.initial if holds["initial"] else None,
        )
        return run.search(problem, merged, limits, f"{self._title} {label}".strip(), required)

    @property
    def asked(self) -> dict[str, Any]:
        self._has_asked = True
        return self._user.only((*SEARCH, *LIMITS))

    @property
    def evaluations_left(self) -> float:
        return (self._user.max_evaluations or math.inf) - _spent(self._run)["max_evaluations"]

    def _refuse_ignored_options(self, answer: Result) -> None:
        """Each option must have reached a stage, and the constraints the answer's stage."""
        given = self._user.only(("known",) if self._has_asked else (*SEARCH, "known", "stop_at"))
        ignored = given.keys() - set().union(*self._reached)
        if self._problem is not self._run.problem:  # scores from elsewhere do not hold in a trial
            ignored -= {"known"}
        for result, reached in zip(self._run.results[self._first :], self._reached, strict=True):
            ignored |= {*RULES} - reached if result.population is answer.population else set()
        if ignored:
            raise UsageError(
                f"The plan of {self._run.problem.name!r} does not pass on {min(ignored)}=, so its "
                "answer would not heed that. Leave it out."
            )

    def _merged(self, problem: Problem[Any], planned: dict[str, Any], own_kind: bool) -> RunOptions:
        """A stage's options: the plan's, over the user's if the problem is of the run's class."""
        user = self._user
        inherited = user.only((*SEARCH, "asynchronous")) if own_kind else {}
        if problem is self._run.problem:  # a variant of it may score otherwise
            inherited |= user.only(("known",))
        merged = RunOptions(**inherited | planned | user.only(("on_error", "equality_tolerance")))
        for name in RULES if own_kind else ():
            rules = getattr(merged, name)
            if lacking := [rule for rule in getattr(user, name) if rule not in rules]:
                merged = merged.replace(**{name: (*lacking, *rules)})
        return merged

    def _share_of_limits(self, share: float, is_final: bool) -> dict[str, Any]:
        limits, spent = self._user.only(LIMITS), _spent(self._run)
        if not is_final:
            limits.pop("stop_at", None)
        if "max_evaluations" in limits:
            if self.evaluations_left < 1:
                raise UsageError(
                    f"max_evaluations={limits['max_evaluations']} ran out before the last stage "
                    f"of {self._run.problem.name!r}. Allow more."
                )
            limits["max_evaluations"] = max(int(share * self.evaluations_left), 1)
        if "max_generations" in limits:
            left = limits["max_generations"] - spent["max_generations"]
            limits["max_generations"] = max(int(share * left), 0)
        if "max_seconds" in limits:
            limits["max_seconds"] = share * (limits["max_seconds"] - spent["max_seconds"])
        return limits
