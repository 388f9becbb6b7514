"""Use DEAP's operators in evoframe's toolbox, and evoframe's in a plain DEAP program."""

from evoframe.deap.ours import cxAnnular, selDeterministic
from evoframe.deap.selecting import selection
from evoframe.deap.variation import crossover, mutation

__all__ = ["crossover", "cxAnnular", "mutation", "selDeterministic", "selection"]
