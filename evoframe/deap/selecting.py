"""DEAP's selections, and the fitness that they see."""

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
"""These need one positive value."""
BY_DISTANCE = "selEpsilonLexicase", "selAutomaticEpsilonLexicase", "selNSGA3", "selSPEA2"
"""To these, ranks would not do for values."""
LARGEST = 1e100
"""DEAP squares the differences of values."""


def selection(operator: Callable[..., Any], **settings: Any) -> Select:
    """Wrap a DEAP selection for the slot `select`.

    Parameters
    ----------
    operator : function
        DEAP's, or your own of the same form.
    **settings
        Its keywords. They may also be given to `Toolbox.register`.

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
        **more: Any,
    ) -> Ints:
        if others:
            raise bridged.refusal("chooses parents, so it fits only the slot 'select'")
        keywords = _keywords(bridged, more, 1 if ranked.costs is None else ranked.costs.shape[1])
        rows: list[int] = []
        with bridged.running(rng):
            individuals = _individuals(ranked, bridged.stock, keywords.get("epsilon"))
            if encoding and (sizes := encoding.complexity(ranked.genomes)) is not None:
                for individual, size in zip(individuals, sizes.tolist(), strict=True):
                    del individual[size:]  # selDoubleTournament goes by the length
            while len(rows) < 2 * pairs:
                rows += _choose(bridged, individuals, 2 * pairs - len(rows), keywords)
        return np.array(rows[: 2 * pairs]).reshape(pairs, 2).T.ravel()  # DEAP mates neighbours

    select.__qualname__ = f"selection({bridged.name})"
    return select


class _Fitness(deap.base.Fitness):  # type: ignore[misc]
    crowding_dist = 0.0

    def __deepcopy__(self, memo: Any) -> Any:
        return copy(self)  # DEAP's own keeps only the values


class _Merit(_Fitness):
    weights = (1.0,)


class _Costs(_Fitness):
    """Compares by fronts and crowding, where DEAP's own would let the first objective decide."""

    row: int

    def __lt__(self, other: "_Costs") -> bool:
        return self.row > other.row

    def __le__(self, other: "_Costs") -> bool:
        return self.row >= other.row


@cache
def _costs_type(objectives: int) -> Any:
    base = _Costs if objectives > 1 else _Fitness
    return type("Costs", (base,), {"weights": (-1.0,) * objectives})


class _Individual(list[Any]):
    def __init__(self, genes: list[Any], row: int, fitness: Any) -> None:
        super().__init__(genes)
        self.row = fitness.row = row
        self.fitness = fitness


def _keywords(bridged: Bridged, more: dict[str, Any], objectives: int) -> dict[str, Any]:
    keywords = bridged.keywords(more, 2)
    if bridged.stock == "selNSGA3" and np.shape(keywords["ref_points"])[1:] != (objectives,):
        raise bridged.refusal(f"needs ref_points with a column for each of {objectives} objectives")
    sorts = bridged.stock in ("selNSGA2", "selNSGA3")
    if sorts and objectives == 1 and keywords.get("nd", "log") == "log":
        return keywords | {"nd": "standard"}  # the same fronts; the other sort needs two values
    return keywords


def _choose(
    bridged: Bridged, individuals: list[_Individual], count: int, keywords: dict[str, Any]
) -> list[int]:
    """Some rows. Many selections cannot give more than there are."""
    count = min(count, len(individuals))
    if bridged.stock == "selTournamentDCD":  # it takes them in fours
        individuals = individuals * (1 if len(individuals) >= 4 else 4)
        count = len(individuals) // 4 * 4
    answer = bridged.operator(list(individuals), count, **keywords)
    chosen = list(answer) if isinstance(answer, list | tuple) else []
    if not chosen or not all(isinstance(each, _Individual) for each in chosen):
        raise bridged.refusal("must return a list of some of the individuals that it is given")
    return [individual.row for individual in chosen]


def _individuals(ranked: Population, stock: str | None, epsilon: Any) -> list[_Individual]:
    several = ranked.costs is not None
    if stock in BY_DISTANCE or (several and stock not in PROPORTIONAL):
        costs = _costs(ranked, epsilon if stock else 0)
        fitnesses = [_costs_type(costs.shape[1])(row) for row in costs.tolist()]
    else:
        fitnesses = [_Merit((merit,)) for merit in _merits(ranked).tolist()]
    genomes = ranked.genomes.tolist()
    individuals = [_Individual(genomes[row], row, each) for row, each in enumerate(fitnesses)]
    if several and stock in (None, "selTournamentDCD"):
        for front in deap.tools.sortNondominated(individuals, len(individuals)):
            deap.tools.emo.assignCrowdingDist(front)
    return individuals


def _costs(population: Population, epsilon: float | None) -> Floats:
    """Finite costs, in which less violation dominates more, and a failure comes last."""
    given = population.cost[:, None] if population.costs is None else population.costs
    violation = np.where((given < np.inf).all(axis=1), population.violation, np.inf)
    costs: Floats = given.clip(-LARGEST, LARGEST)
    if (behind := violation > 0).any():
        feasible = np.zeros_like(costs[:1]) if behind.all() else costs[~behind]
        worst = feasible.max(axis=0)
        step = np.ptp(feasible, axis=0) + np.abs(worst) + (epsilon or 0) + 1
        places = np.unique(violation[behind], return_inverse=True)[1]
        # So far behind that no tolerance, given or taken from the spread, bridges the gap.
        costs[behind] = worst + step * (2 * len(costs) + places[:, None])
    return costs


def _merits(population: Population) -> Floats:
    """The scores, if all are positive and feasible. Else ranks, which suit every selection."""
    if population.costs is not None:  # several objectives: only the order tells
        return np.arange(len(population), 0, -1, dtype=np.float64)
    scores: Floats = -population.cost
    if not population.violation.any() and ((scores > 0) & (scores < LARGEST)).all():
        return scores
    keys = np.column_stack((population.violation, population.cost))
    places: Ints = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return np.asarray(places.max() + 1 - places, np.float64)
