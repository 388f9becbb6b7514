"""How well `weights` learns with its defaults, beside backprop and scikit-learn."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from common import folds, load, verdict
from evoframe_neural import GeneticMLPClassifier, GeneticMLPRegressor

TABLES = "wine", "iris", "seeds", "ionosphere", "sonar", "glass", "banknote", "diabetes"


def five_fold(name, hidden, **peer_options):
    """Our accuracy and scikit-learn's, on the same folds."""
    X, y = load(name)
    peer = MLPClassifier(hidden, random_state=0, **peer_options)
    models = GeneticMLPClassifier(hidden, random_state=0), make_pipeline(StandardScaler(), peer)
    runs = [cross_validate(model, X, y, cv=folds(X, y), error_score="raise") for model in models]
    ours, theirs = (f"{r['test_score'].mean():.3f} in {r['fit_time'].mean():.2f} s" for r in runs)
    print(f"     | {name}, a fit | {ours}; MLPClassifier: {theirs}", flush=True)
    return [run["test_score"].mean() for run in runs]


def eight_tables():
    ours, theirs = np.mean([five_fold(name, (5,), max_iter=1000) for name in TABLES], axis=0)
    what = "mean 5-fold accuracy over eight tables, 5 hidden neurons"
    verdict(what, f"{ours:.3f}", f"MLPClassifier's {theirs:.3f}", ours >= theirs)


def digits():
    ours, theirs = five_fold("digits", (16,))
    measured = f"{ours:.1%}; MLPClassifier: {theirs:.1%}"
    verdict("5-fold accuracy on digits, 16 hidden neurons", measured, "96%", ours >= 0.96)


def largest_error(name):
    X, y = load(name)

    def median_of_largest(**options):
        models = [GeneticMLPRegressor(**options, random_state=seed).fit(X, y) for seed in range(3)]
        return np.median([np.abs(model.predict(X) - y).max() for model in models])

    ours, theirs = median_of_largest(norm="sae"), median_of_largest(algorithm="backprop")
    what = f"largest training error on {name} under sae, median of 3 seeds"
    measured = f"{ours:.2f}, {1 - ours / theirs:.0%} below backprop's {theirs:.2f}"
    verdict(what, measured, "25% below", ours <= 0.75 * theirs)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    eight_tables()
    largest_error("concrete")
    largest_error("auto_mpg")
    digits()
