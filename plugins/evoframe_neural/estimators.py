"""`weights` and `epnet` as scikit-learn estimators. Slow to import, so import this lazily."""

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
    """A multilayer perceptron classifier with evolved weights and an output for each class.

    Inputs are standardised.

    Parameters
    ----------
    hidden
        The neurons in each hidden layer, as in 5 or (8, 4); 0 for no such layer.
    activation
        The hidden layers' activation, or one for each layer.
    output_activation
        The outputs' activation; auto picks one to suit the norm. One of "auto", "linear",
        "logistic", "tanh", "relu", "step".
    norm
        The error to minimise; auto is log_loss for classes, or else mse. One of "auto", "mse",
        "mae", "mee", "sae", "log_loss", or a function of the targets and the outputs.
    decay
        The penalty on the sum of squared weights. By default it is chosen by validation.
    descent
        Let ega use gradient descent as its local search, if the loss is differentiable.
    class_weight
        "balanced", or a weight for each class.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    predictor_
        The trained network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GeneticMLPClassifier(random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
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
    """A multilayer perceptron regressor with evolved weights.

    Inputs and targets are standardised.

    Parameters
    ----------
    hidden
        The neurons in each hidden layer, as in 5 or (8, 4); 0 for no such layer.
    activation
        The hidden layers' activation, or one for each layer.
    output_activation
        The outputs' activation; auto picks one to suit the norm. One of "auto", "linear",
        "logistic", "tanh", "relu", "step".
    norm
        The error to minimise; auto is mse. One of "auto", "mse", "mae", "mee", "sae", or a
        function of the targets and the outputs.
    decay
        The penalty on the sum of squared weights. By default it is chosen by validation.
    descent
        Let ega use gradient descent as its local search, if the loss is differentiable.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    predictor_
        The trained network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> sizes, petal_width = X[:, :3], X[:, 3]
    >>> model = GeneticMLPRegressor(random_state=1).fit(sizes[::2], petal_width[::2])
    >>> model.score(sizes[1::2], petal_width[1::2]) > 0.8
    True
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
        """Stack training and validation rows. Returns X, y, and further keywords for `search`."""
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
        if weights is not None:  # validation rows get the mean weight of the training rows
            weights = np.append(weights, np.full(len(X_val), np.mean(weights)))
        return joined.X, joined.y, {"validation": joined.validation, "sample_weight": weights}


class EPNetClassifier(ProbabilisticClassifier, EPNetEstimator):
    """A classifier by a small network with skip connections, whose architecture is evolved.

    Inputs are standardised.

    Parameters
    ----------
    max_hidden
        The most hidden nodes in a network.
    start_hidden
        The minimum and maximum hidden nodes of an initial network, as in (1, 8).
    start_density
        The minimum and maximum fraction of the possible links that an initial network has.
    norm
        The error to minimise; auto is mse, or for a truth table log_loss. One of "auto", "mse",
        "log_loss".
    validation_size
        The fraction of rows held out for validation, by default 0.3. With 0, all rows are used
        for both training and validation.
    training_weight
        The weight of the training error in the fitness; 0 for none.
    parsimony
        The penalty for each connection; 0 for none.
    decay
        The penalty on the sum of squared weights. By default it is chosen by validation.
    momentum
        The momentum of training by modified backpropagation (MBP); 0 for none.
    max_deleted
        The most nodes that one mutation deletes.
    final_epochs
        The epochs of the final training, on both training and validation rows.
    class_weight
        "balanced", or a weight for each class.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    n_hidden_, n_connections_ : int
        The network's size, biases included.
    predictor_
        The trained network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = EPNetClassifier(random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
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
        """Evolve the network. Without `X_val` and `y_val`, random rows are held out to validate."""
        X, y, rest = self._joined(X, y, X_val, y_val, sample_weight)
        return self.search(X, **self.labelled(y), **rest)


class EPNetRegressor(Regressor, EPNetEstimator):
    """A regressor by a small network with skip connections, whose architecture is evolved.

    Inputs and targets are standardised.

    Parameters
    ----------
    max_hidden
        The most hidden nodes in a network.
    start_hidden
        The minimum and maximum hidden nodes of an initial network, as in (1, 8).
    start_density
        The minimum and maximum fraction of the possible links that an initial network has.
    norm
        The error to minimise; auto is mse. One of "auto", "mse".
    validation_size
        The fraction of rows held out for validation, by default 0.3. With 0, all rows are used
        for both training and validation.
    training_weight
        The weight of the training error in the fitness; 0 for none.
    parsimony
        The penalty for each connection; 0 for none.
    decay
        The penalty on the sum of squared weights. By default it is chosen by validation.
    momentum
        The momentum of training by modified backpropagation (MBP); 0 for none.
    max_deleted
        The most nodes that one mutation deletes.
    final_epochs
        The epochs of the final training, on both training and validation rows.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    n_hidden_, n_connections_ : int
        The network's size, biases included.
    predictor_
        The trained network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> sizes, petal_width = X[:, :3], X[:, 3]
    >>> model = EPNetRegressor(random_state=1).fit(sizes[::2], petal_width[::2])
    >>> model.score(sizes[1::2], petal_width[1::2]) > 0.8
    True
    """

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, sample_weight: Any = None
    ) -> Self:
        """Evolve the network. Without `X_val` and `y_val`, random rows are held out to validate."""
        X, y, rest = self._joined(X, y, X_val, y_val, sample_weight, y_numeric=True)
        return self.search(X, y=y.astype(np.float64), **rest)
