"""What the training rules share. Each trains one candidate, with one epoch per generation."""

from dataclasses import dataclass
from typing import Any, TypeVar

import evoframe as ef

P = TypeVar("P")
MIN_EVALUATIONS, MAX_EVALUATIONS = 40, 600


@dataclass(frozen=True)
class Training(ef.State):
    """The state of a training rule. Its population is the one candidate that is being trained."""

    epoch: int
    epochs: int
    """The schedule's length, which is fixed at the start."""

    @property
    def span(self) -> tuple[float, float]:
        """The fractions of the schedule at which the next epoch begins and ends."""
        return self.epoch / self.epochs, (self.epoch + 1) / self.epochs

    def log(self) -> dict[str, float]:
        return {"epochs_left": self.epochs - self.epoch}


class Trainer(ef.Algorithm[Training]):
    keeps_survivors = False

    def default_size(self, encoding: ef.Encoding) -> int:
        return 1

    def patience(self, search: ef.Search) -> None:
        return None

    def finished(self, state: Training, search: ef.Search) -> bool:
        return state.epoch >= state.epochs


def epochs_within_limits(epochs: int, search: ef.Search) -> int:
    """The epochs, cut to fit the run's budget. The starting point takes one evaluation."""
    limits = epochs, search.budget and search.budget - 1, search.generations
    return max(min(limit for limit in limits if limit is not None), 1)


def required_problem(search: ef.Search, kind: type[P], algorithm: str, problem: str) -> P:
    if not isinstance(search.problem, kind):
        raise ef.UsageError(f"{algorithm} trains the problem {problem}, and no other.")
    return search.problem


def evolution_limits(affordable: float) -> dict[str, Any]:
    """Default run options for evolution with a costly local search on every candidate."""
    evaluations = int(min(max(affordable, MIN_EVALUATIONS), MAX_EVALUATIONS))
    return {"population": 10, "patience": 20, "max_evaluations": evaluations}


def unfinished_note(result: ef.Result) -> list[str]:
    """A note, if the run stopped before the training schedule ended."""
    left = result.history.get("epochs_left", [0])[-1]
    if not left > 0 or result.stop_reason == "stop_at":
        return []
    return [
        f"Training stopped with {left:,.0f} of its epochs to go, so the fit is still coarse. "
        "Resume it with a larger limit, or ask for fewer epochs."
    ]
