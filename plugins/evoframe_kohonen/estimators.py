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

    The parameters are the options of the problem `som` and of its run. After fitting, `codebook_`
    is rows × columns × features, `positions_` holds each neuron's x and y on the page, and
    `energy_` is the fitness of `result_`.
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

    `fuzziness` is the exponent m, above 1. It is chosen from the data if None: see `fuzziness_`.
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

    With `voters=1` it takes the nearest one's label, which is in `neuron_labels_`, as rows ×
    columns. The other parameters and attributes are those of `SOM`.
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

    The parameters are the options of the problem `lvq` and of its run. X is used as given. After
    fitting there are `prototypes_`, with a row for each of the `n_prototypes`, their
    `prototype_labels_` and `purity_`, `feature_importances_`, and from gmlvq a `projection_`.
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
