"""Evolved kernel machines: the problems `rbf` and `svm`."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_kernel.rbf.network import RBFNetwork
from evoframe_kernel.rbf.problem import RadialBasis
from evoframe_kernel.svm.machine import Machine
from evoframe_kernel.svm.problem import SupportVectors

if TYPE_CHECKING:
    from evoframe_kernel.estimators import GeneticRBFClassifier, GeneticRBFRegressor, GeneticSVC

__all__ = [
    "GeneticRBFClassifier",
    "GeneticRBFRegressor",
    "GeneticSVC",
    "Machine",
    "RBFNetwork",
    "RadialBasis",
    "SupportVectors",
]
__getattr__ = lazy_exports(
    "evoframe_kernel.estimators", ["GeneticRBFClassifier", "GeneticRBFRegressor", "GeneticSVC"]
)
