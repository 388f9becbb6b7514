"""The problems `rbf` and `svm` as scikit-learn estimators. Slow to import: import it late."""

from typing import Any, ClassVar, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import Norm
from evoframe.learn.estimators import Estimator, ProbabilisticClassifier, Regressor
from evoframe_kernel.rbf.problem import RadialBasis
from evoframe_kernel.svm.problem import SupportVectors, SVMConfig


class GeneticRBF(Estimator):
    """What the RBF classifier and regressor share."""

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
    """A radial basis function network with evolved centres and widths, for classification.

    X is not scaled, so standardise features of different units first.

    Parameters
    ----------
    n_centres : int, optional
        The number of Gaussian units. By default 2 for each class, and at least 10.
    norm : str or callable
        The loss: "mse", "mae", "mee", "sae", "log_loss", or a function of the targets and the
        outputs. "auto" is "mse".
    decay : float, optional
        Weight decay: the penalty on the sum of squared output weights. By default it is chosen by
        cross-validation.
    descent : bool
        Improve each new candidate by gradient descent.
    search_rows : int
        If there are more rows than this, the search uses a sample of this many.
    class_weight : "balanced" or dict, optional
        A weight for each class, as in scikit-learn.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    centres_, widths_ : array
        The centre and the width σ of each unit.
    predictor_ : RBFNetwork
        The fitted network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GeneticRBFClassifier(6, max_evaluations=20, random_state=1).fit(X[::2], y[::2])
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
    """A radial basis function network with evolved centres and widths, for regression.

    X is not scaled, so standardise features of different units first.

    Parameters
    ----------
    n_centres : int, optional
        The number of Gaussian units. By default 10.
    norm : str or callable
        The loss: "mse", "mae", "mee", "sae", or a function of the targets and the outputs. "auto"
        is "mse".
    decay : float, optional
        Weight decay: the penalty on the sum of squared output weights. By default it is chosen by
        cross-validation.
    descent : bool
        Improve each new candidate by gradient descent.
    search_rows : int
        If there are more rows than this, the search uses a sample of this many.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations
        As for `evoframe.minimize`.

    Attributes
    ----------
    centres_, widths_ : array
        The centre and the width σ of each unit.
    predictor_ : RBFNetwork
        The fitted network.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> sizes, petal_width = X[:, :3], X[:, 3]
    >>> model = GeneticRBFRegressor(6, max_evaluations=20, random_state=1)
    >>> model.fit(sizes[::2], petal_width[::2]).score(sizes[1::2], petal_width[1::2]) > 0.8
    True
    """


class GeneticSVC(ProbabilisticClassifier):
    """A support vector classifier with an evolved C, feature subset and width for each feature.

    X needs no scaling.

    Parameters
    ----------
    parsimony : float
        The penalty for each feature that is kept. 0 switches it off.
    search_rows : int
        If there are more rows than this, the search uses a sample of this many.
    fit_rows : int
        If there are more rows than this, the final SVM is fitted on a sample of this many.
    class_weight : "balanced" or dict, optional
        A weight for each class, as in scikit-learn.
    random_state
        The seed, as in scikit-learn.
    algorithm, population, max_evaluations, workers
        As for `evoframe.minimize`.

    Attributes
    ----------
    C_ : float
        The regularisation parameter, as in `SVC`.
    features_ : array of bool
        True for each feature that is kept.
    widths_ : array
        The kernel width of each feature, in X's units. It is infinite for a dropped feature.
    predictor_ : Machine
        The fitted SVM.
    result_ : Result
        The result of the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GeneticSVC(max_evaluations=20, random_state=1).fit(X[::2], y[::2])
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
        """As for `SVC`: a score per class or, for two classes, only that of the second."""
        X = self.inputs(X)
        scores: Floats = self.predictor_.scores(X)
        return scores if scores.shape[1] > 2 else scores[:, 1]
