"""The study of four class metrics in Kuri's lecture, and what a search under each of them finds.

The lecture's data is lost. Ours is five Gaussian clusters in four dimensions, each with a standard
deviation of 1.
"""

from typing import get_args

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import evoframe as ef
from common import load, verdict
from evoframe.learn import Samples
from evoframe_cluster import GeneticClustering, Grouping, class_metrics

METRICS = get_args(class_metrics.ClassMetric)
GROUPS, SIZES = 5, (10, 15, 20)
SPREADS = {"distinct": 4.0, "overlapping": 1.0}
"""The standard deviation of the clusters' centres."""
TABLES, RANDOM_GROUPINGS = 10, 200
SEARCHES = {
    "defaults": {},
    "bare": {"bare": True, "max_evaluations": 20_000},
    "bare, unguarded": {"bare": True, "max_evaluations": 20_000, "min_size": 1},
}


def gaussian_clusters(size, spread, rng):
    known = np.arange(GROUPS).repeat(size)
    return rng.normal(0, spread, (GROUPS, 4))[known] + rng.normal(size=(len(known), 4)), known


def random_over_known(X, known, rng):
    """Each random grouping's score as a fraction of the true one's, with a row for each metric."""
    som = ef.run(ef.find_problem("som")(samples=Samples(X)), seed=0).model.predictor
    near = class_metrics.closeness(X, som.codebook.reshape(-1, X.shape[1]))
    groupings = [known, *Grouping(len(X), GROUPS).sample(RANDOM_GROUPINGS, rng)]
    scores = np.array(
        [[class_metrics.score(metric, near, g, GROUPS) for g in groupings] for metric in METRICS]
    )
    return scores[:, 1:] / scores[:, :1]


def known_against_random(kind, size, rng):
    tables = [gaussian_clusters(size, SPREADS[kind], rng) for _ in range(TABLES)]
    shares = np.hstack([random_over_known(*table, rng) for table in tables])
    for metric, row in zip(METRICS, shares, strict=True):
        print(
            f"     | {GROUPS} {kind} groups of {size}, {metric} | random groupings score "
            f"{row.mean():.0%} of the known one, and {np.mean(row >= 1):.1%} of them beat it"
        )
    return shares


def study(kind, rng):
    shares = np.hstack([known_against_random(kind, size, rng) for size in SIZES])
    means, errors = shares.mean(axis=1), (shares >= 1).mean(axis=1)
    what = f"{kind} groups: random groupings' mean score, as a share of the known one's"
    measured = ", ".join(f"{m} {mean:.0%}" for m, mean in zip(METRICS, means, strict=True))
    verdict(what, measured, "lower, as in the lecture", means.max() < 1)
    measured = ", ".join(f"{m} {error:.2%}" for m, error in zip(METRICS, errors, strict=True))
    print(f"     | {kind} groups: errors | {measured}; in the lecture, none for the grouped two")


def searches(name, X, known):
    for metric in "sse", *METRICS:
        findings = []
        for search, options in SEARCHES.items():
            if metric == "sse" and "min_size" in options:
                continue
            model = GeneticClustering(len(set(known)), metric=metric, random_state=0, **options)
            labels = model.fit(X).labels_
            sizes = "/".join(map(str, np.sort(np.bincount(labels))))
            findings.append(f"{search}: {adjusted_rand_score(known, labels):z.2f} ({sizes})")
        print(f"     | {name}, {metric}: adjusted Rand (sizes) | {'; '.join(findings)}", flush=True)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for kind in SPREADS:
        study(kind, rng)
    searches("5 distinct groups of 15", *gaussian_clusters(15, SPREADS["distinct"], rng))
    for name in "wine", "iris":
        X, known = load(name)
        searches(f"{name}, standardised", scale(X), known)
