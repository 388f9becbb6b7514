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
    """What the map estimators share. X is not scaled, and may have missing values (NaN)."""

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
        """Each row's best-matching unit: the nearest neuron, numbered row by row from 0."""
        return self._map.neurons(self.inputs(X))

    def hits(self, X: Any) -> Ints:
        """How many rows have each neuron as their best-matching unit, as rows × columns."""
        return self._map.hits(self.inputs(X))

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to its neighbours, as rows × columns."""
        return self._map.u_matrix()

    def impute(self, X: Any) -> Floats:
        """A copy of X with each missing value filled from the row's best-matching unit."""
        filled = self._map.impute(self.inputs(X))
        return self.inputs_.unscale(filled) if self.inputs_ else filled

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its best-matching unit."""
        return self._map.quantization_error(self.inputs(X))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons are not adjacent on the map."""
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

    X is not scaled, and may have missing values (NaN).

    Parameters
    ----------
    shape : (int, int), optional
        The map's rows and columns. By default they are chosen from the data.
    epochs : int, optional
        The passes of "kohonen" or "batch" over the rows. By default chosen from the data.
    topology : "rectangular" or "hexagonal"
        The shape of the neurons' cells.
    toroidal : bool
        Join the map's opposite edges.
    init : "pca" or "random"
        Start on the plane of the first two principal components, or at random rows.
    radius : float, optional
        The final neighbourhood radius σ. A larger one gives a smoother map, and a smaller one a
        closer fit. By default it is chosen from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    codebook_ : array of shape (rows, columns, features)
        The neurons' weight vectors.
    positions_ : array of shape (neurons, 2)
        Each neuron's x and y in a drawing of the map.
    energy_ : float
        The map's energy, which is the fitness of the run. Lower is better.
    result_ : Result
        The result of the run.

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
        """Each row's best-matching unit: the nearest neuron, numbered row by row from 0."""
        return self.neurons(X)

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.fit(X).predict(X)

    def transform(self, X: Any) -> Floats:
        """Each row's position on the map: the x and y of its best-matching unit."""
        return self._map.positions[self.neurons(X)]

    def score(self, X: Any, y: Any = None) -> float:
        """The quantisation error, negated so that higher is better."""
        return -self.quantization_error(X)


class FuzzySOM(SOM):
    """A `SOM` in which each row has a degree of membership in every neuron, as in fuzzy c-means.

    Parameters
    ----------
    shape : (int, int), optional
        The map's rows and columns. By default they are chosen from the data.
    fuzziness : float, optional
        The exponent m, above 1. By default it is chosen from the data.
    epochs : int, optional
        Train by the algorithm "batch", with this many passes over the rows. By default the map is
        evolved, unless the data is too large for that.
    topology : "rectangular" or "hexagonal"
        The shape of the neurons' cells.
    toroidal : bool
        Join the map's opposite edges.
    init : "pca" or "random"
        Start on the plane of the first two principal components, or at random rows.
    radius : float, optional
        The final neighbourhood radius σ. A larger one gives a smoother map, and a smaller one a
        closer fit. By default it is chosen from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    fuzziness_ : float
        The exponent m that was used.
    codebook_ : array of shape (rows, columns, features)
        The neurons' weight vectors.
    positions_ : array of shape (neurons, 2)
        Each neuron's x and y in a drawing of the map.
    energy_ : float
        The map's energy, which is the fitness of the run. Lower is better.
    result_ : Result
        The result of the run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FuzzySOM((3, 4), fuzziness=1.5, epochs=10, random_state=1).fit(X).memberships(X).shape
    (150, 12)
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
        """Each row's degree of membership in each neuron. Each row adds up to 1."""
        return self._map.memberships(self.inputs(X))

    predict_proba = memberships


class SOMClassifier(ProbabilisticClassifier, MapEstimator):
    """A self-organising map whose neurons are labelled after training, and vote on a row's class.

    X is not scaled, and may have missing values (NaN).

    Parameters
    ----------
    shape : (int, int), optional
        The map's rows and columns. By default they are chosen from the data.
    labelling : "vote" or "inverse-distance"
        Give a neuron the majority class of its rows, or the class with the largest Σ 1/distance.
    voters : int
        How many of a row's nearest neurons vote on its class, weighted by distance. With 1, a row
        takes the label of its best-matching unit.
    class_weight : "balanced" or dict, optional
        A weight for each class, as in scikit-learn.
    epochs : int, optional
        The passes of "kohonen" or "batch" over the rows. By default chosen from the data.
    topology : "rectangular" or "hexagonal"
        The shape of the neurons' cells.
    toroidal : bool
        Join the map's opposite edges.
    init : "pca" or "random"
        Start on the plane of the first two principal components, or at random rows.
    radius : float, optional
        The final neighbourhood radius σ. A larger one gives a smoother map, and a smaller one a
        closer fit. By default it is chosen from the map's size.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    neuron_labels_ : array of shape (rows, columns)
        Each neuron's class.
    codebook_ : array of shape (rows, columns, features)
        The neurons' weight vectors.
    positions_ : array of shape (neurons, 2)
        Each neuron's x and y in a drawing of the map.
    energy_ : float
        The map's energy, which is the fitness of the run. Lower is better.
    result_ : Result
        The result of the run.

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

    X is not scaled.

    Parameters
    ----------
    n_prototypes : int, optional
        The total number of prototypes. By default 3 for each class, and at least 10.
    epochs : int, optional
        The number of passes over the rows. By default up to 40.
    class_weight : "balanced" or dict, optional
        A weight for each class, as in scikit-learn.
    algorithm : str or Algorithm
        "glvq" (which "auto" picks), "gmlvq", "lvq1", "vq" or "ega".
    random_state
        The seed, as in scikit-learn.
    population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    prototypes_ : array of shape (prototypes, features)
        The prototypes.
    prototype_labels_ : array
        Each prototype's class.
    purity_ : array
        Among the training rows nearest to each prototype, the share of the most common class.
    feature_importances_ : array
        Each feature's share in separating the classes.
    projection_ : array or None
        The matrix Ω of the metric that "gmlvq" learns.
    result_ : Result
        The result of the run.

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
        """vq trains on consecutive rows, so their order matters to it."""
        return bool(getattr(self.algorithm, "name", self.algorithm) != "vq")

    def search(self, X: Floats, **rest: Any) -> Self:
        codebook, samples = super().search(X, **rest).predictor_, Samples(X, rest["y"])
        self.prototypes_, self.projection_ = codebook.prototypes, codebook.projection
        self.prototype_labels_: Array = self.classes_[codebook.labels]
        self.purity_ = codebook.partitions(samples).purity
        self.feature_importances_ = codebook.relevance(samples)
        return self

    def nearest_prototypes(self, X: Any) -> Ints:
        """Each row's nearest prototype, as an index into `prototypes_`."""
        X = self.inputs(X)
        return self.predictor_.match(X).first.astype(np.int64)
