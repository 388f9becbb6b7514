"""Budgets of 30 to 300 evaluations, against Optuna's default and SciPy's COBYQA.

costly.py [functions] [families] [thinking] [ablation]
"""

import contextlib
import functools
import sys
import time
from unittest import mock

import ioh
import numpy as np
import optuna
import sklearn
from scipy.optimize import minimize
from sklearn import neighbors, preprocessing, svm, tree

import evoframe as ef
from common import digits_gained, folds, load, verdict

optuna.logging.set_verbosity(optuna.logging.ERROR)
ALGORITHM = "bayes+trust"

# Three model families, each with its own hyperparameters

FAMILIES = {
    "svm": {"C": (1e-2, 1e3, "log"), "gamma": (1e-4, 10.0, "log")},
    "knn": {"n_neighbors": (1, 50, "log"), "weights": ["uniform", "distance"], "p": [1, 2]},
    "tree": {"max_depth": (1, 20), "min_samples_leaf": (1, 40, "log"), "max_features": (0.1, 1.0)},
}
CLASSIFIERS = svm.SVC, neighbors.KNeighborsClassifier, tree.DecisionTreeClassifier
REGRESSORS = svm.SVR, neighbors.KNeighborsRegressor, tree.DecisionTreeRegressor
TABLES, BUDGETS = ("ionosphere", "auto_mpg"), (30, 100, 200)


def validation_error(table):
    """A function of a family and its hyperparameters: 1 − accuracy or 1 − R², over five folds."""
    X, y = load(table)
    X, is_regression = preprocessing.scale(X), y.dtype.kind == "f"
    y = preprocessing.scale(y) if is_regression else np.unique(y, return_inverse=True)[1]
    models = dict(zip(FAMILIES, REGRESSORS if is_regression else CLASSIFIERS, strict=True))
    splits = folds(X, y)

    @functools.cache
    def error(family, **settings):
        model = models[family](**settings, **({"random_state": 0} if family == "tree" else {}))
        predicted = np.empty_like(y)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            for train, test in splits:
                predicted[test] = model.fit(X[train], y[train]).predict(X[test])
        return np.mean((predicted - y) ** 2 if is_regression else predicted != y)

    return error


def tuned_by_evoframe(error, budget, seed, algorithm=ALGORITHM):
    def part(kind):
        if isinstance(kind, list):
            return ef.Choice(kind)
        return (ef.Integers if type(kind[0]) is int else ef.Reals)(*kind[:2], log="log" in kind)

    records = {f: ef.Record(**{n: part(k) for n, k in own.items()}) for f, own in FAMILIES.items()}
    options = {"algorithm": algorithm, "max_evaluations": budget, "seed": seed, "progress": False}
    return ef.minimize(lambda c: error(c[0], **c[1]), ef.OneOf(**records), **options).fitness


def tuned_by_optuna(error, seed):
    """The best error at each budget. Optuna does not use the budget, so one run serves for all."""

    def suggest(trial, name, kind):
        if isinstance(kind, list):
            return trial.suggest_categorical(name, kind)
        number = trial.suggest_int if type(kind[0]) is int else trial.suggest_float
        return number(name, *kind[:2], log="log" in kind)

    def objective(trial):
        family = trial.suggest_categorical("family", list(FAMILIES))
        return error(family, **{n: suggest(trial, n, k) for n, k in FAMILIES[family].items()})

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=max(BUDGETS))
    return [min(trial.value for trial in study.trials[:budget]) for budget in BUDGETS]


def families(seeds=range(6), tables=TABLES):
    for table in tables:
        error = validation_error(table)
        theirs = np.mean([tuned_by_optuna(error, seed) for seed in seeds], axis=0)
        for budget, peer in zip(BUDGETS, theirs, strict=True):
            ours = np.mean([tuned_by_evoframe(error, budget, seed) for seed in seeds])
            what = f"error of three families on {table}, after {budget} evaluations"
            verdict(what, f"{ours:.4f}", f"Optuna's {peer:.4f} or less", ours <= peer + 1e-12)


# BBOB's 24 functions, in 2 to 15 variables

SHAPES = (2, 30), (3, 60), (6, 100), (10, 150), (4, 50), (15, 300), (8, 80)
"""Pairs of a dimension and a budget, which the functions take in turn."""
INSTANCE, LOW, HIGH = 7, -6.0, 4.5  # The middle of the bounds is no better than any other start.


def by_evoframe(cost, size, budget, seed, algorithm=ALGORITHM, **options):
    options |= {"algorithm": algorithm, "max_evaluations": budget, "seed": seed, "progress": False}
    ef.minimize(cost, ef.Reals(LOW, HIGH, size=size), **options)


def by_optuna(cost, size, budget, seed):
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(
        lambda t: cost([t.suggest_float(f"x{i}", LOW, HIGH) for i in range(size)]), budget
    )


def by_cobyqa(cost, size, budget, seed):
    rng, bounds = np.random.default_rng(seed), [(LOW, HIGH)] * size
    while budget > 0:
        start = LOW + (HIGH - LOW) * rng.uniform(0.2, 0.8, size)
        options = {"maxfev": budget, "initial_tr_radius": 0.2 * (HIGH - LOW)}
        budget -= minimize(cost, start, method="COBYQA", bounds=bounds, options=options).nfev


def by_random_search(cost, size, budget, seed):
    for x in np.random.default_rng(seed).uniform(LOW, HIGH, (budget, size)):
        cost(x)


def gap(search, number, seed):
    (size, budget), gaps = SHAPES[number % len(SHAPES)], []
    function = ioh.get_problem(number, INSTANCE, size, ioh.ProblemClass.BBOB)

    def cost(x):
        gaps.append(function(list(x)) - function.optimum.y)
        return gaps[-1]

    search(cost, size, budget, seed)
    return min(gaps[:budget])


def score(search, seeds):
    """The orders of magnitude gained over random search, as a fraction of three."""
    shares = []
    for number in range(1, 25):
        random_gap = np.median([gap(by_random_search, number, seed) for seed in range(9)])
        shares += [gap(search, number, seed) / random_gap for seed in seeds]
    return digits_gained(shares).mean()


def functions(seeds=range(2)):
    ours, tpe, cobyqa = (score(each, seeds) for each in (by_evoframe, by_optuna, by_cobyqa))
    required = f"Optuna's {tpe:.2f} and COBYQA's {cobyqa:.2f} or more"
    verdict("score on 24 functions", f"{ours:.2f}", required, ours >= max(tpe, cobyqa))


def thinking():
    """The optimiser's own CPU time per candidate, measured with an instant function."""

    def bowl(x, shift=0):
        return np.square(x - shift).sum() + np.sin(x).sum()

    cases = {
        "5 variables": (5, 1, bowl),
        "15 variables": (15, 1, bowl),
        "15 variables and constraints": (15, 1, lambda x: ef.Score(bowl(x), violations=-x)),
        "15 variables, 3 objectives": (15, 3, lambda x: [bowl(x, shift) for shift in range(3)]),
    }
    for name, (size, count, function) in cases.items():
        for budget in 20, 300:  # The first run loads what the second needs.
            times = []

            def timed(x, function=function, times=times):
                times.append(time.process_time())
                return function(x)

            options = {"algorithm": "bayes", "max_evaluations": budget, "progress": False}
            direction = ["minimize"] * count if count > 1 else "minimize"
            ef.optimize(timed, ef.Reals(LOW, HIGH, size=size), direction, seed=0, **options)
        pauses = np.diff(times[::2]) / 2
        measured = f"{pauses.mean():.3f} s, at most {pauses.max():.3f} s"
        verdict(f"thinking, {name}", measured, "0.1 s or less", pauses.max() <= 0.1)


# Ablation

VARIANTS = {
    "everything on": ({}, {}),
    "bayes alone": ({"algorithm": "bayes"}, {}),
    "trust alone": ({"algorithm": "trust"}, {}),
    "4 candidates at once": ({"population": 4}, {}),
    "no warp": ({}, {"gaussian_process.WARPS": (1e6,)}),
    "no evolution of the acquisition": ({}, {"infill.ROUNDS": 1}),
    "a round trust region": ({}, {"trust.SHAPE_RATE": 0}),
    "trust from the start": ({}, {"trust.WAIT": 0}),
}


@contextlib.contextmanager
def patched(constants):
    with contextlib.ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(mock.patch(f"evoframe.algorithms.{name}", value))
        yield


def hidden_branch(seed):
    """Whether it finds the optimum of a branch that is mostly worse than a nearly flat one."""
    space = ef.OneOf(dull=ef.Reals(0, 1), keen=ef.Reals(-3, 3, size=2))

    def cost(pair):
        return 0.5 + pair[1] / 10 if pair[0] == "dull" else np.square(pair[1] - 1).sum() * 3

    options = {"algorithm": ALGORITHM, "max_evaluations": 50, "seed": seed, "progress": False}
    return ef.minimize(cost, space, **options).fitness < 0.5


def crowding(seed):
    """The fraction of candidates within 0.5% of the range of another, on an integer-valued cost."""
    tried = []

    def cost(x):
        tried.append(x / (HIGH - LOW))
        return np.floor(np.square(x - 1).sum() + 3 * (1 - np.cos(4 * (x - 1))).sum())

    by_evoframe(cost, 2, 100, seed, "bayes")
    distances = np.linalg.norm(np.array(tried)[:, None] - tried, axis=2)
    return np.mean(np.sort(distances)[:, 1] < 0.005)


def failures(seed):
    """The fraction that fail, and the final error, when the optimum borders a failing region."""
    costs = []

    def cost(x):
        costs.append(np.nan if x[0] > 0 else np.square(x - 1).sum() - 1)
        return costs[-1]

    by_evoframe(cost, 4, 60, seed, "bayes")
    return np.isnan(costs).mean(), np.nanmin(costs)


def ablation(seeds=range(1)):
    for name, (options, constants) in VARIANTS.items():
        with patched(constants):
            print(f"{name} | {score(functools.partial(by_evoframe, **options), seeds):.2f}")
    for constants in {}, {"bayes.RIVALS": 0}:
        with patched(constants):
            print(
                f"hidden branch, {constants} | found in {sum(map(hidden_branch, range(10)))} of 10"
            )
    for constants in {}, {"bayes.PLATEAU_WIDTHS": (1e-9, 1e-9)}:
        with patched(constants):
            print(f"a terrace, {constants} | {np.mean([crowding(seed) for seed in range(5)]):.0%}")
    for constants in {}, {"bayes.CROWD": np.inf}:
        with patched(constants):
            failed, left = np.median([failures(seed) for seed in range(10)], axis=0)
        print(f"failures, {constants} | {failed:.0%} fail, gap {left:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (functions, families, thinking, ablation)}
    for name in sys.argv[1:] or parts:
        parts[name]()
