"""Permutation importance of the table's columns."""

import numpy as np

from evoframe.arrays import Floats, Rng
from evoframe.learn.assessment import predictions_of
from evoframe.learn.metrics import losses_of
from evoframe.learn.model import TableModel
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms

MAX_COLUMNS = 500
MAX_ROWS, MAX_SHUFFLED_ROWS = 2000, 60_000
"""The second limit is a total over all columns and repeats, which determines the time taken."""
MIN_REPEATS, MAX_REPEATS = 2, 10


def importances(tested: list[tuple[TableModel, Samples]], rng: Rng) -> dict[str, Floats]:
    """For each column, the increase in log loss or RMSE in each permutation of the test rows.

    The most important column comes first. The result is empty if there are over `MAX_COLUMNS`.
    """
    increases: dict[str, list[float]] = {}
    for model, test in tested:
        columns = Terms.of(model.inputs, test).columns()
        if len(columns) > MAX_COLUMNS:
            return {}
        row_budget = MAX_SHUFFLED_ROWS // (len(columns) * len(tested))
        rows = test.at_most(min(max(row_budget // MIN_REPEATS, 200), MAX_ROWS), rng)
        repeats = min(max(row_budget // len(rows), MIN_REPEATS), MAX_REPEATS)
        before = _loss(model, rows.X, rows)
        for name, inputs in columns.items():  # A category's or a date's inputs move together.
            X = rows.X.copy()
            for _ in range(repeats):
                X[:, inputs] = rng.permutation(rows.X[:, inputs])
                increases.setdefault(name, []).append(_loss(model, X, rows) - before)
    return {
        name: np.array(increases[name])
        for name in sorted(increases, key=lambda n: -np.mean(increases[n]))
    }


def _loss(model: TableModel, X: Floats, rows: Samples) -> float:
    loss = losses_of(predictions_of(model, X), rows).mean()
    return float(loss if rows.classes else np.sqrt(loss))
