"""Permutation importance of the table's columns."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn.assessment import predictions_of
from evoframe.learn.metrics import losses_of
from evoframe.learn.model import TableModel
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms

MAX_COLUMNS = 500
MAX_ROWS, MAX_SHUFFLED_ROWS = 2000, 60_000
"""The second limit is a total over all columns and repeats, which determines the time taken."""
MIN_REPEATS, MAX_REPEATS = 2, 10


@dataclass
class _ByColumn:
    """Wraps the model as an estimator whose X holds, for each column, the row to take it from.

    Permuting a column of X then permutes all the inputs of one category or date together.
    """

    model: TableModel
    rows: Samples
    column_of_input: Ints

    def fit(self) -> NoReturn:
        raise NotImplementedError  # scikit-learn only requires that the method exists

    def score(self, X: Ints, y: object) -> float:
        inputs = np.take_along_axis(self.rows.X, X[:, self.column_of_input], axis=0)
        loss = losses_of(predictions_of(self.model, inputs), self.rows).mean()
        return -float(loss if self.rows.classes else np.sqrt(loss))


def importances(tested: list[tuple[TableModel, Samples]], rng: Rng) -> dict[str, Floats]:
    """For each column, the increase in log loss or RMSE in each permutation of the test rows.

    The most important column comes first. The result is empty if there are over `MAX_COLUMNS`.
    """
    from sklearn.inspection import permutation_importance

    increases: dict[str, list[float]] = {}
    for model, test in tested:
        columns = Terms.of(model.inputs, test).columns()
        if len(columns) > MAX_COLUMNS:
            return {}
        row_budget = MAX_SHUFFLED_ROWS // (len(columns) * len(tested))
        rows = test.at_most(min(max(row_budget // MIN_REPEATS, 200), MAX_ROWS), rng)
        column_of_input = np.repeat(np.arange(len(columns)), [*map(len, columns.values())])
        found = permutation_importance(
            _ByColumn(model, rows, column_of_input),
            np.tile(np.arange(len(rows))[:, None], len(columns)),
            rows.y,
            n_repeats=min(max(row_budget // len(rows), MIN_REPEATS), MAX_REPEATS),
            random_state=int(rng.integers(2**32)),
        )
        for name, own in zip(columns, found.importances, strict=True):
            increases.setdefault(name, []).extend(own)
    return {
        name: np.array(increases[name])
        for name in sorted(increases, key=lambda n: -np.mean(increases[n]))
    }
