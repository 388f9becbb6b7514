"""`GeneticSVC` against a grid-searched `SVC`, on tables as they are and with columns of noise.

Both get standardised inputs, under outer 5-fold cross-validation. The grid has 6 values of C and 7
of gamma, chosen by inner 5-fold cross-validation.
"""

import sys
from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from common import folds, load, timed, verdict
from evoframe_kernel import GeneticSVC

GRID = {"C": 2.0 ** np.arange(-2, 9, 2), "gamma": 2.0 ** np.arange(-11, 2, 2)}


def accuracy(model, X, y, seed):
    pipeline = make_pipeline(StandardScaler(), model)
    return 100 * cross_val_score(pipeline, X, y, cv=folds(X, y, seed), error_score="raise").mean()


def compare(names, noise, least_lead, seed):
    # Shuffled, since unshuffled folds of an ordered table would mislead the peer.
    grid = GridSearchCV(SVC(), GRID, cv=StratifiedKFold(5, shuffle=True, random_state=seed))
    scores = []
    for name in names:
        X, y = load(name)
        X = np.column_stack((X, np.random.default_rng(seed).normal(size=(len(X), noise))))
        seconds, ours = timed(partial(accuracy, GeneticSVC(random_state=seed), X, y, seed))
        peer_seconds, peer = timed(partial(accuracy, grid, X, y, seed))
        times = f"{seconds / 5:.1f} s and {peer_seconds / 5:.1f} s a fit"
        print(f"{name:11} evolved {ours:.1f}, grid {peer:.1f}; {times}", flush=True)
        scores.append((ours, peer))
    ours, peer = np.mean(scores, axis=0)
    what = f"SVM with {noise} columns of noise" if noise else "SVM on the tables as they are"
    measured = f"{ours:.2f} against {peer:.2f}, {ours - peer:+.2f} points"
    verdict(what, measured, f"{least_lead:+g} or more", ours - peer >= least_lead)


def main(seed=0):
    compare(["wine", "seeds", "ionosphere", "sonar"], 0, -0.5, seed)
    compare(["wine", "seeds", "iris"], 30, 2, seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
