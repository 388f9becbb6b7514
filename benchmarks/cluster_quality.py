"""The sums of squares that `GeneticClustering` reaches, against known optima and two peers."""

import numpy as np
from bkmeans import BKMeans
from sklearn.cluster import KMeans

from common import load, timed, verdict
from evoframe_cluster import GeneticClustering

IRIS = 152.348, 78.8514, 57.2285, 46.4462, 39.0400, 34.2982, 29.9889, 27.7861, 25.8340
GLASS = {30: 63.2478, 40: 39.4983, 50: 26.7675}
TABLES = {"a3": 50, "segment": 30, "ionosphere": 20, "ecoli": 20, "banknote": 40}
SEEDS = range(10)
SIX_DIGITS, ROUNDING = 1 + 5e-6, 1 + 1e-12


def sse(model, X):
    """Computed from the predicted labels, so that every model is measured in the same way."""
    labels = model.predict(X)
    groups = (X[labels == group] for group in np.unique(labels))
    return sum(np.square(rows - rows.mean(axis=0)).sum() for rows in groups)


def over_seeds(X, groups):
    return np.array([sse(GeneticClustering(groups, random_state=s).fit(X), X) for s in SEEDS])


def iris():
    X, _ = load("iris")
    hits = [int((over_seeds(X, k) <= best * SIX_DIGITS).sum()) for k, best in enumerate(IRIS, 2)]
    what = "seeds of 10 that reach the optimum on iris, k = 2…10"
    verdict(what, ", ".join(map(str, hits)), "9 at each", min(hits) >= 9)


def glass():
    X, _ = load("glass")
    for groups, best in GLASS.items():
        median = np.median(over_seeds(X, groups))
        measured = f"{median:.4f}, {median / best - 1:z.3%} above {best}"
        what = f"glass, k = {groups}, median of 10 seeds"
        verdict(what, measured, "within 0.1%", median <= 1.001 * best)


def compare_with_peers(name, groups):
    X, _ = load(name)

    def medians(make):
        fits = [timed(lambda seed=seed: make(random_state=seed).fit(X)) for seed in range(3)]
        return np.median([(sse(model, X), seconds) for seconds, model in fits], axis=0)

    ours, seconds = medians(lambda **seed: GeneticClustering(groups, **seed))
    breathing, its_seconds = medians(lambda **seed: BKMeans(n_clusters=groups, **seed))
    restarts, yardstick = medians(lambda **seed: KMeans(groups, n_init=100, **seed))
    what = f"{name}, k = {groups}, median of 3 seeds"
    peers = (
        f"bkmeans' {breathing:.7g} (in {its_seconds:.2f} s) and KMeans(n_init=100)'s {restarts:.7g}"
    )
    verdict(f"sse on {what}", f"{ours:.7g}", peers, ours <= min(breathing, restarts) * ROUNDING)
    measured = f"{seconds:.2f} s, {seconds / yardstick:.1f}× KMeans(n_init=100)'s {yardstick:.2f} s"
    verdict(f"time on {what}", measured, "at most 5×", seconds <= 5 * yardstick)


if __name__ == "__main__":
    GeneticClustering(5, random_state=0).fit(load("iris")[0])  # compiles the kernels
    iris()
    glass()
    for name, groups in TABLES.items():
        compare_with_peers(name, groups)
