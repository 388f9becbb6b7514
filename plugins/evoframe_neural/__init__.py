"""Neural networks whose weights are evolved: the problems `weights` and `forecast`."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_neural.backprop import Backprop
from evoframe_neural.forecast import Forecast, ForecastModel
from evoframe_neural.network import Network
from evoframe_neural.perceptron import Perceptron
from evoframe_neural.weights import Weights

if TYPE_CHECKING:
    from evoframe_neural.estimators import GeneticMLPClassifier, GeneticMLPRegressor

__all__ = [
    "Backprop",
    "Forecast",
    "ForecastModel",
    "GeneticMLPClassifier",
    "GeneticMLPRegressor",
    "Network",
    "Perceptron",
    "Weights",
]
__getattr__ = lazy_exports(
    "evoframe_neural.estimators", ["GeneticMLPClassifier", "GeneticMLPRegressor"]
)
