"""The saved model: how to read a table, and what to answer for its rows."""

import re
import warnings
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.errors import MOST_LISTED
from evoframe.tables import Inputs, ReadOptions, limits, read_table
from evoframe.tables.drift import check_new_rows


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
    predictor: Any
    inputs: Inputs | None = None
    """None where the problem was given its samples, and read no table."""
    columns: tuple[str, ...] = ()
    """The columns of the table that it learnt from."""
    target: str | None = None
    classes: tuple[str, ...] = ()
    answers_bools: bool = False

    @limits.within_memory()
    def predict(self, data: Any, **reading: Any) -> Array:
        """The answer for each row of a table: a path, a DataFrame or an array.

        `reading` takes the options for reading a file, such as `sep`. A column that is mostly
        unlike the training table's is refused, unless `strict=False`; odd cells give a warning.
        """
        return self._labelled(self.predictor.predict(self.matrix(data, **reading)))

    @limits.within_memory()
    def answers(self, data: Any, **reading: Any) -> dict[str, Array]:
        """The column `prediction`, and any others that the predictor offers."""
        X = self.matrix(data, **reading)
        offered = getattr(self.predictor, "details", None)
        details = offered(X) if callable(offered) else {}
        return {"prediction": self._labelled(self.predictor.predict(X)), **details}

    def matrix(self, data: Any, *, strict: bool = True, **reading: Any) -> Floats:
        """The table as the predictor's inputs."""
        if self.inputs is None:
            return np.asarray(data, np.float64)
        table = read_table(data, ReadOptions(**reading), like=self.columns, target=self.target)
        table = self.inputs.as_trained(table)
        X = self.inputs.transform(table)
        if findings := check_new_rows(self.inputs, table, strict=strict):
            more = [f"So too in {len(findings) - MOST_LISTED:,} more."] * (
                len(findings) > MOST_LISTED
            )
            warnings.warn("\n".join(findings[:MOST_LISTED] + more), stacklevel=4)
        return X

    def _labelled(self, answers: Array) -> Array:
        if not self.classes:
            return answers
        if self.answers_bools:
            return np.asarray(np.array(self.classes)[answers] == "True")
        # Labels that are plainly integers compare equal to the user's own column as integers.
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)
        labels: Array = np.array(self.classes).astype(np.int64 if whole else object)[answers]
        return labels
