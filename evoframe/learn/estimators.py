"""Base classes that wrap a table problem as a scikit-learn estimator. Slow to import."""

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
from evoframe.learn.input_checks import (
    checked_weights,
    refuse_out_of_range,
    refuse_outliers_and_codes,
)
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples, Scaler
from evoframe.learn.supervised import SupervisedProblem
from evoframe.tables.frames import column_names

__all__ = ["Classifier", "Estimator", "ProbabilisticClassifier", "Regressor"]

TABLE_GENES = 100_000
"""The size of the evaluation cache, which saves a costly fit from repeats. It is not kept."""


class Estimator(BaseEstimator):
    """The base class of a scikit-learn estimator that fits by running a table problem.

    A subclass sets `problem_type`, and stores its parameters in `__init__` as usual. `random_state`
    becomes the seed, parameters named like run options go to the run, and the rest go to the
    problem.

    A data frame with text or dates is encoded and scaled as on the command line. Missing values in
    any data frame are imputed.

    Attributes
    ----------
    problem_type : type
        The `TableProblem` to run.
    option_names : dict
        Maps a parameter, such as `n_clusters`, to the option of another name that it sets.
    standardises : bool
        Whether to standardise the inputs first. Columns of 0s and 1s are never standardised.
    isolates_outliers : bool
        Whether an outlier cannot affect other rows, so that `fit` may accept a value that looks
        like a missing-value code.
    ignores_row_order : bool
        Whether to sort the rows first, so that integer weights give exactly the same model as
        repeated rows.
    result_ : Result
        After fitting, the run's result.
    predictor_ : Predictor
    inputs_ : Inputs or None
        The preprocessing, if a data frame needed any.

    Examples
    --------
    >>> class Clusters(Estimator):
    ...     problem_type = ef.find_problem("cluster")
    ...     option_names = {"n_clusters": "groups"}
    ...
    ...     def __init__(self, n_clusters=2, max_evaluations=10, random_state=0):
    ...         self.n_clusters = n_clusters
    ...         self.max_evaluations = max_evaluations
    ...         self.random_state = random_state
    ...
    ...     def fit(self, X, y=None):
    ...         return self.search(self.validate(X))
    >>> Clusters().fit([[0], [1], [2], [10], [11], [12]]).n_features_in_
    1
    """

    problem_type: ClassVar[type[TableProblem[Any]]]
    standardises: ClassVar[bool] = False
    option_names: ClassVar[Mapping[str, str]] = {}
    isolates_outliers: ClassVar[bool] = False
    ignores_row_order = False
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
        """Fit by running the problem on validated inputs.

        `rest` holds the other fields of `Samples`, and optionally `sample_weight`.
        """
        sample_weight = rest.pop("sample_weight", None)
        reader, samples = self._reader, Samples(X, **rest)
        self._check_values(samples)
        samples = self._apply_weights(samples, sample_weight)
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
        """Run scikit-learn's input checks. Return X as C-ordered floats, and y if it is given."""
        allows_nan = self.__sklearn_tags__().input_tags.allow_nan
        is_fit, finite = checks.get("reset", True), "allow-nan" if allows_nan else True
        checks |= {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}
        if is_fit:
            self._reader = None
        if is_fit and needs_reading(X, allows_nan):
            validate_data(self, X, y, skip_check_array=True)
            supervised = issubclass(self.problem_type, SupervisedProblem)
            self._reader, X = FrameReader.fit(X, self.problem_type.missing, supervised)
        elif self._reader:
            X = self._reader.matrix(X)
        elif not is_fit and not allows_nan and is_frame(X):
            checked = validate_data(self, X, y, **checks | {"ensure_all_finite": "allow-nan"})
            rows, *rest = checked if isinstance(checked, tuple) else [checked]
            rows = np.where(np.isnan(rows), getattr(self, "_means", np.nan), rows)
            return (rows, *rest) if rest else rows
        else:
            return validate_data(self, X, y, **checks)
        checks.pop("reset", None)
        return X if isinstance(y, str) else check_X_y(X, y, **checks)

    def inputs(self, X: Any) -> Floats:
        """Validate and preprocess new rows for the predictor."""
        check_is_fitted(self, "predictor_")
        names, given = list(getattr(self, "feature_names_in_", ())), column_names(X)
        if not self._reader and given and given != names and sorted(given) == sorted(names):
            X = X.select(names) if hasattr(X, "column_names") else X[names]
        rows: Floats = self.validate(X, reset=False)
        if self._range is not None:
            refuse_out_of_range(rows, *self._range, self._columns)
        return self.scaler_.scale(rows) if self.scaler_ else rows

    def _check_values(self, samples: Samples) -> None:
        X, names = samples.X, getattr(self, "feature_names_in_", range(samples.X.shape[1]))
        if self._reader:
            X, names = self._reader.inputs.unscale(X), self._reader.inputs.names
        self._columns = [f"column {name!r} of X" for name in names]
        for name, values in zip(self._columns, X.T, strict=True):
            refuse_outliers_and_codes(values, name, codes=not self.isolates_outliers)
        if len(samples.y) and not samples.classes:
            refuse_outliers_and_codes(samples.y, "y")

    def _apply_weights(self, samples: Samples, sample_weight: Any) -> Samples:
        """Repeat the rows according to `sample_weight` and the parameter `class_weight`, if any."""
        weights = None if sample_weight is None else checked_weights(sample_weight, len(samples))
        class_weight = getattr(self, "class_weight", None)
        if class_weight is not None and "class_weight" not in self.options():
            weights = np.ones(len(samples)) if weights is None else weights
            if isinstance(class_weight, str) and class_weight == "balanced":
                # Unlike `balanced_weights`, this equalises the classes' total sample weights.
                totals = np.bincount(samples.y, weights)
                weights = weights / np.where(totals, totals, 1)[samples.y]
            else:
                by_row = compute_sample_weight(class_weight, self.classes_[samples.y])
                weights = checked_weights(weights * by_row, len(samples))
        if self.ignores_row_order:
            cells = np.ascontiguousarray(np.column_stack((samples.X, samples.y)))
            order = np.argsort(cells.view(f"V{cells.strides[0]}").ravel(), kind="stable")
            samples, weights = samples[order], weights if weights is None else weights[order]
        if weights is None:
            return samples
        samples = samples.weighted(weights)
        # Integer weights must behave exactly like rows that the user repeated.
        if class_weight is None and (weights == weights.round()).all():
            samples = replace(samples, originals=None) if len(samples) == weights.sum() else samples
        if samples.classes and len(np.unique(samples.y)) < 2:
            raise UsageError("Only one class has any weight, and a classifier needs two classes.")
        return samples


class Classifier(ClassifierMixin, Estimator):
    """An `Estimator` with a classifier's `fit`, `predict` and `score`.

    A subclass may have a parameter `class_weight`: "balanced", or a dict with a weight for each
    class.

    Attributes
    ----------
    classes_ : ndarray
        After fitting, the class labels.

    Examples
    --------
    >>> class Prototypes(Classifier):
    ...     problem_type = ef.find_problem("lvq")
    ...
    ...     def __init__(self, random_state=0):
    ...         self.random_state = random_state
    >>> Prototypes().fit([[0], [1], [2], [10], [11], [12]], [*"aaabbb"]).predict([[9]]).tolist()
    ['b']
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the class labels `y`. A row counts as often as its `sample_weight`."""
        X, y = self.validate(X, y)
        return self.search(X, **self.labelled(y), sample_weight=sample_weight)

    def labelled(self, y: Array) -> dict[str, Any]:
        """Set `classes_`, and return the fields `y` and `classes` of `Samples`."""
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
    """A `Classifier` that also has `predict_proba`.

    The probabilities are the predictor's own, or its scores after calibration.

    Examples
    --------
    >>> class Prototypes(ProbabilisticClassifier):
    ...     problem_type = ef.find_problem("lvq")
    ...
    ...     def __init__(self, random_state=0):
    ...         self.random_state = random_state
    >>> model = Prototypes().fit([[0], [1], [2], [10], [11], [12]], [*"aaabbb"])
    >>> (model.predict_proba([[1]]) > 0.5).tolist()
    [[True, False]]
    """

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`."""
        X = self.inputs(X)
        probabilities: Floats = self.result_.model.probabilities(X)
        return probabilities


class Regressor(RegressorMixin, Estimator):
    """An `Estimator` with a regressor's `fit`, `predict` and `score`.

    Examples
    --------
    >>> class Network(Regressor):
    ...     problem_type = ef.find_problem("weights")
    ...
    ...     def __init__(self, max_evaluations=20, random_state=0):
    ...         self.max_evaluations = max_evaluations
    ...         self.random_state = random_state
    >>> Network().fit([[0], [1], [2], [3]], [1.0, 3.0, 5.0, 7.0]).predict([[1.5]]).shape
    (1,)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the numeric targets `y`. A row counts as often as its `sample_weight`."""
        X, y = self.validate(X, y, y_numeric=True)
        return self.search(X, y=y.astype(np.float64), sample_weight=sample_weight)

    def predict(self, X: Any) -> Floats:
        X = self.inputs(X)
        predictions: Floats = self.predictor_.predict(X)
        return predictions
