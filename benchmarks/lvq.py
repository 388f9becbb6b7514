"""`lvq`: the mushroom exercise, and the speed of lvq1 against a plain NumPy loop."""

import numpy as np
from sklearn.preprocessing import scale

import evoframe as ef
from common import data_file, load, timed, verdict
from evoframe.learn import Samples
from evoframe_kohonen import LVQClassifier, VectorQuantisation

PROTOTYPES, TEST_ROWS, SEEDS = 10, 1354, range(10)
EPOCHS, RATE = 40, 0.03


def accuracies(split, **options):
    data = data_file("raw/agaricus-lepiota.data")
    options |= {"target": 1, "prototypes": PROTOTYPES, "test_size": TEST_ROWS, "split": split}
    runs = (ef.run("lvq", data=data, seed=seed, **options) for seed in SEEDS)
    return [run.metrics["test_accuracy"] for run in runs]


def summary(scores):
    return f"{np.median(scores):.2%} ({min(scores):.2%} to {max(scores):.2%})"


def mushrooms():
    for split, required in ("shuffled", 0.999), ("ordered", 0.97):
        scores = accuracies(split)
        what = f"mushrooms, {split} split, median of 10 seeds"
        verdict(what, summary(scores), f"{required:.1%}", np.median(scores) >= required)
    print(f"     | the exercise's vq, ordered | {summary(accuracies('ordered', algorithm='vq'))}")


def plain_epoch(candidate, X, y, order, rates):
    prototypes, classes = candidate["prototypes"].copy(), candidate["classes"]
    for row, rate in zip(order, rates, strict=True):
        steps = X[row] - prototypes
        k = (steps * steps).sum(axis=1).argmin()
        prototypes[k] += (rate if classes[k] == y[row] else -rate) * steps[k]


def lvq1_speed(name, X, y):
    """The same epoch from the same start. A whole fit also finds a start and scores each epoch."""
    (classes, y), rng = np.unique(y, return_inverse=True), np.random.default_rng(0)
    lvq = VectorQuantisation(samples=Samples(X, y, tuple(classes)))
    lvq.prepare(rng)
    start = {"prototypes": lvq.encoding().first, "classes": np.array(lvq.encoding().classes)}
    order, rates = rng.permutation(len(X)), np.linspace(RATE, 0, len(X))
    model = LVQClassifier(epochs=EPOCHS, algorithm="lvq1", random_state=0).fit(X, y)

    ours = len(X) / timed(lambda: lvq.training_set.lvq1(start, order, rates), 41)[0]
    plain = len(X) / timed(lambda: plain_epoch(start, X, y, order, rates), 7)[0]
    whole = EPOCHS * len(X) / timed(lambda: model.fit(X, y), 7)[0]
    verdict(
        f"lvq1 on {name}, {lvq.count} prototypes of {X.shape[1]} inputs",
        f"{ours / plain:.0f}× ({ours:,.0f} updates a second; NumPy {plain:,.0f}); "
        f"over a whole fit {whole / plain:.0f}×",
        "30×",
        ours >= 30 * plain,
    )


if __name__ == "__main__":
    mushrooms()
    lvq1_speed("mushrooms", *load("mushroom"))
    X, y = load("letter")
    lvq1_speed("letter", scale(X), y)
