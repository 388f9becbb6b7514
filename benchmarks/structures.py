"""Branches, subsets, shares and fixed variables, each against what one would do without them."""

import numpy as np
from scipy.optimize import nnls
from sklearn.datasets import load_diabetes
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

import evoframe as ef
from common import verdict

SEEDS = range(10)
FAMILIES = {
    "ridge": ef.Record(alpha=ef.Reals(1e-3, 100, log=True), gamma=ef.Reals(1e-4, 10, log=True)),
    "knn": ef.Record(
        n_neighbors=ef.Integers(1, 60, log=True), weights=ef.Choice(["uniform", "distance"])
    ),
    "tree": ef.Record(max_depth=ef.Integers(1, 12), min_samples_leaf=ef.Integers(1, 60, log=True)),
}
MODELS = {
    "ridge": lambda **settings: KernelRidge(kernel="rbf", **settings),
    "knn": KNeighborsRegressor,
    "tree": lambda **settings: DecisionTreeRegressor(random_state=0, **settings),
}


def tuning():
    X, y = map(scale, load_diabetes(return_X_y=True))
    flat = ef.Record(family=ef.Choice(list(FAMILIES)), **FAMILIES)
    spaces = {
        "OneOf": (ef.OneOf(**FAMILIES), lambda pair: pair),
        "one Record": (flat, lambda record: (record["family"], record[record["family"]])),
    }
    twice = {}
    for name, (space, as_pair) in spaces.items():
        twice[name], scores = 0, []
        for seed in SEEDS:
            trained = []

            def score(candidate, as_pair=as_pair, trained=trained):
                family, settings = as_pair(candidate)
                trained.append((family, *settings.values()))
                return cross_val_score(MODELS[family](**settings), X, y, cv=3).mean()

            scores.append(ef.maximize(score, space, seed=seed, max_evaluations=200).fitness)
            twice[name] += len(trained) - len(set(trained))
        print(f"{name}: {twice[name]} of 2,000 models trained twice, mean R² {np.mean(scores):.4f}")
    verdict("models trained twice", twice["OneOf"], "none", not twice["OneOf"])


def residual_of(correlated, rng):
    """A function giving 1 − R² for each subset of columns. y depends on 12 of the 100 columns."""
    X = correlated(rng)
    y = X[:, rng.choice(100, 12, replace=False)] @ rng.normal(size=12)
    y += 0.3 * y.std() * rng.normal(size=len(y))
    gram, moments = X.T @ X, X.T @ y

    def residual(columns):
        blocks, sums = gram[columns[:, :, None], columns[:, None]], moments[columns]
        return 1 - (np.linalg.solve(blocks, sums[..., None])[..., 0] * sums).sum(axis=1) / (y @ y)

    return residual


def forward_selection(residual):
    chosen = []
    for _ in range(8):
        trials = np.array([[*chosen, column] for column in range(100) if column not in chosen])
        chosen = trials[residual(trials).argmin()].tolist()
    return residual(np.array([chosen]))[0]


def features():
    chain = np.linalg.cholesky(0.8 ** np.abs(np.subtract.outer(range(100), range(100)))).T
    kinds = {
        "a chain": lambda rng: rng.normal(size=(200, 100)) @ chain,
        "factors": lambda rng: (
            rng.normal(size=(200, 10)) @ rng.normal(size=(10, 100)) + rng.normal(size=(200, 100))
        ),
        "groups": lambda rng: (
            rng.normal(size=(200, 10)).repeat(10, axis=1) + 0.4 * rng.normal(size=(200, 100))
        ),
    }
    for name, correlated in kinds.items():
        ratios = []
        for seed in SEEDS:
            residual = residual_of(correlated, np.random.default_rng(seed))
            options = {"batch": True, "seed": seed, "max_evaluations": 5000}
            result = ef.minimize(residual, ef.Subset(100, 8), **options)
            ratios.append(result.fitness / forward_selection(residual))
        ratios = np.round(ratios, 9)
        measured = (
            f"mean {ratios.mean():.3f}, lower in {sum(ratios < 1)}, higher in {sum(ratios > 1)}"
        )
        what = f"8 of 100 features in {name}, residual over forward selection's"
        verdict(what, measured, "1 or less", ratios.mean() <= 1)


def sparse_problems(rng):
    """Batch functions of 20 shares, each with its optimum."""
    target, prices = np.zeros(20), rng.random(20)
    target[rng.choice(20, 4, replace=False)] = rng.dirichlet([3] * 4)
    yield "distance", lambda x: ((x - target) ** 2).sum(axis=1), target
    yield "price", lambda x: x @ prices, np.eye(20)[prices.argmin()]
    returns = rng.normal(size=(60, 3)) @ rng.uniform(0, 1, (3, 20)) + rng.normal(0, 0.5, (60, 20))
    safest = nnls(np.vstack((returns, np.ones(20))), np.eye(61)[-1])[0]
    yield "variance", lambda x: ((x @ returns.T) ** 2).mean(axis=1), safest / safest.sum()


def shares():
    for budget in None, 5000:
        runs = {}
        for seed in SEEDS:
            for name, cost, optimum in sparse_problems(np.random.default_rng(seed)):
                options = {"batch": True, "seed": seed, "max_evaluations": budget}
                best = ef.minimize(cost, ef.Shares(20), **options).best
                errors = best[optimum == 0].any(), abs(best.sum() - 1), abs(best - optimum).max()
                runs.setdefault(name, []).append(errors)
        for name, errors in runs.items():
            inexact, (_, off, error) = np.sum(errors, axis=0)[0], np.max(errors, axis=0)
            measured = f"exact in {10 - inexact:.0f}, sum off by {off:.0e}, a share by {error:.0e}"
            met = not inexact and off < 1e-14
            verdict(f"shares, {name}, budget {budget}", measured, "exact zeros, sum 1", met)


def fixed_variables():
    def evaluations(fixed):
        box = ef.Reals([-5] * 4 + [1] * fixed, [5] * 4 + [1] * fixed)
        runs = [ef.minimize(lambda x: ((x[:4] - 2) ** 2).sum(), box, seed=seed) for seed in SEEDS]
        return np.mean([run.evaluations for run in runs])

    alone, beside = evaluations(0), evaluations(26)
    what = "evaluations for 4 variables, without and with 26 fixed ones"
    verdict(what, f"{alone:.0f} and {beside:.0f}", "no more", beside <= alone)


if __name__ == "__main__":
    fixed_variables()
    features()
    shares()
    tuning()
