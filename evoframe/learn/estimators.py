"""Bases that make a table problem a scikit-learn estimator. Slow to import: import it late."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evoframe.api import run
from evoframe.arrays import Array, Floats
from evoframe.engine import RunOptions
from evoframe.errors import UsageError
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples, Scaler


class Estimator(BaseEstimator):
    """Fits by running `problem_type`. A subclass's `__init__` stores its parameters as usual.

    Parameters named like run options go to the run, `random_state` becomes the seed, and the rest
    go to the problem. Fitting leaves `result_` and `predictor_`.
    """

    problem_type: ClassVar[type[TableProblem[Any]]]
    standardises: ClassVar[bool] = False
    """Whether inputs are standardised first. Columns of 0s and 1s never are."""
    option_names: ClassVar[Mapping[str, str]] = {}
    """The option behind each parameter that has another name, such as `n_clusters`."""

    def options(self) -> dict[str, Any]:
        """The problem's and the run's options."""
        parameters = self.get_params(deep=False).items()
        options = {self.option_names.get(name, name): value for name, value in parameters}
        state = options.pop("random_state")
        if isinstance(state, np.random.Generator):
            state = state.integers(2**32)
        elif state is not None and not isinstance(state, int | np.integer):
            state = check_random_state(state).randint(2**31)
        return options | {"seed": None if state is None else int(state)}

    def search(self, X: Floats, **rest: Any) -> Self:
        """Run the problem on validated inputs. `rest` are the other fields of `Samples`."""
        self.scaler_ = Scaler.fit(X, keep_indicators=True) if self.standardises else None
        samples = Samples(self.scaler_.scale(X) if self.scaler_ else X, **rest)
        options = self.options()
        common = {name: options.pop(name) for name in RunOptions.model_fields if name in options}
        self.result_ = run(self.problem_type(samples=samples, **options), **common)
        self.predictor_ = self.result_.model.predictor
        return self

    def validate(self, X: Any, y: Any = "no_validation", **checks: Any) -> Any:
        """scikit-learn's checks. Gives X as a C-ordered matrix of floats, and y if it is passed."""
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return validate_data(
            self, X, y, dtype=np.float64, order="C", ensure_all_finite=finite, **checks
        )

    def inputs(self, X: Any) -> Floats:
        """New rows as the predictor takes them."""
        check_is_fitted(self, "predictor_")
        rows: Floats = self.validate(X, reset=False)
        return self.scaler_.scale(rows) if self.scaler_ else rows


class Classifier(ClassifierMixin, Estimator):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self.validate(X, y)
        return self.search(X, **self.labelled(y))

    def labelled(self, y: Array) -> dict[str, Any]:
        """The fields of `Samples` for these labels. Sets `classes_`."""
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UsageError("y holds only one class, and a classifier needs at least two.")
        return {"y": codes, "classes": tuple(map(str, self.classes_))}

    def predict(self, X: Any) -> Array:
        X = self.inputs(X)
        labels: Array = self.classes_[self.predictor_.predict(X)]
        return labels


class ProbabilisticClassifier(Classifier):
    """For a predictor that also has `probabilities(X)`, with a column per class."""

    def predict_proba(self, X: Any) -> Floats:
        X = self.inputs(X)
        probabilities: Floats = self.predictor_.probabilities(X)
        return probabilities


class Regressor(RegressorMixin, Estimator):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self.validate(X, y, y_numeric=True)
        return self.search(X, y=y.astype(np.float64))

    def predict(self, X: Any) -> Floats:
        X = self.inputs(X)
        predictions: Floats = self.predictor_.predict(X)
        return predictions
