"""The quality of `som`: evolved maps against Kohonen's rule, and labelled maps as classifiers."""

import warnings

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from common import folds, load, verdict
from evoframe_kohonen import SOM, SOMClassifier

SHAPE, SEEDS = (4, 4), range(10)


def energies(X, **options):
    return [SOM(SHAPE, random_state=seed, **options).fit(X).energy_ for seed in SEEDS]


def evolved(name):
    X = scale(load(name)[0])
    best = min(energies(X, init="random") + energies(X, init="pca"))
    ours = energies(X, algorithm="ega")
    verdict(
        f"energy of an evolved 4×4 map on {name}",
        f"median {np.median(ours):.4f}, worst of 10 seeds {max(ours):.4f}",
        f"at most {best:.4f}, the best of 10 Kohonen runs from each start",
        max(ours) <= best,
    )


def accuracy(X, y, **options):
    scores = []
    for seed in SEEDS:
        model = make_pipeline(StandardScaler(), SOMClassifier(SHAPE, random_state=seed, **options))
        scores.append(cross_val_score(model, X, y, cv=folds(X, y, seed)).mean())
    return np.median(scores)


def labelled(name, required):
    X, y = load(name)
    usual, alone = accuracy(X, y), accuracy(X, y, voters=1)
    by_distance = accuracy(X, y, voters=1, labelling="inverse-distance")
    verdict(
        f"labelled 4×4 map on {name}, 5-fold, median of 10 shuffles",
        f"{usual:.1%} (nearest neuron alone {alone:.1%}; by inverse distance {by_distance:.1%})",
        f"{required:.0%}",
        usual >= required,
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    evolved("wine")
    evolved("iris")
    labelled("wine", 0.94)
    labelled("ecoli", 0.80)
