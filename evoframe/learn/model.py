"""The saved model: the preprocessing of a table, and the predictor that follows it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.errors import MAX_LISTED, UsageError
from evoframe.learn.calibration import Calibration, class_scores, has_method
from evoframe.learn.identifiers import as_spelt, beside, row_identifiers
from evoframe.tables import Column, Inputs, ReadOptions, Table, limits, read_table
from evoframe.tables.cells import name_key
from evoframe.tables.drift import check_new_rows
from evoframe.tables.kinds import names_an_identifier


class Predictor(Protocol):
    """The protocol of a trained predictor: a frozen dataclass with a method `predict(X)`.

    Its fields must be arrays or JSON values, so that it can be saved. It may also have the methods
    `probabilities(X)`, `class_scores(X)` and `details(X)`. `X` is the preprocessed feature matrix.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> @dataclass(frozen=True)
    ... class Threshold:
    ...     cut: float
    ...
    ...     def predict(self, X):
    ...         return (X[:, 0] > self.cut).astype(int)
    >>> Threshold(0.5).predict(np.array([[0.2], [0.9]]))
    array([0, 1])
    """

    def predict(self, X: Floats, /) -> Array:
        """For each row of X, a class index or a number."""


class DetailedPredictor(Protocol):
    """An optional method of a predictor."""

    def details(self, X: Floats, /) -> dict[str, Array]:
        """Further columns for `evoframe predict`, by name."""


@dataclass(frozen=True)
class TableModel:
    """The trained model of a table problem, as found in `result.model`.

    Its methods take a path, a data frame or an array, and any of the `ReadOptions` as keywords,
    such as `sep`. A column that is mostly unlike the training table's raises `UsageError`, unless
    `strict=False`. A few unexpected cells give a warning.

    Attributes
    ----------
    predictor : Predictor
    inputs : Inputs or None
        The fitted preprocessing. None if the problem was given `samples` instead of a table.
    columns : tuple of str
        The names of all the training table's columns.
    target : str or None
    classes : tuple of str
        The class labels. Empty unless the model predicts classes.
    answers_bools : bool
        Whether the labels are returned as booleans.
    calibration : Calibration or None
    identifiers : tuple of str
        The names of the training table's identifier columns.

    Examples
    --------
    >>> model = ef.run("lvq", data="sklearn:iris", seed=1).model
    >>> model.predict([[5.1, 3.5, 1.4, 0.2]])
    array([0])
    >>> model.predict_proba("sklearn:iris").shape
    (150, 3)
    """

    predictor: Any
    inputs: Inputs | None = None
    columns: tuple[str, ...] = ()
    target: str | None = None
    classes: tuple[str, ...] = ()
    answers_bools: bool = False
    calibration: Calibration | None = None
    identifiers: tuple[str, ...] = ()

    @limits.within_memory()
    def predict(self, data: Any, **reading: Any) -> Array:
        """Return the predicted class label or number for each row of `data`."""
        return self.labelled(self.predictor.predict(self.matrix(data, **reading)))

    @limits.within_memory()
    def predict_proba(self, data: Any, **reading: Any) -> Floats:
        """Return an array with a row for each row of `data`, and a column for each of `classes`."""
        if not self.classes:
            raise UsageError("This model predicts no classes, so it has no probabilities.")
        if not self.has_probabilities:
            raise UsageError("This model was saved without probabilities. Train it again.")
        return self.probabilities(self.matrix(data, **reading))

    @limits.within_memory()
    def answers(
        self, data: Any, *, keep: str | Sequence[str | int] = (), **reading: Any
    ) -> dict[str, Array]:
        """Return the output columns of `evoframe predict` by name, ready for `pandas.DataFrame`.

        They are `prediction`, a `probability_CLASS` for each class, any that the predictor adds,
        the table's identifiers, and the columns that `keep` names.
        """
        X, table = self._read(data, **reading)
        probabilities = self.probabilities(X) if self.has_probabilities else None
        answers = self.columns_for(self.predictor.predict(X), probabilities)
        if has_method(self.predictor, "details"):
            answers |= self.predictor.details(X)
        if table is None:
            return answers
        return beside(answers, as_spelt([*self._identifiers_in(table), *table.select(keep)]))

    def matrix(self, data: Any, **reading: Any) -> Floats:
        """Return the preprocessed feature matrix that the predictor takes."""
        return self._read(data, **reading)[0]

    @property
    def has_probabilities(self) -> bool:
        has_own = has_method(self.predictor, "probabilities")
        return bool(self.classes) and (self.calibration is not None or has_own)

    def probabilities(self, X: Floats) -> Floats:
        """Like `predict_proba`, for a matrix that is already preprocessed."""
        if self.calibration is None:
            return np.asarray(self.predictor.probabilities(X), np.float64)
        scores = class_scores(self.predictor, X, len(self.classes))
        return self.calibration.probabilities(scores, self.predictor.predict(X))

    def columns_for(self, predictions: Array, probabilities: Floats | None) -> dict[str, Array]:
        """The columns `prediction` and `probability_CLASS`."""
        pairs = () if probabilities is None else zip(self.classes, probabilities.T, strict=True)
        columns = {f"probability_{name}": column for name, column in pairs}
        return {"prediction": self.labelled(predictions), **columns}

    def labelled(self, answers: Array) -> Array:
        """Convert class indices to the table's labels. Regression outputs are left as they are."""
        if not self.classes:
            return answers
        if self.answers_bools:
            return np.asarray(np.array(self.classes)[answers] == "True")
        # Return integer labels as integers, so that they compare equal to the user's column.
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)
        labels: Array = np.array(self.classes).astype(np.int64 if whole else object)[answers]
        return labels

    def _read(self, data: Any, strict: bool = True, **reading: Any) -> tuple[Floats, Table | None]:
        if self.inputs is None:
            return np.asarray(data, np.float64), None
        whole = read_table(data, ReadOptions(**reading), like=self.columns, target=self.target)
        table = self.inputs.as_trained(whole)
        X = self.inputs.transform(table)
        if findings := check_new_rows(self.inputs, table, strict=strict):
            if len(findings) > MAX_LISTED:
                findings[MAX_LISTED:] = [f"There are {len(findings) - MAX_LISTED:,} more."]
            warnings.warn("\n".join(findings), stacklevel=5)
        return X, whole

    def _identifiers_in(self, table: Table) -> list[Column]:
        """The identifier columns. A few rows cannot reveal one, so match the training names too."""
        assert self.inputs is not None
        known, inputs = set(map(name_key, self.identifiers)), self.inputs.find(table)
        others = [c for c in table.columns if c not in inputs and c.name != self.target]
        found = row_identifiers(others) + [c for c in others if names_an_identifier(c.name)]
        return [column for column in others if name_key(column.name) in known or column in found]
