"""Passing the user's search options on to the stages of a plan."""

from dataclasses import dataclass, field
from typing import Any

from evoframe.core.errors import UsageError
from evoframe.engine.options import SEARCH, RunOptions


@dataclass
class Handover:
    user: RunOptions
    plan_has_asked: bool = False
    """A plan that has read the user's options may use them in its own way."""
    _reached: list[set[str]] = field(default_factory=list)
    """For each stage, the user's options that hold in it."""

    def to_stage(self, planned: dict[str, Any], own_kind: bool, has_target: bool) -> RunOptions:
        """A stage's options: the plan's, over the user's if it searches the run's own kind."""
        user = self.user
        inherited = user.only(SEARCH) if own_kind else {}
        merged = RunOptions(**inherited | planned, on_error=user.on_error)
        lacking = [rule for rule in user.constraints if rule not in merged.constraints]
        if lacking and own_kind:
            merged = merged.replace(constraints=(*lacking, *merged.constraints))
        holds = {name: getattr(merged, name) is getattr(user, name) for name in SEARCH}
        holds["population"] = merged.population == user.population
        holds["constraints"] = own_kind or not lacking
        holds["stop_at"] = has_target
        self._reached.append({name for name in holds if holds[name]})
        return merged

    def owed(self) -> RunOptions:
        """The user's toolbox and starts, if the plan has left them to the latest stage."""
        reached = self._reached[-1]
        return RunOptions(
            toolbox=self.user.toolbox if {"toolbox", "algorithm"} <= reached else None,
            initial=self.user.initial if "initial" in reached else None,
        )

    def refuse_ignored(self, problem: str, answering: list[int]) -> None:
        """Each option must have reached a stage, and the constraints those that gave the answer."""
        given = self.user.only((*SEARCH, "stop_at")).keys()
        ignored = set() if self.plan_has_asked else given - set().union(*self._reached)
        if any("constraints" not in self._reached[stage] for stage in answering):
            ignored.add("constraints")
        if ignored:
            raise UsageError(
                f"The plan of {problem!r} does not pass on {min(ignored)}=, so its answer would "
                "not heed that. Leave it out."
            )
