"""The problem `cluster` as a scikit-learn estimator. Slow to import: import it late."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import ClusterMixin

from evoframe.arrays import Ints
from evoframe.learn.estimators import Estimator
from evoframe_cluster.geometry import means
from evoframe_cluster.problem import Cluster


class GeneticClustering(ClusterMixin, Estimator):
    """Genetic clustering, which by default finds the number of groups too. X is used as given.

    `n_clusters` and `max_clusters` are the options `groups` and `max_groups` of the problem
    `cluster`; the other parameters are its own and its run's. Fitting leaves `labels_`,
    `n_clusters_`, `cluster_centers_`, `inertia_`, `silhouette_` and `clear_groups_`. When that is
    false, `result_.notes` says why.
    """

    problem_type = Cluster
    isolates_outliers = True
    option_names: ClassVar = {"n_clusters": "groups", "max_clusters": "max_groups"}

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        max_clusters: int = 20,
        metric: str = "sse",
        min_size: int | None = None,
        bare: bool = False,
        neurons: bool = False,
        shape: tuple[int, int] | None = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.metric = metric
        self.min_size = min_size
        self.bare = bare
        self.neurons = neurons
        self.shape = shape
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self.validate(X)
        result = self.search(X).result_
        self.labels_ = self.predictor_.predict(X) if self.neurons else result.best
        self.n_clusters_, self.inertia_ = result.metrics["groups"], result.metrics["sse"]
        self.silhouette_ = result.metrics["silhouette"] if self.n_clusters_ > 1 else np.nan
        self.clear_groups_ = result.metrics["clear_groups"]
        self.cluster_centers_ = means(X, self.labels_, self.n_clusters_)
        return self

    def predict(self, X: Any) -> Ints:
        X = self.inputs(X)
        labels: Ints = self.predictor_.predict(X)
        return labels

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of squares about the centres, as for `KMeans`."""
        X = self.inputs(X)
        return -float(np.square(X - self.cluster_centers_[self.predictor_.predict(X)]).sum())
