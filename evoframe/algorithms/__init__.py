"""What proposes candidates."""

from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.ega import EGA
from evoframe.algorithms.ep import EP
from evoframe.algorithms.sga import SGA

__all__ = ["EGA", "EP", "SGA", "Algorithm", "Search", "State"]
