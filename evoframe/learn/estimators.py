"""Bases that make a table problem a scikit-learn estimator. Slow to import: import it late."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, check_X_y
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evoframe.api import run
from evoframe.arrays import Array, Floats
from evoframe.core.errors import UsageError
from evoframe.engine.options import RunOptions
from evoframe.learn.frames import FrameReader, is_frame, needs_reading
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples, Scaler
from evoframe.learn.screening import checked_weights, refuse_far_cells, refuse_odd_cells
from evoframe.learn.supervised import SupervisedProblem
from evoframe.tables.frames import column_names

TABLE_GENES = 100_000
"""Enough to spare a costly fit its repeats. The table itself is not kept."""


class Estimator(BaseEstimator):
    """Fits by running `problem_type`. A subclass's `__init__` stores its parameters as usual.

    Parameters named like run options go to the run, `random_state` becomes the seed, and the rest
    go to the problem. Fitting leaves `result_` and `predictor_`.

    A data frame with text or dates is read and scaled as by the command line, and `inputs_` then
    says what the predictor's inputs are. Gaps in any data frame are filled.
    """

    problem_type: ClassVar[type[TableProblem[Any]]]
    standardises: ClassVar[bool] = False
    """Whether inputs are standardised first. Columns of 0s and 1s never are."""
    option_names: ClassVar[Mapping[str, str]] = {}
    """The option behind each parameter that has another name, such as `n_clusters`."""
    isolates_outliers: ClassVar[bool] = False
    """Whether a far row harms no other, so that one that looks like a code need not be refused."""
    ignores_row_order = False
    """Whether rows are sorted first, so that whole weights give just what repeated rows give."""
    _range: tuple[Floats, Floats] | None = None
    _reader: FrameReader | None = None

    def options(self) -> dict[str, Any]:
        """The problem's and the run's options."""
        parameters = self.get_params(deep=False).items()
        options = {self.option_names.get(name, name): value for name, value in parameters}
        state = options.pop("random_state")
        if "class_weight" not in self.problem_type.config_type.model_fields:
            options.pop("class_weight", None)
        if isinstance(state, np.random.Generator):
            state = state.integers(2**32)
        elif state is not None and not isinstance(state, int | np.integer):
            state = check_random_state(state).randint(2**31)
        return options | {"seed": None if state is None else int(state)}

    def search(self, X: Floats, **rest: Any) -> Self:
        """Run the problem on validated inputs.

        `rest` are the other fields of `Samples`, and `sample_weight` if there is one.
        """
        sample_weight = rest.pop("sample_weight", None)
        reader, samples = self._reader, Samples(X, **rest)
        self._screen(samples)
        samples = self._weighted(samples, sample_weight)
        X, is_standard = samples.X, reader is not None and reader.is_standard
        self._range = None if reader else (np.fmin.reduce(X), np.fmax.reduce(X))
        self._means = None if reader else X.mean(axis=0)
        self.inputs_ = reader.inputs if reader else None
        scales = self.standardises and not is_standard
        self.scaler_ = Scaler.fit(X, keep_indicators=True) if scales else None
        samples = replace(samples, X=self.scaler_.scale(X)) if self.scaler_ else samples
        options = self.options()
        common = {name: options.pop(name) for name in RunOptions.model_fields if name in options}
        problem = self.problem_type(samples=samples, **options)
        problem.table_genes, problem.inputs = TABLE_GENES, self.inputs_ if is_standard else None
        result = run(problem, **common)
        result = replace(result, notes=[*(reader.notes if reader else ()), *result.notes])
        # The table of evaluations would make a pickled estimator a thousand times larger.
        stages = tuple(replace(stage, tables=list) for stage in result.stages)
        self.result_ = replace(result, tables=list, stages=stages)
        self.predictor_ = self.result_.model.predictor
        return self

    def validate(self, X: Any, y: Any = "no_validation", **checks: Any) -> Any:
        """scikit-learn's checks. Gives X as a C-ordered matrix of floats, and y if it is passed."""
        takes_gaps = self.__sklearn_tags__().input_tags.allow_nan
        is_fit, finite = checks.get("reset", True), "allow-nan" if takes_gaps else True
        checks |= {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}
        if is_fit:
            self._reader = None
        if is_fit and needs_reading(X, takes_gaps):
            validate_data(self, X, y, skip_check_array=True)
            supervised = issubclass(self.problem_type, SupervisedProblem)
            self._reader, X = FrameReader.fit(X, self.problem_type.missing, supervised)
        elif self._reader:
            X = self._reader.matrix(X)
        elif not is_fit and not takes_gaps and is_frame(X):
            checked = validate_data(self, X, y, **checks | {"ensure_all_finite": "allow-nan"})
            rows, *rest = checked if isinstance(checked, tuple) else [checked]
            rows = np.where(np.isnan(rows), getattr(self, "_means", np.nan), rows)
            return (rows, *rest) if rest else rows
        else:
            return validate_data(self, X, y, **checks)
        checks.pop("reset", None)
        return X if isinstance(y, str) else check_X_y(X, y, **checks)

    def inputs(self, X: Any) -> Floats:
        """New rows as the predictor takes them."""
        check_is_fitted(self, "predictor_")
        names, given = list(getattr(self, "feature_names_in_", ())), column_names(X)
        if not self._reader and given and given != names and sorted(given) == sorted(names):
            X = X.select(names) if hasattr(X, "column_names") else X[names]
        rows: Floats = self.validate(X, reset=False)
        if self._range is not None:
            refuse_far_cells(rows, *self._range, self._columns)
        return self.scaler_.scale(rows) if self.scaler_ else rows

    def _screen(self, samples: Samples) -> None:
        X, names = samples.X, getattr(self, "feature_names_in_", range(samples.X.shape[1]))
        if self._reader:
            X, names = self._reader.inputs.unscale(X), self._reader.inputs.names
        self._columns = [f"column {name!r} of X" for name in names]
        for name, values in zip(self._columns, X.T, strict=True):
            refuse_odd_cells(values, name, codes=not self.isolates_outliers)
        if len(samples.y) and not samples.classes:
            refuse_odd_cells(samples.y, "y")

    def _weighted(self, samples: Samples, sample_weight: Any) -> Samples:
        """The rows, repeated for `sample_weight` and any parameter `class_weight`."""
        weights = None if sample_weight is None else checked_weights(sample_weight, len(samples))
        by_class = getattr(self, "class_weight", None)
        if by_class is not None and "class_weight" not in self.options():
            weights = np.ones(len(samples)) if weights is None else weights
            if isinstance(by_class, str) and by_class == "balanced":
                totals = np.bincount(samples.y, weights)
                weights = weights / np.where(totals, totals, 1)[samples.y]
            else:
                by_row = compute_sample_weight(by_class, self.classes_[samples.y])
                weights = checked_weights(weights * by_row, len(samples))
        if self.ignores_row_order:
            cells = np.ascontiguousarray(np.column_stack((samples.X, samples.y)))
            order = np.argsort(cells.view(f"V{cells.strides[0]}").ravel(), kind="stable")
            samples, weights = samples[order], weights if weights is None else weights[order]
        if weights is None:
            return samples
        samples = samples.weighted(weights)
        if by_class is None and (weights == weights.round()).all():  # counts, as of real rows
            samples = replace(samples, originals=None) if len(samples) == weights.sum() else samples
        if samples.classes and len(np.unique(samples.y)) < 2:
            raise UsageError("Only one class has any weight, and a classifier needs two classes.")
        return samples


def _if_given(sample_weight: Any) -> dict[str, Any]:
    return {} if sample_weight is None else {"sample_weight": sample_weight}


class Classifier(ClassifierMixin, Estimator):
    """A subclass may have a parameter `class_weight`: "balanced", or a weight for each class."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the classes `y`. A row counts as often as its `sample_weight`."""
        X, y = self.validate(X, y)
        return self.search(X, **self.labelled(y), **_if_given(sample_weight))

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
    """A classifier with `predict_proba`."""

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`."""
        X = self.inputs(X)
        probabilities: Floats = self.result_.model.probabilities(X)
        return probabilities


class Regressor(RegressorMixin, Estimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the quantities `y`. A row counts as often as its `sample_weight`."""
        X, y = self.validate(X, y, y_numeric=True)
        return self.search(X, y=y.astype(np.float64), **_if_given(sample_weight))

    def predict(self, X: Any) -> Floats:
        X = self.inputs(X)
        predictions: Floats = self.predictor_.predict(X)
        return predictions
