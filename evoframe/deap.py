"""Two bridges: DEAP's operators in evoframe's toolbox, and evoframe's in a plain DEAP program."""

import inspect
import math
import random
import threading
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, TypeVar

import deap.base
import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.encodings import Encoding
from evoframe.errors import UsageError, name_of
from evoframe.operators import Mate, Mutate, Select
from evoframe.population import Population

__all__ = ["crossover", "cxAnnular", "mutation", "selDeterministic", "selection"]

Genes = TypeVar("Genes", bound=MutableSequence[Any])
T = TypeVar("T")

_global_generators = threading.RLock()


# DEAP's operators in evoframe


def crossover(operator: Callable[..., Any], **settings: Any) -> Mate:
    """A DEAP crossover for the slot `mate`. Keywords go to it, from here or from `register`."""

    def mate(
        mothers: Genomes,
        fathers: Genomes,
        rates: Floats,
        *,
        encoding: Encoding,
        rng: Rng,
        **more: Any,
    ) -> Genomes:
        # Lists, because DEAP's swaps of slices lose genes on arrays.
        daughters, sons = mothers.tolist(), fathers.tolist()
        crossing = (rng.random(len(rates)) < rates) & (encoding.length > 1)  # one gene has no cut
        with _seeded(rng):
            for pair in np.flatnonzero(crossing):
                daughters[pair], sons[pair] = operator(
                    daughters[pair], sons[pair], **settings | more
                )
        return encoding.repair(np.array(daughters + sons))

    mate.__qualname__ = f"crossover({name_of(operator)})"
    return mate


def mutation(operator: Callable[..., Any], **settings: Any) -> Mutate:
    """A DEAP mutation for the slot `mutate`. Without an `indpb` it gets the self-adapted rate."""
    indpb = inspect.signature(operator).parameters.get("indpb")
    takes_rate = indpb is not None and indpb.default is indpb.empty

    def mutate(
        genomes: Genomes, rates: Floats, *, encoding: Encoding, rng: Rng, **more: Any
    ) -> Genomes:
        with _seeded(rng):
            mutants = [
                operator(genes, **({"indpb": rate} if takes_rate else {}) | settings | more)[0]
                for genes, rate in zip(genomes.tolist(), rates.tolist(), strict=True)
            ]
        return encoding.repair(np.array(mutants))

    mutate.__qualname__ = f"mutation({name_of(operator)})"
    return mutate


def selection(operator: Callable[..., Any], **settings: Any) -> Select:
    """A DEAP selection for the slot `select`. It sees a positive fitness to be maximised."""

    def select(ranked: Population, pairs: int, *, rng: Rng, **more: Any) -> Ints:
        merits = _merits(ranked).tolist()
        individuals = [_Individual(ranked.genomes[r].tolist(), r, m) for r, m in enumerate(merits)]
        rows: list[int] = []
        with _seeded(rng):
            while len(rows) < 2 * pairs:  # selBest and the like give no more than there are
                chosen = operator(individuals, 2 * pairs - len(rows), **settings | more)
                if not chosen:
                    raise UsageError(f"The selection {name_of(operator)} chose no one.")
                rows += [individual.row for individual in chosen]
        return np.array(rows[: 2 * pairs]).reshape(pairs, 2).T.ravel()  # DEAP mates neighbours

    select.__qualname__ = f"selection({name_of(operator)})"
    return select


class _Merit(deap.base.Fitness):  # type: ignore[misc]
    weights = (1.0,)
    crowding_dist = 0.0  # for selTournamentDCD: the rank has crowding in it already


class _Individual(list[Any]):
    def __init__(self, genes: list[Any], row: int, merit: float) -> None:
        super().__init__(genes)
        self.row, self.fitness = row, _Merit((merit,))


def _merits(population: Population) -> Floats:
    """The scores, if all are positive and feasible. Else ranks, which suit every selection."""
    if population.costs is not None:  # several objectives: only the order tells
        return np.arange(len(population), 0, -1, dtype=np.float64)
    scores: Floats = -population.cost
    if not population.violation.any() and ((scores > 0) & np.isfinite(scores)).all():
        return scores
    keys = np.column_stack((population.violation, population.cost))
    places: Ints = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return np.asarray(places.max() + 1 - places, np.float64)


@contextmanager
def _seeded(rng: Rng) -> Iterator[None]:
    """DEAP draws from the global generators: seed them from ours, and put them back after."""
    with _global_generators:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(int(rng.integers(2**63)))
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


# evoframe's operators in DEAP


def cxAnnular(
    ind1: Genes, ind2: Genes, half: bool = False, rng: Any = random
) -> tuple[Genes, Genes]:
    """Swap an arc of the ring in place: any up to half of it, or just `half`.

    Like DEAP's own, it draws from the module `random`, unless `rng` is a `random.Random`.
    """
    size = min(len(ind1), len(ind2))
    if size:
        longest = max(size // 2, 1)
        start = rng.randrange(size)
        for place in range(start, start + (longest if half else rng.randint(1, longest))):
            i = place % size
            ind1[i], ind2[i] = copy(ind2[i]), copy(ind1[i])  # a gene may be a view of an array
    return ind1, ind2


def selDeterministic(individuals: Sequence[T], k: int, fit_attr: str = "fitness") -> list[T]:
    """`k` individuals as neighbouring mates: best and worst, second best and second worst, …

    It favours no one, so use it with an elitist survival such as `selBest`. NaN ranks last.
    """

    def merit(individual: T) -> tuple[float, ...]:
        values: tuple[float, ...] = getattr(individual, fit_attr).wvalues
        return () if any(map(math.isnan, values)) else values

    ranked = sorted(individuals, key=merit, reverse=True)
    places = (i // 2 % len(ranked) for i in range(k))
    return [ranked[~place if i % 2 else place] for i, place in enumerate(places)]
