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

    `n_centres` is `centres` of the problem `rbf`; the rest are its options and its run's.
    X is used as given. Fitting leaves `centres_`, `widths_`, the network as `predictor_`, and the
    run's `result_`.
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

    `n_centres` is `centres` of the problem `rbf`; the rest are its options and its run's.
    X is used as given. Fitting leaves `centres_`, `widths_`, the network as `predictor_`, and the
    run's `result_`.
    """


class GeneticSVC(ProbabilisticClassifier):
    """A support vector machine with an evolved C, choice of features and width for each.

    The parameters are the options of the problem `svm` and of its run. Fitting leaves `C_`,
    `features_` (True for each one kept), `widths_` (in X's units, and infinite for the rest), the
    machine as `predictor_`, and the run's `result_`.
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
