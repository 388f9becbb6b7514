"""The saved model: how to read a table, and what to answer for its rows."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.errors import MOST_LISTED, UsageError
from evoframe.learn.calibration import Calibration, class_scores
from evoframe.learn.identifiers import as_spelt, beside, identifying
from evoframe.tables import Column, Inputs, ReadOptions, Table, limits, read_table
from evoframe.tables.cells import loosely
from evoframe.tables.drift import check_new_rows
from evoframe.tables.kinds import names_an_identifier


class Predictor(Protocol):
    """The problem's own part of a model: a frozen dataclass of arrays and JSON values."""

    def predict(self, X: Floats, /) -> Array:
        """For each row of inputs, its class's place among the classes, or any other number."""


class DetailedPredictor(Protocol):
    """What a predictor may offer besides."""

    def details(self, X: Floats, /) -> dict[str, Array]:
        """Further columns for `evoframe predict`, by name."""


@dataclass(frozen=True)
class TableModel:
    """What a table problem has learnt. Its methods take a path, a data frame or an array.

    They also take the options for reading a file, such as `sep`. A column that is mostly unlike
    the training table's is refused, unless `strict=False`; a few odd cells give a warning.
    """

    predictor: Any
    inputs: Inputs | None = None
    """None where the problem was given its samples, and read no table."""
    columns: tuple[str, ...] = ()
    """The columns of the table that it learnt from."""
    target: str | None = None
    classes: tuple[str, ...] = ()
    answers_bools: bool = False
    calibration: Calibration | None = None
    identifiers: tuple[str, ...] = ()
    """The columns that told that table's rows apart."""

    @limits.within_memory()
    def predict(self, data: Any, **reading: Any) -> Array:
        """The class or quantity of each row.

        result.model.predict("new.csv")
        """
        return self.labelled(self.predictor.predict(self.matrix(data, **reading)))

    @limits.within_memory()
    def predict_proba(self, data: Any, **reading: Any) -> Floats:
        """For each row, the probability of each of `classes`.

        risk = result.model.predict_proba("new.csv")[:, result.model.classes.index("yes")]
        """
        if not self.classes:
            raise UsageError("This model predicts no classes, so it has no probabilities.")
        if not self.has_probabilities:
            raise UsageError("This model was saved without probabilities. Train it again.")
        return self.probabilities(self.matrix(data, **reading))

    @limits.within_memory()
    def answers(
        self, data: Any, *, keep: str | Sequence[str | int] = (), **reading: Any
    ) -> dict[str, Array]:
        """The columns of `evoframe predict`, by name.

        They are `prediction`, a `probability_CLASS` for each class, any that the predictor adds,
        the table's identifiers, and the columns that `keep` names.

            pd.DataFrame(result.model.answers("new.csv", keep=["state"]))
        """
        X, table = self._read(data, **reading)
        offered = getattr(self.predictor, "details", None)
        shares = self.probabilities(X) if self.has_probabilities else None
        answers = self.columns_for(self.predictor.predict(X), shares)
        answers |= offered(X) if callable(offered) else {}
        if table is None:
            return answers
        kept = map(table.column, [keep] if isinstance(keep, str | int) else keep)
        return beside(answers, as_spelt([*self._identifiers_in(table), *kept]))

    def matrix(self, data: Any, **reading: Any) -> Floats:
        """The table as the predictor's inputs."""
        return self._read(data, **reading)[0]

    @property
    def has_probabilities(self) -> bool:
        offered = getattr(self.predictor, "probabilities", None)
        return bool(self.classes) and (self.calibration is not None or callable(offered))

    def probabilities(self, X: Floats) -> Floats:
        """As `predict_proba`, for a matrix of the predictor's inputs."""
        if self.calibration is None:
            return np.asarray(self.predictor.probabilities(X), np.float64)
        scores = class_scores(self.predictor, X, len(self.classes))
        return self.calibration.probabilities(scores, self.predictor.predict(X))

    def columns_for(self, predictions: Array, probabilities: Floats | None) -> dict[str, Array]:
        """The columns `prediction` and `probability_CLASS`."""
        shares = () if probabilities is None else zip(self.classes, probabilities.T, strict=True)
        columns = {f"probability_{name}": column for name, column in shares}
        return {"prediction": self.labelled(predictions), **columns}

    def labelled(self, answers: Array) -> Array:
        """The predictor's answers as the table spells them."""
        if not self.classes:
            return answers
        if self.answers_bools:
            return np.asarray(np.array(self.classes)[answers] == "True")
        # Labels that are plainly integers compare equal to the user's own column as integers.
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
            more = [f"So too in {len(findings) - MOST_LISTED:,} more."] * (
                len(findings) > MOST_LISTED
            )
            warnings.warn("\n".join(findings[:MOST_LISTED] + more), stacklevel=5)
        return X, whole

    def _identifiers_in(self, table: Table) -> list[Column]:
        """A few rows do not show what is an identifier, so those of training count by name."""
        assert self.inputs is not None
        known, inputs = set(map(loosely, self.identifiers)), self.inputs.find(table)
        others = [c for c in table.columns if c not in inputs and c.name != self.target]
        found = identifying(others) + [c for c in others if names_an_identifier(c.name)]
        return [column for column in others if loosely(column.name) in known or column in found]
