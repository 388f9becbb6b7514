"""Intervals cover the true score about 95% of the time, also when rows come in groups."""

import numpy as np
import pytest

from evoframe.learn import Samples
from evoframe.learn.baselines import Predictions
from evoframe.learn.metrics import intervals_of, scores_of


def with_intervals(predictions, rows):
    scores = scores_of(predictions, rows)
    intervals = intervals_of(predictions, rows, scores)
    return {name: (score, intervals[name]) for name, score in scores.items()}


def trial(rng, rows, size, classes):
    groups = np.arange(rows) // size
    signal, noise = (rng.normal(size=rows)[groups] + rng.normal(0, 0.3, rows) for _ in range(2))
    y, predictions = signal + noise, Predictions(signal)
    if classes:
        probabilities = 1 / (1 + np.exp(1 - 1.5 * signal))
        y, predictions = (
            (y > 0.7) * 1,
            Predictions((probabilities > 0.5) * 1, np.c_[1 - probabilities, probabilities]),
        )
    return with_intervals(predictions, Samples(np.empty((rows, 0)), y, classes, originals=groups))


@pytest.mark.parametrize("size", [1, 8])
@pytest.mark.parametrize("classes", [(), ("no", "yes")])
def test_coverage(rng, size, classes):
    truth = trial(rng, 200_000, 1, classes)
    trials = [trial(rng, 80 * size, size, classes) for _ in range(200)]
    for name, (value, _) in truth.items():
        covered = np.mean([low <= value <= high for _, (low, high) in (t[name] for t in trials)])
        assert 0.89 <= covered <= 0.99, name


def test_a_perfect_score_on_few_rows_is_not_certain():
    y = np.array([0, 1] * 5)
    rows = Samples(np.empty((10, 0)), y, ("a", "b"), originals=np.arange(10))
    scores = with_intervals(Predictions(y, np.eye(2)[y] * 0.8 + 0.1), rows)
    for name in "accuracy", "auc":
        value, (low, high) = scores[name]
        assert low < 0.75 < value == high == 1
