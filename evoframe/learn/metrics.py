"""How good predictions are, beside knowing nothing."""

import numpy as np

from evoframe.arrays import Array
from evoframe.learn.model import Predictor
from evoframe.learn.samples import Samples


def supervised_metrics(predictor: Predictor, train: Samples, test: Samples) -> dict[str, float]:
    """Accuracy or RMSE. The baseline always answers the commonest class, or the mean."""
    name = "accuracy" if train.classes else "rmse"
    parts = {"train": train, "test": test} if len(test) else {"train": train}
    metrics = {
        f"{part}_{name}": _measure(predictor.predict(samples.X), samples)
        for part, samples in parts.items()
    }
    guess = np.bincount(train.y).argmax() if train.classes else train.y.mean()
    metrics[f"baseline_{name}"] = _measure(np.array(guess), test if len(test) else train)
    return metrics | {"train_rows": len(train), "test_rows": len(test)}


def _measure(predictions: Array, samples: Samples) -> float:
    if samples.classes:
        return float(np.mean(predictions == samples.y))
    return float(np.sqrt(np.mean(np.square(predictions - samples.y))))
