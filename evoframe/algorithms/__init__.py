"""The search algorithms, which propose the candidates that the engine evaluates."""

from evoframe.algorithms.anneal import Annealing
from evoframe.algorithms.base import Algorithm, InBatches, Search, State, SteadyState
from evoframe.algorithms.bayes import Bayes
from evoframe.algorithms.cma import CMA
from evoframe.algorithms.de import DE
from evoframe.algorithms.ega import EGA
from evoframe.algorithms.ep import EP
from evoframe.algorithms.nsga2 import NSGA2
from evoframe.algorithms.p3 import P3
from evoframe.algorithms.portfolio import Portfolio
from evoframe.algorithms.sga import SGA
from evoframe.algorithms.sms import SMS
from evoframe.algorithms.sqp import SQP
from evoframe.algorithms.trust import TrustRegion

__all__ = [
    "CMA",
    "DE",
    "EGA",
    "EP",
    "NSGA2",
    "P3",
    "SGA",
    "SMS",
    "SQP",
    "Algorithm",
    "Annealing",
    "Bayes",
    "InBatches",
    "Portfolio",
    "Search",
    "State",
    "SteadyState",
    "TrustRegion",
]
