"""Genetic clustering: the problem `cluster`, and its estimator."""

from typing import TYPE_CHECKING

from evoframe.learn import lazy_exports
from evoframe_cluster.genome import Grouping
from evoframe_cluster.model import Groups
from evoframe_cluster.problem import Cluster

if TYPE_CHECKING:
    from evoframe_cluster.estimators import GeneticClustering

__all__ = ["Cluster", "GeneticClustering", "Grouping", "Groups"]
__getattr__ = lazy_exports("evoframe_cluster.estimators", ["GeneticClustering"])
