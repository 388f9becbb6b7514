"""What the benchmarks share: the data, a stopwatch and the table of verdicts."""

import os
import statistics
import sys
import time
import tracemalloc
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

DATA = Path(os.environ.get("EVOFRAME_DATA", Path(__file__).parents[1] / "../shared/data")).resolve()


def data_file(name):
    if not (DATA / name).exists():
        sys.exit(f"{name} is needed: point EVOFRAME_DATA at the folder of public data sets.")
    return DATA / name


def load(name):
    """A tidy data set as X and y, with categories as 0/1 columns and gaps filled by the median."""
    import pandas as pd

    table = pd.read_csv(data_file(f"{name}.csv"), na_values="?", keep_default_na=False)
    X = pd.get_dummies(table.iloc[:, :-1], dtype=float)
    return X.fillna(X.median()).to_numpy(float), table.iloc[:, -1].to_numpy()


def folds(X, y, seed=0):
    """Five shuffled folds, stratified unless y is a quantity."""
    from sklearn.model_selection import KFold, StratifiedKFold

    kind = KFold if y.dtype.kind == "f" else StratifiedKFold
    return list(kind(5, shuffle=True, random_state=seed).split(X, y))


def timed(function, repeats=1):
    """The median seconds of a call, and what the last one returned."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = function()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), value


def verdict(what, measured, required, met):
    print(f"{'met ' if met else 'MISS'} | {what} | {measured} | required: {required}", flush=True)


def digits_gained(gaps):
    """The score of gaps that are shares of random search's: 1 for a thousandth or less."""
    return -np.log10(np.clip(gaps, 1e-3, 1)) / 3


def peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def side_by_side(searches, seeds):
    """Each search's median seconds and value. They take turns, as a machine's speed drifts."""
    for search in searches:
        search(0)  # compile and warm up
    runs = [[timed(lambda f=search, s=seed: f(s)) for search in searches] for seed in seeds]
    return [
        tuple(map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)
    ]


def score_row(tasks, seeds, name, search, part=None):
    """Print the mean score on each group of tasks, and return that on all.

    `part` is a name within `evoframe.algorithms`, and what stands in for it meanwhile.
    """
    with patch(f"evoframe.algorithms.{part[0]}", part[1]) if part else nullcontext():
        means = [
            statistics.fmean(task.score(search, seed) for task in group for seed in range(seeds))
            for group in tasks
        ]
    overall = statistics.fmean(means)
    print(name, *(f"{mean:.2f}" for mean in (*means, overall)), sep=" | ", flush=True)
    return overall
