"""The saved model: how to read a table, and what to answer for its rows."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.tables import Inputs, ReadOptions, read_table


class Predictor(Protocol):
    """The problem's own part of a model: a frozen dataclass of arrays and JSON values.

    It may also have `details(X)`, giving further columns for `evoframe predict` by name.
    """

    def predict(self, X: Floats, /) -> Array:
        """For each row of inputs, its class's place among the classes, or any other number."""


@dataclass(frozen=True)
class TableModel:
    predictor: Any
    inputs: Inputs | None = None
    """None where the problem was given its samples, and read no table."""
    columns: tuple[str, ...] = ()
    """The columns of the table that it learnt from."""
    target: str | None = None
    classes: tuple[str, ...] = ()

    def predict(self, data: Any, **reading: Any) -> Array:
        """The answer for each row of a table: a path, a DataFrame or an array.

        `reading` takes the options for reading a file, such as `sep`.
        """
        return self._labelled(self.predictor.predict(self.matrix(data, **reading)))

    def answers(self, data: Any, **reading: Any) -> dict[str, Array]:
        """The column `prediction`, and any others that the predictor offers."""
        X = self.matrix(data, **reading)
        details = self.predictor.details(X) if hasattr(self.predictor, "details") else {}
        return {"prediction": self._labelled(self.predictor.predict(X)), **details}

    def matrix(self, data: Any, **reading: Any) -> Floats:
        """The table as the predictor's inputs."""
        if self.inputs is None:
            return np.asarray(data, np.float64)
        table = read_table(data, ReadOptions(**reading), like=self.columns, target=self.target)
        return self.inputs.transform(table)

    def _labelled(self, answers: Array) -> Array:
        if not self.classes:
            return answers
        # Labels that are plainly integers compare equal to the user's own column as integers.
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)
        labels: Array = np.array(self.classes).astype(np.int64 if whole else object)[answers]
        return labels
