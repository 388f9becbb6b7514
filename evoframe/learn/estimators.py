"""Bases that make a table problem a scikit-learn estimator. Slow to import: import it late."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evoframe.api import run
from evoframe.arrays import Array, Floats, Mask
from evoframe.core.errors import UsageError
from evoframe.engine.options import RunOptions
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples, Scaler
from evoframe.tables import limits, outliers
from evoframe.tables.frames import column_names

WILD = 10 * outliers.WILD
"""More than a table is allowed, since an estimator has no option to vouch for a value."""
TABLE_GENES = 100_000
"""Enough to spare a costly fit its repeats. The table itself is not kept."""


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
    isolates_outliers: ClassVar[bool] = False
    """Whether a far row harms no other, so that one that looks like a code need not be refused."""
    _range: tuple[Floats, Floats] | None = None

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
        names = getattr(self, "feature_names_in_", range(X.shape[1]))
        self._columns = [f"column {name!r} of X" for name in names]
        for name, values in zip(self._columns, X.T, strict=True):
            _screen(values, name, codes=not self.isolates_outliers)
        if "y" in rest and not rest.get("classes"):
            _screen(rest["y"], "y")
        self._range = np.fmin.reduce(X), np.fmax.reduce(X)
        self.scaler_ = Scaler.fit(X, keep_indicators=True) if self.standardises else None
        samples = Samples(self.scaler_.scale(X) if self.scaler_ else X, **rest)
        options = self.options()
        common = {name: options.pop(name) for name in RunOptions.model_fields if name in options}
        problem = self.problem_type(samples=samples, **options)
        problem.table_genes = TABLE_GENES
        result = run(problem, **common)
        # The table of evaluations would make a pickled estimator a thousand times larger.
        stages = tuple(replace(stage, tables=list) for stage in result.stages)
        self.result_ = replace(result, tables=list, stages=stages)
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
        names, given = list(getattr(self, "feature_names_in_", ())), column_names(X)
        if given and given != names and sorted(given) == sorted(names):
            X = X.select(names) if hasattr(X, "column_names") else X[names]
        rows: Floats = self.validate(X, reset=False)
        self._refuse_far(rows)
        return self.scaler_.scale(rows) if self.scaler_ else rows

    def _refuse_far(self, rows: Floats) -> None:
        if self._range is None:
            return
        low, high = self._range
        span = np.where(high > low, high - low, np.fmax(np.abs(high), 1))
        far = (rows < low - WILD * span) | (rows > high + WILD * span)
        for column in np.flatnonzero(far.any(axis=0)):
            cell = _cell(rows[:, column], far[:, column], self._columns[column])
            seen = f"{low[column]:.4g} to {high[column]:.4g}"
            raise UsageError(f"{cell} lies far outside the training rows' {seen}. Correct it.")


def _screen(values: Floats, name: str, codes: bool = True) -> None:
    """Refuse a cell that would swamp its column, or that looks like a code."""
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        raise UsageError(f"{_cell(values, huge, name)} is too large. Correct it, or scale it.")
    if (wild := outliers.wild_cells(values, WILD)).any():
        raise UsageError(
            f"{_cell(values, wild, name)} is over {WILD:,.0f} times farther out than the rest. "
            "Correct it, or if it is real, give logarithms."
        )
    if codes and (code := outliers.find_code(values[~np.isnan(values)])) is not None:
        raise UsageError(
            f"{_cell(values, values == code, name)} looks like a code for a missing value. "
            "If it is one, impute it or leave its row out. If it is real, standardise the column."
        )


def _cell(values: Floats, marked: Mask, name: str) -> str:
    return f"In {name}, {values[marked.argmax()]:g} at index {marked.argmax()}"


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
