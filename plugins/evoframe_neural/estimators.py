"""The problems `weights` and `epnet` as scikit-learn estimators. Slow to import: import it late."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from evoframe import UsageError
from evoframe.arrays import Array, Floats
from evoframe.learn import Norm, Samples
from evoframe.learn.estimators import Estimator, ProbabilisticClassifier, Regressor
from evoframe_neural.epnet import Architecture
from evoframe_neural.weights import Weights


class GeneticMLP(Estimator):
    problem_type = Weights
    standardises = ignores_row_order = True

    def __init__(
        self,
        hidden: int | Sequence[int] = (5,),
        *,
        activation: str | Sequence[str] = "tanh",
        output_activation: str = "auto",
        norm: str | Norm = "auto",
        decay: float | None = None,
        descent: bool = True,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.output_activation = output_activation
        self.norm = norm
        self.decay = decay
        self.descent = descent
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state


class GeneticMLPClassifier(ProbabilisticClassifier, GeneticMLP):
    """A layered perceptron with evolved weights and an output for each class.

    The parameters are the options of the problem `weights` and of its run. Inputs are
    standardised. After fitting, `predictor_` is the network and `result_` the run's result.
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = (5,),
        *,
        activation: str | Sequence[str] = "tanh",
        output_activation: str = "auto",
        norm: str | Norm = "auto",
        decay: float | None = None,
        descent: bool = True,
        class_weight: Any = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            hidden=hidden,
            activation=activation,
            output_activation=output_activation,
            norm=norm,
            decay=decay,
            descent=descent,
            algorithm=algorithm,
            population=population,
            max_evaluations=max_evaluations,
            random_state=random_state,
        )
        self.class_weight = class_weight


class GeneticMLPRegressor(Regressor, GeneticMLP):
    """A layered perceptron with evolved weights that predicts a quantity.

    The parameters are the options of the problem `weights` and of its run. Inputs and targets are
    standardised. After fitting, `predictor_` is the network and `result_` the run's result.
    """


class EPNetEstimator(Estimator):
    problem_type = Architecture
    standardises = ignores_row_order = True

    def __init__(
        self,
        *,
        max_hidden: int = 16,
        start_hidden: int | Sequence[int] = (1, 8),
        start_density: float | Sequence[float] = (0.75, 1.0),
        norm: str = "auto",
        validation_size: float | None = None,
        training_weight: float = 0.5,
        parsimony: float = 0.05,
        decay: float | None = None,
        momentum: float = 0.95,
        max_deleted: int = 3,
        final_epochs: int = 200,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_hidden = max_hidden
        self.start_hidden = start_hidden
        self.start_density = start_density
        self.norm = norm
        self.validation_size = validation_size
        self.training_weight = training_weight
        self.parsimony = parsimony
        self.decay = decay
        self.momentum = momentum
        self.max_deleted = max_deleted
        self.final_epochs = final_epochs
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    def search(self, X: Floats, **rest: Any) -> Self:
        super().search(X, **rest)
        graph = self.predictor_.network
        self.n_connections_, self.n_hidden_ = graph.connections, graph.hidden
        return self

    def _joined(
        self, X: Any, y: Any, X_val: Any, y_val: Any, weights: Any, **checks: Any
    ) -> tuple[Floats, Array, dict[str, Any]]:
        """All rows, their targets, and their `validation` and `sample_weight`."""
        X, y = self.validate(X, y, **checks)
        if (X_val is None) != (y_val is None):
            raise UsageError("Give both X_val and y_val, or neither.")
        if X_val is None:
            return X, y, {"sample_weight": weights}
        X_val, y_val = self.validate(X_val, y_val, reset=False, **checks)
        if isinstance(y[0], str) != isinstance(y_val[0], str):
            raise UsageError("One of y and y_val holds numbers, and the other text.")
        given = np.arange(len(X) + len(X_val)) >= len(X)
        joined = Samples(np.concatenate((X, X_val)), np.concatenate((y, y_val))).validating(given)
        if weights is not None:  # a validation row weighs as an average training row does
            weights = np.append(weights, np.full(len(X_val), np.mean(weights)))
        return joined.X, joined.y, {"validation": joined.validation, "sample_weight": weights}


class EPNetClassifier(ProbabilisticClassifier, EPNetEstimator):
    """A small network with shortcuts, whose architecture is evolved, that tells classes.

    The parameters are the options of the problem `epnet` and of its run. Inputs are standardised.
    After fitting, `n_hidden_` and `n_connections_` (biases included) give the network's size,
    `predictor_` is the network and `result_` the run's result.
    """

    def __init__(
        self,
        *,
        max_hidden: int = 16,
        start_hidden: int | Sequence[int] = (1, 8),
        start_density: float | Sequence[float] = (0.75, 1.0),
        norm: str = "auto",
        validation_size: float | None = None,
        training_weight: float = 0.5,
        parsimony: float = 0.05,
        decay: float | None = None,
        momentum: float = 0.95,
        max_deleted: int = 3,
        final_epochs: int = 200,
        class_weight: Any = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            max_hidden=max_hidden,
            start_hidden=start_hidden,
            start_density=start_density,
            norm=norm,
            validation_size=validation_size,
            training_weight=training_weight,
            parsimony=parsimony,
            decay=decay,
            momentum=momentum,
            max_deleted=max_deleted,
            final_epochs=final_epochs,
            algorithm=algorithm,
            population=population,
            max_evaluations=max_evaluations,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, sample_weight: Any = None
    ) -> Self:
        """Without `X_val` and `y_val`, a share of the rows is drawn for validation."""
        X, y, rest = self._joined(X, y, X_val, y_val, sample_weight)
        return self.search(X, **self.labelled(y), **rest)


class EPNetRegressor(Regressor, EPNetEstimator):
    """A small network with shortcuts, whose architecture is evolved, that predicts a quantity.

    It is used as `EPNetClassifier` is. Targets are standardised too.
    """

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, sample_weight: Any = None
    ) -> Self:
        """Without `X_val` and `y_val`, a share of the rows is drawn for validation."""
        X, y, rest = self._joined(X, y, X_val, y_val, sample_weight, y_numeric=True)
        return self.search(X, y=y.astype(np.float64), **rest)
