"""Test metrics of a model and its baselines, with confidence intervals."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import intervals
from evoframe.learn.baselines import Predictions
from evoframe.learn.intervals import Interval
from evoframe.learn.samples import Samples


def named_metrics(
    models: dict[str, Predictions], rows: Samples, with_intervals: bool
) -> dict[str, Any]:
    """Metrics such as `test_auc` and `test_auc_interval`, prefixed with each model's key."""
    scores = {name: scores_of(each, rows) for name, each in models.items()}
    bounds = {
        name: intervals_of(each, rows, scores[name]) if with_intervals else {}
        for name, each in models.items()
    }
    # A constant cannot rank rows, though its pooled values differ from fold to fold.
    if scores.get("baseline", {}).get("auc") is not None:
        scores["baseline"]["auc"] = 0.5
        bounds["baseline"].pop("auc", None)
    metrics: dict[str, Any] = {}
    for score in next(iter(scores.values())):
        for name in models:
            metrics[f"{name}_{score}"] = scores[name][score]
            if score in bounds[name]:
                metrics[f"{name}_{score}_interval"] = bounds[name][score]
    return metrics


def scores_of(predictions: Predictions, rows: Samples) -> dict[str, float | None]:
    """Accuracy, AUC and log loss, or RMSE, MAE and R². None where a score is undefined."""
    y, predicted, probabilities = rows.y, predictions.values, predictions.probabilities
    mean_loss = float(losses_of(predictions, rows).mean())
    if not rows.classes:
        return {
            "rmse": math.sqrt(mean_loss),
            "mae": float(np.abs(predicted - y).mean()),
            "r2": 1 - mean_loss / float(y.var()) if np.ptp(y) else None,
        }
    assert probabilities is not None
    auc = None
    if len(present := np.unique(y)) > 1:
        positives = present[-1:] if probabilities.shape[1] == 2 else present
        outranked = [
            intervals.outranked(probabilities[:, label], y == label) for label in positives
        ]
        auc = float(np.mean([shares.mean() for shares in outranked]))
    return {"accuracy": float(np.mean(predicted == y)), "auc": auc, "log_loss": mean_loss}


def intervals_of(
    predictions: Predictions, rows: Samples, scores: dict[str, float | None]
) -> dict[str, Interval]:
    """A 95% confidence interval for each of the `scores` that `scores_of` has given."""
    y, clusters, every = rows.y, rows.copies, np.ones(len(rows), bool)
    losses = losses_of(predictions, rows)
    mean_loss = intervals.of_ratio(losses, every, clusters)
    if not rows.classes:
        unexplained = intervals.of_ratio(losses, np.square(y - y.mean()), clusters)
        explained = unexplained and [1 - end for end in reversed(unexplained)]
        return {
            "rmse": mean_loss and [*map(math.sqrt, mean_loss)],
            "mae": intervals.of_ratio(np.abs(predictions.values - y), every, clusters),
            "r2": None if scores["r2"] is None else explained,
        }
    auc, probabilities = scores["auc"], predictions.probabilities
    assert probabilities is not None
    return {
        "accuracy": intervals.of_proportion(predictions.values == y, every, clusters),
        "auc": None if auc is None else intervals.of_auc(auc, probabilities, y, clusters),
        "log_loss": mean_loss,
    }


def per_class_metrics(
    predictions: Predictions, rows: Samples, with_intervals: bool
) -> dict[str, dict[str, Any]]:
    """Each class's recall and precision. None where the denominator is 0."""
    hits, metrics = predictions.values == rows.y, dict[str, dict[str, Any]]()
    for name, labels in ("recall", rows.y), ("precision", predictions.values):
        among = {label: labels == index for index, label in enumerate(rows.classes)}
        metrics[name] = {
            label: float(hits[own].mean()) if own.any() else None for label, own in among.items()
        }
        if with_intervals:
            metrics[f"{name}_interval"] = {
                label: intervals.of_proportion(hits, own, rows.copies)
                for label, own in among.items()
            }
    return metrics


def losses_of(predictions: Predictions, rows: Samples) -> Floats:
    """Each row's log loss, or its squared error."""
    if predictions.probabilities is None:
        return np.asarray(np.square(predictions.values - rows.y), np.float64)
    of_true_class = predictions.probabilities[np.arange(len(rows)), rows.y]
    losses: Floats = -np.log(of_true_class.clip(np.finfo(np.float64).eps, 1))
    return losses


def notes_on_baselines(models: dict[str, Predictions], rows: Samples) -> Iterator[str]:
    """Notes if the model does not clearly beat the constant, or clearly loses to the linear one."""
    own, linear, constant = (losses_of(models[n], rows) for n in ("test", "linear", "baseline"))
    score = "log loss" if rows.classes else "RMSE"
    if not intervals.is_clearly_below(own, constant, rows.copies):
        yield f"On the test rows the model's {score} is not clearly below the baseline's."
    if intervals.is_clearly_below(linear, own, rows.copies):
        yield f"On the test rows a linear model's {score} is clearly lower."
