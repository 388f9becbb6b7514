"""A model's predictions for the test rows, together with those of the baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints, Rng
from evoframe.learn.baselines import Predictions, constant_baseline, linear_baseline
from evoframe.learn.metrics import named_metrics, per_class_metrics
from evoframe.learn.model import TableModel
from evoframe.learn.samples import Samples


def predictions_of(model: TableModel, X: Floats) -> Predictions:
    probabilities = model.probabilities(X) if model.has_probabilities else None
    return Predictions(np.asarray(model.predictor.predict(X)), probabilities)


@dataclass(frozen=True)
class Assessment:
    rows: Samples
    """The scored rows, without their inputs, whose preprocessing differs from fold to fold."""
    predictions: dict[str, Predictions]
    """The model's under the key `part`, followed by "linear" and "baseline"."""
    folds: Ints
    part: str
    """Which rows these are: "test", or "train" if there are no test rows."""

    @classmethod
    def of(
        cls, splits: list[tuple[TableModel, Samples, Samples]], part: str, scale: str, rng: Rng
    ) -> Self:
        """Pool the splits. Each is a model, its training rows, and the rows to score it on."""
        by_split: dict[str, list[Predictions]] = {part: [], "linear": [], "baseline": []}
        for model, train, test in splits:
            by_split[part].append(predictions_of(model, test.X))
            by_split["linear"].append(linear_baseline(train, test.X, scale == "standard", rng))
            by_split["baseline"].append(constant_baseline(train, len(test)))
        tests = [test for *_, test in splits]
        y, copies, indices = (
            np.concatenate([getattr(test, name) for test in tests])
            for name in ("y", "copies", "rows")
        )
        rows = Samples(np.empty((len(y), 0)), y, tests[0].classes, originals=copies, rows=indices)
        folds = np.repeat(np.arange(len(tests)) + 1, [*map(len, tests)])
        pooled = {name: Predictions.joined(parts) for name, parts in by_split.items()}
        return cls(rows, pooled, folds, part)

    @property
    def own(self) -> Predictions:
        """The model's predictions, as opposed to a baseline's."""
        return self.predictions[self.part]

    @cached_property
    def per_class(self) -> dict[str, dict[str, Any]]:
        return per_class_metrics(self.own, self.rows, self._has_intervals)

    def metrics(self) -> dict[str, Any]:
        metrics = named_metrics(self.predictions, self.rows, self._has_intervals)
        if self.rows.classes:
            metrics |= {f"{self.part}_{name}": value for name, value in self.per_class.items()}
        return metrics

    def columns(self, model: TableModel) -> dict[str, Array]:
        """The columns `prediction`, `probability_CLASS` for each class, and `actual`."""
        columns = model.columns_for(self.own.values, self.own.probabilities)
        return columns | {"actual": model.labelled(self.rows.y)}

    @property
    def _has_intervals(self) -> bool:
        """Training scores are optimistic, and an interval would make them look reliable."""
        return self.part == "test"
