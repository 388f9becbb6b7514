"""Operators on whole populations, for the slots of a DEAP toolbox."""

from evoframe.core.encoding import Operators
from evoframe.operators.adaptation import inherit_rates
from evoframe.operators.climbing import climb_by, hill_climb
from evoframe.operators.copies import is_new
from evoframe.operators.crossover import (
    Crossovers,
    annular,
    annular_or_uniform,
    coin_toss,
    one_point,
    ring_order,
    ring_positions,
    simulated_binary,
)
from evoframe.operators.hypervolume import by_hypervolume
from evoframe.operators.mutation import mutate_genes
from evoframe.operators.pareto import by_fronts, tournament
from evoframe.operators.selection import deterministic, proportional, uniform
from evoframe.operators.slots import (
    Adapt,
    Climb,
    LocalSearch,
    Mate,
    Mutate,
    Select,
    Survive,
    Toolbox,
)
from evoframe.operators.survival import replace_worst, total_elitism

__all__ = [
    "Adapt",
    "Climb",
    "Crossovers",
    "LocalSearch",
    "Mate",
    "Mutate",
    "Operators",
    "Select",
    "Survive",
    "Toolbox",
    "annular",
    "annular_or_uniform",
    "by_fronts",
    "by_hypervolume",
    "climb_by",
    "coin_toss",
    "deterministic",
    "hill_climb",
    "inherit_rates",
    "is_new",
    "mutate_genes",
    "one_point",
    "proportional",
    "replace_worst",
    "ring_order",
    "ring_positions",
    "simulated_binary",
    "total_elitism",
    "tournament",
    "uniform",
]
