"""Models' answers for the rows that they did not learn from, beside the baselines' answers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Rng
from evoframe.learn.baselines import Guesses, knowing_nothing, linear
from evoframe.learn.metrics import by_class, compared
from evoframe.learn.model import TableModel
from evoframe.learn.samples import Samples


def guesses_of(model: TableModel, X: Floats) -> Guesses:
    shares = model.probabilities(X) if model.has_probabilities else None
    return Guesses(np.asarray(model.predictor.predict(X)), shares)


@dataclass(frozen=True)
class Assessment:
    rows: Samples
    """Without their inputs, which differ from fold to fold."""
    guesses: dict[str, Guesses]
    """By `part`, and then by `linear` and `baseline`."""
    folds: Ints
    part: str
    """What the rows are: test, or train where there are no others."""

    @classmethod
    def of(
        cls, trials: list[tuple[TableModel, Samples, Samples]], part: str, scale: str, rng: Rng
    ) -> Self:
        """Each trial is a model, its training rows, and the rows on which it is judged."""
        guesses: dict[str, list[Guesses]] = {part: [], "linear": [], "baseline": []}
        for model, train, test in trials:
            guesses[part].append(guesses_of(model, test.X))
            guesses["linear"].append(linear(train, test.X, scale == "standard", rng))
            guesses["baseline"].append(knowing_nothing(train, len(test)))
        tests = [test for *_, test in trials]
        y, copies, places = (
            np.concatenate([getattr(test, name) for test in tests])
            for name in ("y", "copies", "rows")
        )
        rows = Samples(np.empty((len(y), 0)), y, tests[0].classes, originals=copies, rows=places)
        folds = np.repeat(np.arange(len(tests)) + 1, [*map(len, tests)])
        return cls(rows, {name: Guesses.joined(own) for name, own in guesses.items()}, folds, part)

    @property
    def own(self) -> Guesses:
        return self.guesses[self.part]

    def metrics(self) -> dict[str, Any]:
        """Scores on training rows get no interval, which would lend them a false authority."""
        is_test = self.part == "test"
        metrics = compared(self.guesses, self.rows, is_test)
        each = by_class(self.own, self.rows) if self.rows.classes else {}
        return metrics | {
            f"{self.part}_{name}": value
            for name, value in each.items()
            if is_test or not name.endswith("interval")
        }

    def columns(self, model: TableModel) -> dict[str, Array]:
        """`prediction`, each `probability_CLASS`, and `actual`."""
        columns = model.columns_for(self.own.predictions, self.own.probabilities)
        return columns | {"actual": model.labelled(self.rows.y)}
