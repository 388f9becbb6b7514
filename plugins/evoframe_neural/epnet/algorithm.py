"""EPNet's loop (Yao and Liu, 1997)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.operators import Operators
from evoframe_neural.epnet.genome import Architectures

MUTATIONS = (
    "train",
    "evolve_weights",
    "delete_nodes",
    "delete_connections",
    "add_connections",
    "split_node",
)
"""The toolbox slots, in the order in which they are tried. The last two are tried together."""
TRAIN, EVOLVE, *DELETIONS = MUTATIONS[:4]
ADDITIONS = MUTATIONS[4:]
SUCCESS, FAILURE, STUCK = 1.0, 0.0, -1.0
"""A network's mark: whether its last training improved it. STUCK means the GA failed too."""


@dataclass(frozen=True)
class EPNetState(ef.State):
    """Each network's mark is stored as its only trait."""

    hidden_nodes: int
    connections: int
    """This and `hidden_nodes` describe the best network in the population."""
    tried: dict[str, int]
    accepted: dict[str, int]

    def log(self) -> dict[str, float]:
        counts = {"tried": self.tried, "accepted": self.accepted}
        return {"hidden_nodes": self.hidden_nodes, "connections": self.connections} | {
            f"{name}_{what}": count[name] for name in MUTATIONS for what, count in counts.items()
        }


@dataclass(frozen=True)
class Replacement:
    """A child, the index of the network that it replaces, and the accepted mutation, if any."""

    child: ef.Population
    index: int
    mutation: str | None


def by_rank(ranked: ef.Population, pairs: int, *, rng: Rng) -> Ints:
    """Linear rank selection: the best of M networks is M times as likely as the worst."""
    weights = np.arange(len(ranked), 0, -1)
    return rng.choice(len(ranked), 2 * pairs, p=weights / weights.sum())


class EPNet(ef.Algorithm[EPNetState]):
    """For the problem epnet: train a network; if that fails, prune it; if that fails, grow it.

    Yao and Liu's method (1997). docs/epnet.md lists its steps.

    Parameters
    ----------
    first_epochs : int, default 400
        The epochs of training for each initial network.
    epochs : int, default 200
        The epochs of each later training.
    ga_trials : int, default 60
        The sets of weights that the genetic algorithm tries when training has failed.
    significant : float, default 0.01
        The fraction by which the fitness must fall for a training to count as a success.

    Examples
    --------
    >>> options = {"algorithm": EPNet(epochs=100), "max_evaluations": 60, "seed": 1}
    >>> ef.run("epnet", data="sklearn:iris", **options).metrics["test_accuracy"] > 0.85
    True
    """

    name = "epnet"

    first_epochs: PositiveInt = Field(400, description="K0: the epochs for each initial network")
    epochs: PositiveInt = Field(200, description="K1: the epochs of each later training")
    ga_trials: PositiveInt = Field(60, description="The sets of weights that one GA run tries")
    significant: float = Field(
        0.01, ge=0, lt=1, description="The fraction by which the error must fall for a success"
    )

    def start(self, search: ef.Search) -> ef.Rounds[EPNetState]:
        if not isinstance(search.encoding, Architectures):
            raise ef.UsageError("The algorithm epnet suits the problem epnet, and no other.")
        untrained = yield search.first_genomes()
        trained = yield ef.Improve(untrained.genomes, TRAIN, {"epochs": self.first_epochs})
        zeros = dict.fromkeys(MUTATIONS, 0)
        return _state(self._marked(trained, untrained), search, zeros, zeros)

    def step(self, state: EPNetState, search: ef.Search) -> ef.Rounds[EPNetState]:
        population, tried = state.population, dict(state.tried)
        parent = int(search.toolbox.select(population, 1, rng=search.rng)[0])
        replacement = yield from self._mutate(population, parent, search, tried)
        accepted = {name: n + (name == replacement.mutation) for name, n in state.accepted.items()}
        indices = np.arange(len(population))
        marks = np.where(indices[:, None] == parent, STUCK, np.asarray(population.traits))
        others = population.carrying(marks)[indices != replacement.index]
        return _state(replacement.child + others, search, tried, accepted)

    def operators(self) -> Operators:
        return {"select": by_rank}

    def default_size(self, encoding: ef.Encoding) -> int:
        return 20

    def patience(self, search: ef.Search) -> int:
        return 15 * search.size

    def _mutate(
        self, population: ef.Population, index: int, search: ef.Search, tried: dict[str, int]
    ) -> ef.Rounds[Replacement]:
        parent, worst = population[index : index + 1], len(population) - 1

        # 1. A network marked as a success trains further
        if _mark(parent) == SUCCESS:
            tried[TRAIN] += 1
            child = self._marked((yield self._training(parent.genomes)), parent)
            return Replacement(child, index, TRAIN if _mark(child) == SUCCESS else None)

        # 2. Where backpropagation has failed, the GA searches the weights
        if _mark(parent) == FAILURE:
            tried[EVOLVE] += 1
            evolved = yield ef.Improve(parent.genomes, EVOLVE, {"trials": self.ga_trials})
            if _mark(child := self._marked(evolved, parent)) == SUCCESS:
                return Replacement(child, index, EVOLVE)

        # 3. Delete nodes, or else 4. delete connections
        for name in DELETIONS:
            if (mutant := _mutant(name, parent, search)) is not None:
                tried[name] += 1
                child = yield self._training(mutant)
                if child.key() < population.key(worst):
                    return Replacement(_marked_success(child), worst, name)

        # 5. Add connections or split a node, whichever is better
        grown = {name: _mutant(name, parent, search) for name in ADDITIONS}
        mutants = {name: mutant for name, mutant in grown.items() if mutant is not None}
        if not mutants:
            return Replacement(parent.carrying(np.array([[STUCK]])), index, None)
        tried.update({name: tried[name] + 1 for name in mutants})
        children = yield self._training(np.concatenate(list(mutants.values())))
        return Replacement(
            _marked_success(children.best()), worst, list(mutants)[children.order()[0]]
        )

    def _training(self, genomes: Genomes) -> ef.Improve:
        return ef.Improve(genomes, TRAIN, {"epochs": self.epochs})

    def _marked(self, after: ef.Population, before: ef.Population) -> ef.Population:
        fell = after.cost < (1 - self.significant) * before.cost
        marks: Floats = np.where(fell, SUCCESS, FAILURE)
        return after.carrying(marks[:, None])


def _mark(network: ef.Population) -> float:
    assert network.traits is not None
    return float(network.traits.item())


def _marked_success(child: ef.Population) -> ef.Population:
    """A new architecture is only partly trained, so it starts as a success."""
    return child.carrying(np.array([[SUCCESS]]))


def _mutant(slot: str, parent: ef.Population, search: ef.Search) -> Genomes | None:
    """The parent after this slot's mutation. None if the slot is empty, or nothing changed."""
    if (mutation := getattr(search.toolbox, slot, None)) is None:
        return None
    mutant = mutation(parent.genomes, encoding=search.encoding, rng=search.rng)
    mutant = search.encoding.check(mutant, f"The toolbox's {slot!r}")
    return None if np.array_equal(mutant, parent.genomes) else mutant


def _state(
    population: ef.Population, search: ef.Search, tried: dict[str, int], accepted: dict[str, int]
) -> EPNetState:
    assert isinstance(search.encoding, Architectures)
    ranked = population.ranked()
    best = search.encoding.graph(ranked.genomes[0])
    return EPNetState(ranked, best.hidden, best.connections, tried, accepted)
