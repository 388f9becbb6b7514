"""Evolved neural networks: the problems `weights`, `forecast` and `epnet`."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_neural.backprop import Backprop
from evoframe_neural.epnet import Architecture, EPNet, EvolvedNetwork, Graph
from evoframe_neural.forecast import Forecast, ForecastModel
from evoframe_neural.genome import NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.perceptron import Perceptron
from evoframe_neural.weights import Weights

if TYPE_CHECKING:
    from evoframe_neural.estimators import (
        EPNetClassifier,
        EPNetRegressor,
        GeneticMLPClassifier,
        GeneticMLPRegressor,
    )

__all__ = [
    "Architecture",
    "Backprop",
    "EPNet",
    "EPNetClassifier",
    "EPNetRegressor",
    "EvolvedNetwork",
    "Forecast",
    "ForecastModel",
    "GeneticMLPClassifier",
    "GeneticMLPRegressor",
    "Graph",
    "Network",
    "NetworkWeights",
    "Perceptron",
    "Weights",
]
__getattr__ = lazy_exports(
    "evoframe_neural.estimators",
    ["EPNetClassifier", "EPNetRegressor", "GeneticMLPClassifier", "GeneticMLPRegressor"],
)
