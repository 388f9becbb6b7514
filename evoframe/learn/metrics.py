"""How good a model's answers are, with intervals and beside the baselines'."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.learn import intervals
from evoframe.learn.baselines import Guesses
from evoframe.learn.intervals import Interval
from evoframe.learn.samples import Samples

Scores = dict[str, tuple[float | None, Interval]]


def compared(guesses: dict[str, Guesses], rows: Samples, with_intervals: bool) -> dict[str, Any]:
    """Metrics such as `test_auc` and `test_auc_interval`, for guesses named as in `test`."""
    scores = {name: scores_of(each, rows) for name, each in guesses.items()}
    metrics: dict[str, Any] = {}
    for score in next(iter(scores.values())):
        for name, own in scores.items():
            value, interval = own[score]
            is_constant = name == "baseline" and score == "auc" and value is not None
            metrics[f"{name}_{score}"] = 0.5 if is_constant else value
            if with_intervals and not is_constant:
                metrics[f"{name}_{score}_interval"] = interval
    return metrics


def scores_of(guesses: Guesses, rows: Samples) -> Scores:
    return _of_classes(guesses, rows) if rows.classes else _of_quantities(guesses, rows)


def by_class(guesses: Guesses, rows: Samples) -> dict[str, dict[str, Any]]:
    """Each class's recall and precision with their intervals. None where no row could show one."""
    from sklearn.metrics import precision_recall_fscore_support

    labels, said = np.arange(len(rows.classes)), guesses.predictions
    precision, recall, *_ = precision_recall_fscore_support(
        rows.y, said, labels=labels, zero_division=np.nan
    )
    metrics: dict[str, dict[str, Any]] = {}
    for name, shares, among in ("recall", recall, rows.y), ("precision", precision, said):
        values = [None if math.isnan(share) else float(share) for share in shares]
        ranges = [intervals.of_share(said == rows.y, among == c, rows.copies) for c in labels]
        metrics[name] = dict(zip(rows.classes, values, strict=True))
        metrics[f"{name}_interval"] = dict(zip(rows.classes, ranges, strict=True))
    return metrics


def losses_of(guesses: Guesses, rows: Samples) -> Floats:
    """Each row's log loss, or its squared error."""
    if guesses.probabilities is None:
        return np.asarray(np.square(guesses.predictions - rows.y), np.float64)
    shares = guesses.probabilities[np.arange(len(rows)), rows.y]
    losses: Floats = -np.log(shares.clip(np.finfo(np.float64).eps, 1))
    return losses


def verdicts(guesses: dict[str, Guesses], rows: Samples) -> Iterator[str]:
    """What to say if the model is no gain over a baseline."""
    model, line, nothing = (losses_of(guesses[n], rows) for n in ("test", "linear", "baseline"))
    score = "log loss" if rows.classes else "RMSE"
    if not intervals.is_clearly_below(model, nothing, rows.copies):
        yield f"On the test rows the model's {score} is not clearly below the baseline's."
    if intervals.is_clearly_below(line, model, rows.copies):
        yield f"On the test rows a linear model's {score} is clearly lower."


def _of_classes(guesses: Guesses, rows: Samples) -> Scores:
    from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

    shares, y, sets, every = guesses.probabilities, rows.y, rows.copies, np.ones(len(rows), bool)
    assert shares is not None
    hits = intervals.of_share(guesses.predictions == y, every, sets)
    scores: Scores = {"accuracy": (accuracy_score(y, guesses.predictions), hits)}
    scores["auc"] = None, None
    if len(present := np.unique(y)) > 1:
        ranked = present[-1:] if shares.shape[1] == 2 else present
        auc = float(np.mean([roc_auc_score(y == label, shares[:, label]) for label in ranked]))
        scores["auc"] = auc, intervals.of_auc(auc, shares, y, sets)
    loss = log_loss(y, shares, labels=np.arange(shares.shape[1]))
    return scores | {"log_loss": (loss, intervals.of_ratio(losses_of(guesses, rows), every, sets))}


def _of_quantities(guesses: Guesses, rows: Samples) -> Scores:
    from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

    said, y, sets, every = guesses.predictions, rows.y, rows.copies, np.ones(len(rows))
    squares = losses_of(guesses, rows)
    mse = intervals.of_ratio(squares, every, sets)
    unexplained = intervals.of_ratio(squares, np.square(y - y.mean()), sets)
    explained = unexplained and [1 - end for end in reversed(unexplained)]
    return {
        "rmse": (root_mean_squared_error(y, said), mse and [*map(math.sqrt, mse)]),
        "mae": (mean_absolute_error(y, said), intervals.of_ratio(np.abs(said - y), every, sets)),
        "r2": (r2_score(y, said), explained) if np.ptp(y) else (None, None),
    }
