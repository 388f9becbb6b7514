"""What the rules that train one candidate, an epoch a generation, have in common."""

from dataclasses import dataclass
from typing import TypeVar

import evoframe as ef


@dataclass(frozen=True)
class Training(ef.State):
    """Its population is the one candidate that is being trained."""

    epoch: int
    epochs: int
    """The schedule's length, which is fixed at the start."""

    @property
    def span(self) -> tuple[float, float]:
        """The shares of the schedule at which the next epoch begins and ends."""
        return self.epoch / self.epochs, (self.epoch + 1) / self.epochs


class Trainer(ef.Algorithm[Training]):
    keeps_survivors = False

    def default_size(self, encoding: ef.Encoding) -> int:
        return 1

    def patience(self, search: ef.Search) -> None:
        return None

    def finished(self, state: Training, search: ef.Search) -> bool:
        return state.epoch >= state.epochs


def affordable(epochs: int, search: ef.Search) -> int:
    """A schedule that ends within the budget, of which the start takes one evaluation."""
    return epochs if search.budget is None else max(min(epochs, search.budget - 1), 1)


P = TypeVar("P")


def served(search: ef.Search, kind: type[P], algorithm: str, problem: str) -> P:
    if not isinstance(search.problem, kind):
        raise ef.UsageError(f"{algorithm} trains the problem {problem}, and no other.")
    return search.problem
