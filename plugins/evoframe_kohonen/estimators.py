"""The problems `som` and `lvq` as scikit-learn estimators. Slow to import: import it late."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evoframe.arrays import Array, Floats, Ints
from evoframe.learn import Samples
from evoframe.learn.estimators import Estimator, ProbabilisticClassifier
from evoframe_kohonen.lvq.codebook import Codebook
from evoframe_kohonen.lvq.problem import VectorQuantisation
from evoframe_kohonen.som.map import Map
from evoframe_kohonen.som.problem import SelfOrganisingMap


class MapEstimator(Estimator):
    """What the maps share. X is used as given, and may have gaps (NaN)."""

    problem_type = SelfOrganisingMap
    predictor_: Map

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        epochs: int | None = None,
        topology: str = "rectangular",
        toroidal: bool = False,
        init: str = "pca",
        radius: float | None = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.shape = shape
        self.epochs = epochs
        self.topology = topology
        self.toroidal = toroidal
        self.init = init
        self.radius = radius
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    def search(self, X: Floats, **rest: Any) -> Self:
        super().search(X, **rest)
        self.codebook_, self.positions_ = self.predictor_.codebook, self.predictor_.positions
        self.energy_ = self.result_.fitness
        return self

    def neurons(self, X: Any) -> Ints:
        """Each row's nearest neuron, numbered row by row from 0."""
        return self._map.neurons(self.inputs(X))

    def hits(self, X: Any) -> Ints:
        """How many rows each neuron is nearest to, as rows × columns."""
        return self._map.hits(self.inputs(X))

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to its neighbours, as rows × columns."""
        return self._map.u_matrix()

    def impute(self, X: Any) -> Floats:
        """A copy of X with each gap filled from its row's neuron."""
        filled = self._map.impute(self.inputs(X))
        return self.inputs_.unscale(filled) if self.inputs_ else filled

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its neuron."""
        return self._map.quantization_error(self.inputs(X))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons do not touch on the map."""
        return self._map.topographic_error(self.inputs(X))

    @property
    def _map(self) -> Map:
        check_is_fitted(self, "predictor_")
        return self.predictor_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapEstimator):
    """A self-organising map.

    Parameters
    ----------
    shape
        The map's rows and columns, as in (10, 15). By default it is chosen from the data.
    epochs
        The passes of kohonen or batch over the rows. By default it is chosen from the data.
    topology
        The shape of the neurons' cells. One of "rectangular", "hexagonal".
    toroidal
        Join the map's opposite edges.
    init
        Start on the plane of the data's two main axes, or at random rows. One of "pca",
        "random".
    radius
        σ of the finished map: larger is smoother, smaller fits closer. By default it is chosen
        from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    codebook_ : array
        The neurons' weights, as rows × columns × features.
    positions_ : array
        Each neuron's x and y on the page.
    energy_ : float
        The fitness of `result_`, which is the run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SOM((3, 4), random_state=1).fit(X).codebook_.shape
    (3, 4, 4)
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.search(self.validate(X))
        self._n_features_out = 2
        return self

    def predict(self, X: Any) -> Ints:
        """Each row's nearest neuron, numbered row by row from 0."""
        return self.neurons(X)

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.fit(X).predict(X)

    def transform(self, X: Any) -> Floats:
        """Where each row lies on the page: its neuron's x and y."""
        return self._map.positions[self.neurons(X)]

    def score(self, X: Any, y: Any = None) -> float:
        """The quantisation error, negated so that higher is better."""
        return -self.quantization_error(X)


class FuzzySOM(SOM):
    """A map to whose neurons each row belongs by degrees. Otherwise as `SOM`.

    Parameters
    ----------
    shape
        The map's rows and columns, as in (10, 15). By default it is chosen from the data.
    fuzziness
        The exponent m, above 1. By default it is chosen from the data.
    epochs
        The passes of kohonen or batch over the rows. By default it is chosen from the data.
    topology
        The shape of the neurons' cells. One of "rectangular", "hexagonal".
    toroidal
        Join the map's opposite edges.
    init
        Start on the plane of the data's two main axes, or at random rows. One of "pca",
        "random".
    radius
        σ of the finished map: larger is smoother, smaller fits closer. By default it is chosen
        from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    fuzziness_ : float
        The exponent m that was used.
    codebook_ : array
        The neurons' weights, as rows × columns × features.
    positions_ : array
        Each neuron's x and y on the page.
    energy_ : float
        The fitness of `result_`, which is the run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FuzzySOM((3, 4), fuzziness=1.5, random_state=1).fit(X).fuzziness_
    1.5
    """

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        fuzziness: float | None = None,
        epochs: int | None = None,
        topology: str = "rectangular",
        toroidal: bool = False,
        init: str = "pca",
        radius: float | None = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            shape,
            epochs=epochs,
            topology=topology,
            toroidal=toroidal,
            init=init,
            radius=radius,
            algorithm=algorithm,
            population=population,
            max_evaluations=max_evaluations,
            random_state=random_state,
        )
        self.fuzziness = fuzziness

    def options(self) -> dict[str, Any]:
        return super().options() | {"fuzzy": True}

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fuzziness_ = super().fit(X).predictor_.fuzziness
        return self

    def memberships(self, X: Any) -> Floats:
        """Each row's degree in each neuron. A row's add up to 1."""
        return self._map.memberships(self.inputs(X))

    predict_proba = memberships


class SOMClassifier(ProbabilisticClassifier, MapEstimator):
    """A map whose neurons are labelled afterwards. A row's nearest neurons give it its class.

    With `voters=1` it takes the nearest one's label.

    Parameters
    ----------
    shape
        The map's rows and columns, as in (10, 15). By default it is chosen from the data.
    labelling
        A neuron's class: that of most of its rows, or the largest Σ 1/distance. One of "vote",
        "inverse-distance".
    voters
        How many of a row's nearest neurons have a say in its class, by nearness.
    class_weight
        "balanced", or a weight for each class.
    epochs
        The passes of kohonen or batch over the rows. By default it is chosen from the data.
    topology
        The shape of the neurons' cells. One of "rectangular", "hexagonal".
    toroidal
        Join the map's opposite edges.
    init
        Start on the plane of the data's two main axes, or at random rows. One of "pca",
        "random".
    radius
        σ of the finished map: larger is smoother, smaller fits closer. By default it is chosen
        from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    neuron_labels_ : array
        Each neuron's class, as rows × columns.
    codebook_ : array
        The neurons' weights, as rows × columns × features.
    positions_ : array
        Each neuron's x and y on the page.
    energy_ : float
        The fitness of `result_`, which is the run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SOMClassifier((4, 4), random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
    """

    ignores_row_order = True

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        labelling: str = "vote",
        voters: int = 5,
        class_weight: Any = None,
        epochs: int | None = None,
        topology: str = "rectangular",
        toroidal: bool = False,
        init: str = "pca",
        radius: float | None = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            shape,
            epochs=epochs,
            topology=topology,
            toroidal=toroidal,
            init=init,
            radius=radius,
            algorithm=algorithm,
            population=population,
            max_evaluations=max_evaluations,
            random_state=random_state,
        )
        self.labelling = labelling
        self.voters = voters
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        trained = super().fit(X, y, sample_weight).predictor_
        self.neuron_labels_ = self.classes_[trained.labels].reshape(trained.lattice.shape)
        return self


class LVQClassifier(ProbabilisticClassifier):
    """Learning vector quantisation: a row takes the class of its nearest prototype.

    X is used as given.

    Parameters
    ----------
    n_prototypes
        How many prototypes in all. By default, 3 for each class, and at least 10.
    epochs
        The passes of lvq1, glvq or gmlvq over the rows. By default, up to 40.
    class_weight
        "balanced", or a weight for each class.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    prototypes_, prototype_labels_, purity_ : array
        A row or a value for each prototype.
    feature_importances_ : array
    projection_ : array
        The learnt metric, from gmlvq.
    result_ : Result
        The run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LVQClassifier(6, random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
    """

    problem_type = VectorQuantisation
    option_names: ClassVar = {"n_prototypes": "prototypes"}
    predictor_: Codebook

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        epochs: int | None = None,
        class_weight: Any = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.epochs = epochs
        self.class_weight = class_weight
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    @property
    def ignores_row_order(self) -> bool:  # type: ignore[override]
        """vq is shown consecutive rows."""
        return bool(getattr(self.algorithm, "name", self.algorithm) != "vq")

    def search(self, X: Floats, **rest: Any) -> Self:
        codebook, samples = super().search(X, **rest).predictor_, Samples(X, rest["y"])
        self.prototypes_, self.projection_ = codebook.prototypes, codebook.projection
        self.prototype_labels_: Array = self.classes_[codebook.labels]
        self.purity_ = codebook.partitions(samples).purity
        self.feature_importances_ = codebook.relevance(samples)
        return self

    def nearest_prototypes(self, X: Any) -> Ints:
        """Each row's nearest prototype, as its place in `prototypes_`."""
        X = self.inputs(X)
        return self.predictor_.match(X).first.astype(np.int64)
