"""Neural networks whose weights are evolved: the problem `weights`, and its estimators."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_neural.backprop import Backprop
from evoframe_neural.network import Network
from evoframe_neural.perceptron import Perceptron
from evoframe_neural.weights import Weights

if TYPE_CHECKING:
    from evoframe_neural.estimators import GeneticMLPClassifier, GeneticMLPRegressor

__all__ = [
    "Backprop",
    "GeneticMLPClassifier",
    "GeneticMLPRegressor",
    "Network",
    "Perceptron",
    "Weights",
]
__getattr__ = lazy_exports(
    "evoframe_neural.estimators", ["GeneticMLPClassifier", "GeneticMLPRegressor"]
)
