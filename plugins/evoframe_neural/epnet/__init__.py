"""The problem `epnet`: Yao and Liu's method of evolving a network's architecture."""

from evoframe_neural.epnet.algorithm import EPNet
from evoframe_neural.epnet.genome import Architectures
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.epnet.predictor import EvolvedNetwork
from evoframe_neural.epnet.problem import Architecture

__all__ = ["Architecture", "Architectures", "EPNet", "EvolvedNetwork", "Graph"]
