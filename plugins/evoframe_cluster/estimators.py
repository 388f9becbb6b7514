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

    Parameters
    ----------
    n_clusters
        How many groups to make, or "auto" to choose by silhouette.
    max_clusters
        The most groups that auto tries.
    metric
        What scores a grouping: its sum of squares, or a class metric on a map. One of "sse",
        "absolute", "euclidean", "grouped-absolute", "grouped-euclidean".
    min_size
        The fewest rows in a group. By default, 1, or half an even share for a class metric.
    bare
        Evolve the genes alone, with no centres or k-means step.
    neurons
        Group a map's neurons; each row follows its neuron.
    shape
        The map's rows and columns, as in (10, 15). By default it is chosen from the data.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    labels_, n_clusters_, cluster_centers_, inertia_, silhouette_
        The grouping, and how good it is.
    clear_groups_ : bool
        If false, `result_.notes` says why the groups are doubtful.
    result_ : Result
        The run.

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
