"""Wrapping DEAP's selections, and building the individuals and fitnesses that they receive."""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

import deap.base
import deap.tools
import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.deap.bridged import Bridged
from evoframe.operators import Select

PROPORTIONAL = "selRoulette", "selStochasticUniversalSampling"
"""These need a single, positive fitness value."""
BY_DISTANCE = "selEpsilonLexicase", "selAutomaticEpsilonLexicase", "selNSGA3", "selSPEA2"
"""These measure distances, so they need the objective values and not ranks."""
MAX_VALUE = 1e100
"""Values are clipped to this, because DEAP squares their differences."""


def selection(operator: Callable[..., Any], **settings: Any) -> Select:
    """Wrap a DEAP selection, for use as `select` in a run's toolbox.

    Parameters
    ----------
    operator : callable
        One of DEAP's selections, or your own `operator(individuals, k)`, which returns a list.
    **settings
        The operator's keyword arguments. They may also be given to `Toolbox.register`.

    Returns
    -------
    callable
        An operator that chooses the parents from an evoframe population.

    Examples
    --------
    >>> from deap import tools
    >>> toolbox = {"select": ef.deap.selection(tools.selTournament, tournsize=3)}
    >>> ef.maximize(sum, ef.Bits(20), toolbox=toolbox, seed=1).fitness
    20.0
    """
    bridged = Bridged("selection", operator, settings)

    def select(
        ranked: Population,
        pairs: int,
        *others: Any,
        rng: Rng,
        encoding: Encoding | None = None,
        **extra: Any,
    ) -> Ints:
        if others:
            raise bridged.usage_error("chooses parents, so it fits only the slot 'select'")
        keywords = _keywords(bridged, extra, 1 if ranked.costs is None else ranked.costs.shape[1])
        rows: list[int] = []
        with bridged.seeded(rng):
            individuals = _individuals(ranked, bridged.deap_name, keywords.get("epsilon"))
            if encoding and (sizes := encoding.complexity(ranked.genomes)) is not None:
                for individual, size in zip(individuals, sizes.tolist(), strict=True):
                    del individual[size:]  # selDoubleTournament takes `len` for the size
            while len(rows) < 2 * pairs:
                rows += _choose(bridged, individuals, 2 * pairs - len(rows), keywords)
        return np.array(rows[: 2 * pairs]).reshape(pairs, 2).T.ravel()  # DEAP mates neighbours

    select.__qualname__ = f"selection({bridged.name})"
    return select


class _Fitness(deap.base.Fitness):  # type: ignore[misc]
    crowding_dist = 0.0

    def __deepcopy__(self, memo: Any) -> Any:
        return copy(self)  # DEAP's own keeps only the values


class _FitnessMax(_Fitness):
    weights = (1.0,)


class _RankedFitness(_Fitness):
    """Compares by rank in the population (front, then crowding), not lexicographically."""

    row: int

    def __lt__(self, other: "_RankedFitness") -> bool:
        return self.row > other.row

    def __le__(self, other: "_RankedFitness") -> bool:
        return self.row >= other.row


@cache
def _fitness_min_type(objectives: int) -> Any:
    base = _RankedFitness if objectives > 1 else _Fitness
    return type("Costs", (base,), {"weights": (-1.0,) * objectives})


class _Individual(list[Any]):
    def __init__(self, genes: list[Any], row: int, fitness: Any) -> None:
        super().__init__(genes)
        self.row = fitness.row = row
        self.fitness = fitness


def _keywords(bridged: Bridged, extra: dict[str, Any], objectives: int) -> dict[str, Any]:
    keywords = bridged.keywords(extra, 2)
    if bridged.deap_name == "selNSGA3" and np.shape(keywords["ref_points"])[1:] != (objectives,):
        raise bridged.usage_error(
            f"needs ref_points with a column for each of {objectives} objectives"
        )
    sorts = bridged.deap_name in ("selNSGA2", "selNSGA3")
    if sorts and objectives == 1 and keywords.get("nd", "log") == "log":
        return keywords | {"nd": "standard"}  # same fronts; "log" needs two objectives
    return keywords


def _choose(
    bridged: Bridged, individuals: list[_Individual], count: int, keywords: dict[str, Any]
) -> list[int]:
    """The rows of some selected individuals. Many selections return at most the population size."""
    count = min(count, len(individuals))
    if bridged.deap_name == "selTournamentDCD":  # it needs a multiple of four
        individuals = individuals * (1 if len(individuals) >= 4 else 4)
        count = len(individuals) // 4 * 4
    answer = bridged.operator(list(individuals), count, **keywords)
    chosen = list(answer) if isinstance(answer, list | tuple) else []
    if not chosen or not all(isinstance(each, _Individual) for each in chosen):
        raise bridged.usage_error("must return a list of some of the individuals that it is given")
    return [individual.row for individual in chosen]


def _individuals(ranked: Population, deap_name: str | None, epsilon: Any) -> list[_Individual]:
    several = ranked.costs is not None
    if deap_name in BY_DISTANCE or (several and deap_name not in PROPORTIONAL):
        costs = _costs(ranked, epsilon if deap_name else 0)
        fitnesses = [_fitness_min_type(costs.shape[1])(row) for row in costs.tolist()]
    else:
        fitnesses = [_FitnessMax((value,)) for value in _positive_values(ranked).tolist()]
    genomes = ranked.genomes.tolist()
    individuals = [_Individual(genomes[row], row, each) for row, each in enumerate(fitnesses)]
    if several and deap_name in (None, "selTournamentDCD"):
        for front in deap.tools.sortNondominated(individuals, len(individuals)):
            deap.tools.emo.assignCrowdingDist(front)
    return individuals


def _costs(population: Population, epsilon: float | None) -> Floats:
    """Finite costs, in which a smaller constraint violation dominates and failures come last."""
    given = population.cost[:, None] if population.costs is None else population.costs
    violation = np.where((given < np.inf).all(axis=1), population.violation, np.inf)
    costs: Floats = given.clip(-MAX_VALUE, MAX_VALUE)
    if (infeasible := violation > 0).any():
        feasible = np.zeros_like(costs[:1]) if infeasible.all() else costs[~infeasible]
        worst = feasible.max(axis=0)
        step = np.ptp(feasible, axis=0) + np.abs(worst) + (epsilon or 0) + 1
        ranks = np.unique(violation[infeasible], return_inverse=True)[1]
        # The gap is too wide for any lexicase epsilon, whether given or derived from the spread.
        costs[infeasible] = worst + step * (2 * len(costs) + ranks[:, None])
    return costs


def _positive_values(population: Population) -> Floats:
    """Values to maximise: the fitness if all are positive and feasible, and otherwise ranks."""
    if population.costs is not None:  # several objectives: use the ranking
        return np.arange(len(population), 0, -1, dtype=np.float64)
    scores: Floats = -population.cost
    if not population.violation.any() and ((scores > 0) & (scores < MAX_VALUE)).all():
        return scores
    keys = np.column_stack((population.violation, population.cost))
    ranks: Ints = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return np.asarray(ranks.max() + 1 - ranks, np.float64)
