"""The problem `cluster` as a scikit-learn estimator. Slow to import: import it late."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import ClusterMixin

from evoframe.arrays import Ints
from evoframe.learn.estimators import Estimator
from evoframe_cluster.geometry import means
from evoframe_cluster.problem import Cluster


class GeneticClustering(ClusterMixin, Estimator):
    """Clustering by a genetic algorithm, which by default also chooses the number of clusters.

    It minimises the same sum of squares as `KMeans`. X is not scaled.

    Parameters
    ----------
    n_clusters : int or "auto"
        The number of clusters, or "auto" to choose it by the silhouette.
    max_clusters : int
        The most clusters that "auto" will try.
    metric : str
        The objective: "sse" for the within-cluster sum of squares, or one of the class metrics
        "absolute", "euclidean", "grouped-absolute" and "grouped-euclidean", which train a map.
    min_size : int, optional
        The fewest rows in a cluster. By default 1, or half the mean size under a class metric.
    bare : bool
        Use a plain genetic algorithm, without the k-means step and the operators on centres.
    neurons : bool
        Cluster the neurons of a self-organising map. A row takes the cluster of its nearest neuron.
    shape : (int, int), optional
        The map's rows and columns. By default they are chosen from the data.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    labels_, cluster_centers_, inertia_
        As in `KMeans`.
    n_clusters_ : int
        The number of clusters.
    silhouette_ : float
        The mean silhouette coefficient. NaN for one cluster.
    clear_groups_ : bool
        Whether the clusters are better separated than those of unstructured data. If not,
        `result_.notes` says why.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> round(GeneticClustering(3, random_state=1).fit(X).inertia_, 2)
    78.85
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
