"""Which of the user's columns a model needs: how much worse it does when one is shuffled."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn.assessment import guesses_of
from evoframe.learn.metrics import losses_of
from evoframe.learn.model import TableModel
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms

MOST_COLUMNS = 500
MOST_ROWS, MOST_SHUFFLED_ROWS = 2000, 60_000
"""The latter over all columns and repeats, which is what takes the time."""
FEWEST_REPEATS, MOST_REPEATS = 2, 10


@dataclass
class _ByColumn:
    """The model, as an estimator whose X says from which row each column's cell is taken.

    So all the inputs of a category or a date are shuffled together.
    """

    model: TableModel
    rows: Samples
    owners: Ints
    """Each input's column."""

    def fit(self) -> NoReturn:
        raise NotImplementedError  # scikit-learn only asks that there be one

    def score(self, X: Ints, y: object) -> float:
        inputs = np.take_along_axis(self.rows.X, X[:, self.owners], axis=0)
        loss = losses_of(guesses_of(self.model, inputs), self.rows).mean()
        return -float(loss if self.rows.classes else np.sqrt(loss))


def importances(tested: list[tuple[TableModel, Samples]], rng: Rng) -> dict[str, Floats]:
    """For each column, the rise in log loss or RMSE in each shuffle of each model's test rows.

    Empty for a table of over `MOST_COLUMNS`.
    """
    from sklearn.inspection import permutation_importance

    rises: dict[str, list[float]] = {}
    for model, test in tested:
        columns = Terms.of(model.inputs, test).columns()
        if len(columns) > MOST_COLUMNS:
            return {}
        room = MOST_SHUFFLED_ROWS // (len(columns) * len(tested))
        rows = test.at_most(min(max(room // FEWEST_REPEATS, 200), MOST_ROWS), rng)
        owners = np.repeat(np.arange(len(columns)), [*map(len, columns.values())])
        found = permutation_importance(
            _ByColumn(model, rows, owners),
            np.tile(np.arange(len(rows))[:, None], len(columns)),
            rows.y,
            n_repeats=min(max(room // len(rows), FEWEST_REPEATS), MOST_REPEATS),
            random_state=int(rng.integers(2**32)),
        )
        for name, own in zip(columns, found.importances, strict=True):
            rises.setdefault(name, []).extend(own)
    return {name: np.array(rises[name]) for name in sorted(rises, key=lambda n: -np.mean(rises[n]))}
