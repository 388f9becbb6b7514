"""An evolved RBF network against k-means centres with a tuned common width and ridge outputs.

Both have 10 centres and standardised inputs, under outer 5-fold cross-validation. The peer tunes
its width and ridge by inner 5-fold cross-validation. Scores are accuracy, or R² for concrete.
"""

import sys
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler

from common import folds, load, timed, verdict
from evoframe_kernel import GeneticRBFClassifier, GeneticRBFRegressor

TABLES = "wine", "seeds", "ionosphere", "glass", "concrete"
CENTRES = 10
WIDTHS = 2.0 ** np.arange(-2.5, 2.1, 0.5)
"""In units of the rows' root-mean-square distance from their mean."""
RIDGES = 1e-6, 1e-4, 1e-2, 1


def k_means_network(X, y, X_test, y_test, seed):
    centres = KMeans(CENTRES, n_init=10, random_state=seed).fit(X).cluster_centers_
    kind, inner = Ridge if y.dtype.kind == "f" else RidgeClassifier, folds(X, y, seed)

    def hidden(rows, width):
        return np.exp(-cdist(rows, centres, "sqeuclidean") / (2 * width**2 * X.var(axis=0).sum()))

    def validated(setting):
        H, outputs = hidden(X, setting[0]), kind(setting[1])
        return np.mean([outputs.fit(H[a], y[a]).score(H[b], y[b]) for a, b in inner])

    width, ridge = max(((width, ridge) for width in WIDTHS for ridge in RIDGES), key=validated)
    return kind(ridge).fit(hidden(X, width), y).score(hidden(X_test, width), y_test)


def evolved_network(X, y, X_test, y_test, seed):
    kind = GeneticRBFRegressor if y.dtype.kind == "f" else GeneticRBFClassifier
    return kind(CENTRES, random_state=seed).fit(X, y).score(X_test, y_test)


def cross_validated(method, X, y, seed):
    scores = []
    for train, test in folds(X, y, seed):
        Z = StandardScaler().fit(X[train]).transform(X)
        scores.append(method(Z[train], y[train], Z[test], y[test], seed))
    return 100 * np.mean(scores)


def main(seed=0):
    scores = []
    for name in TABLES:
        X, y = load(name)
        seconds, ours = timed(partial(cross_validated, evolved_network, X, y, seed))
        peer = cross_validated(k_means_network, X, y, seed)
        print(
            f"{name:11} evolved {ours:.1f}, k-means {peer:.1f}; {seconds / 5:.1f} s a fit",
            flush=True,
        )
        scores.append((ours, peer))
    ours, peer = np.mean(scores, axis=0)
    verdict("RBF with 10 centres", f"{ours:.2f}", f"above k-means centres, {peer:.2f}", ours > peer)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
