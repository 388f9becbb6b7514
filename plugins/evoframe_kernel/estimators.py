"""The problems `rbf` and `svm` as scikit-learn estimators. Slow to import: import it late."""

from typing import Any, ClassVar, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import Norm
from evoframe.learn.estimators import Estimator, ProbabilisticClassifier, Regressor
from evoframe_kernel.rbf.problem import RadialBasis
from evoframe_kernel.svm.problem import SupportVectors, SVMConfig


class GeneticRBF(Estimator):
    problem_type = RadialBasis
    ignores_row_order = True
    option_names: ClassVar = {"n_centres": "centres"}

    def __init__(
        self,
        n_centres: int | None = None,
        *,
        norm: str | Norm = "auto",
        decay: float | None = None,
        descent: bool = True,
        search_rows: int = 5000,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_centres = n_centres
        self.norm = norm
        self.decay = decay
        self.descent = descent
        self.search_rows = search_rows
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    def search(self, X: Floats, **rest: Any) -> Self:
        super().search(X, **rest)
        self.centres_, self.widths_ = self.predictor_.centres, self.predictor_.widths
        return self


class GeneticRBFClassifier(ProbabilisticClassifier, GeneticRBF):
    """A network of Gaussian units with evolved centres and widths, and an output for each class.

    X is used as given.

    Parameters
    ----------
    n_centres
        How many centres. By default, 2 for each class, and at least 10.
    norm
        The error to minimise; auto is mse. One of "auto", "mse", "mae", "mee", "sae",
        "log_loss", or a function of the targets and the outputs.
    decay
        The penalty on the sum of squared output weights. By default it is chosen by validation.
    descent
        Improve each new candidate by gradient steps.
    search_rows
        Search on a sample of this many rows, if there are more.
    class_weight
        "balanced", or a weight for each class.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    centres_, widths_ : array
        Those of each unit.
    predictor_
        The network.
    result_ : Result
        The run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GeneticRBFClassifier(6, random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
    """

    def __init__(
        self,
        n_centres: int | None = None,
        *,
        norm: str | Norm = "auto",
        decay: float | None = None,
        descent: bool = True,
        search_rows: int = 5000,
        class_weight: Any = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_centres=n_centres,
            norm=norm,
            decay=decay,
            descent=descent,
            search_rows=search_rows,
            algorithm=algorithm,
            population=population,
            max_evaluations=max_evaluations,
            random_state=random_state,
        )
        self.class_weight = class_weight


class GeneticRBFRegressor(Regressor, GeneticRBF):
    """A network of Gaussian units with evolved centres and widths that predicts a quantity.

    X is used as given.

    Parameters
    ----------
    n_centres
        How many centres. By default, 10.
    norm
        The error to minimise; auto is mse. One of "auto", "mse", "mae", "mee", "sae", or a
        function of the targets and the outputs.
    decay
        The penalty on the sum of squared output weights. By default it is chosen by validation.
    descent
        Improve each new candidate by gradient steps.
    search_rows
        Search on a sample of this many rows, if there are more.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    centres_, widths_ : array
        Those of each unit.
    predictor_
        The network.
    result_ : Result
        The run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> sizes, petal_width = X[:, :3], X[:, 3]
    >>> model = GeneticRBFRegressor(6, random_state=1).fit(sizes[::2], petal_width[::2])
    >>> model.score(sizes[1::2], petal_width[1::2]) > 0.8
    True
    """


class GeneticSVC(ProbabilisticClassifier):
    """A support vector machine with an evolved C, choice of features and width for each.

    Parameters
    ----------
    parsimony
        The penalty for each column kept; 0 for none.
    search_rows
        Search on a sample of this many rows, if there are more.
    fit_rows
        Fit the final machine on a sample of this many, if there are more.
    class_weight
        "balanced", or a weight for each class.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations, workers
        As for `evoframe.minimize`.

    Attributes
    ----------
    C_ : float
    features_ : array
        True for each feature that is kept.
    widths_ : array
        In X's units, and infinite for a feature that is not kept.
    predictor_
        The machine.
    result_ : Result
        The run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GeneticSVC(max_evaluations=100, random_state=1).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
    """

    problem_type = SupportVectors
    ignores_row_order = True

    def __init__(
        self,
        *,
        parsimony: float = SVMConfig().parsimony,
        search_rows: int = 1000,
        fit_rows: int = 30_000,
        class_weight: Any = None,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        workers: int = 1,
        random_state: Any = None,
    ) -> None:
        self.parsimony = parsimony
        self.search_rows = search_rows
        self.fit_rows = fit_rows
        self.class_weight = class_weight
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.workers = workers
        self.random_state = random_state

    def search(self, X: Floats, **rest: Any) -> Self:
        super().search(X, **rest)
        self.C_, self.widths_ = self.predictor_.C, np.full(X.shape[1], np.inf)
        self.widths_[self.predictor_.kept] = self.predictor_.widths
        self.features_ = np.isfinite(self.widths_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """A score for each class, as `SVC` gives. With two, one that is positive for the second."""
        X = self.inputs(X)
        scores: Floats = self.predictor_.scores(X)
        return scores if scores.shape[1] > 2 else scores[:, 1]
