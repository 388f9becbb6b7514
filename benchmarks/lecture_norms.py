"""The comparison of four norms and backpropagation in Kuri's lecture (2001), against its figures.

Only its first wine split can be reconstructed. Its second, and its sales series, are not known.
"""

import numpy as np

import evoframe as ef
from common import data_file, load, verdict
from evoframe.learn import hold_out
from evoframe_neural import GeneticMLPClassifier

METHODS = {name: {"norm": name} for name in ("mee", "mae", "mse", "sae")}
METHODS["backprop"] = {"norm": "mse", "algorithm": "backprop"}
# The lecture's figures in training and in the test, in the order of METHODS.
THREE_WINES = (148, 11), (159, 14), (146, 12), (159, 14), (155, 13)
TWO_WINES = (26, 7), (43, 6), (51, 8), (48, 9), (44, 9)
SALES = (10.62, 5.74), (5.27, 9.34), (5.26, 10.04), (5.68, 9.50), (3.35, 17.67)
# The wines, counted from 1, that a public copy of the lecture's 160 training rows lacks.
TEST_WINES = [7, 22, 26, 38, 42, 44, 62, 72, 74, 84, 96, 119, 131, 135, 145, 156, 161, 174]
SERIES = "airline", "champagne", "car_sales"


def compared(lecture):
    return zip(METHODS, METHODS.values(), lecture, strict=True)


def count_correct(X, y, test, **options):
    """How many training rows and how many test rows a network gets right."""
    hits = GeneticMLPClassifier(**options).fit(X[~test], y[~test]).predict(X) == y
    return hits[~test].sum(), hits[test].sum()


def three_wines():
    X, y = load("wine")
    test = np.isin(np.arange(len(y)) + 1, TEST_WINES)
    for name, options, theirs in compared(THREE_WINES):
        runs = [count_correct(X, y, test, **options, random_state=seed) for seed in range(10)]
        train, tested = np.median(runs, axis=0)
        what = f"the lecture's wine split, 13-5-3, {name}, median of 10 seeds"
        measured = (
            f"{train:g} of 160 and {tested:g} of 18; the lecture: {theirs[0]} and {theirs[1]}"
        )
        if name == "backprop":
            print(f"     | {what} | {measured}", flush=True)
        else:
            verdict(what, measured, "159 and 15", train >= 159 and tested >= 15)


def two_wines():
    X, y = load("wine")
    pair = np.isin(y, np.unique(y)[:2])
    X, y = X[pair, :3], y[pair]

    def on_a_seeded_split(seed, options):
        rng = np.random.default_rng(seed)
        rows = hold_out(y, 66, rng)
        test = hold_out(y[rows], 12, rng)
        return count_correct(X[rows], y[rows], test, hidden=2, **options, random_state=seed)

    for name, options, theirs in compared(TWO_WINES):
        train, tested = np.median([on_a_seeded_split(seed, options) for seed in range(10)], axis=0)
        what = f"two wines by three features, 3-2-2, {name}, median of 10 seeded splits"
        measured = f"{train:g} of 54 and {tested:g} of 12; the lecture: {theirs[0]} and {theirs[1]}"
        print(f"     | {what} | {measured}", flush=True)


def monthly_series():
    def errors(series, seed, options):
        data = data_file(f"{series}.csv")
        metrics = ef.run("forecast", data=data, bare=True, seed=seed, **options).metrics
        return metrics["train_mape"], metrics["test_mape"]

    for name, options, theirs in compared(SALES):
        ours = [np.median([errors(s, seed, options) for seed in range(3)], axis=0) for s in SERIES]
        figures = zip((*SERIES, "the lecture's own series"), (*ours, theirs), strict=True)
        measured = "; ".join(f"{series}: {a:.2f}% and {b:.2f}%" for series, (a, b) in figures)
        what = f"training and test months, 12-2-1, {name}, median of 3 seeds"
        print(f"     | {what} | {measured}", flush=True)


if __name__ == "__main__":
    three_wines()
    two_wines()
    monthly_series()
