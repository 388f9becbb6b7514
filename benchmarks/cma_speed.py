"""`cma` on a batch Rastrigin function, beside minionpy's BIPOP-aCMA-ES in C++."""

import numpy as np
from minionpy import Minimizer

import evoframe as ef
from common import side_by_side, verdict

BOUND, EVALUATIONS = 5.12, 20_000
MAX_RATIOS = {10: 3, 40: 1}
SEEDS = range(9)


def rastrigin(X):
    return (X**2 + 10 - 10 * np.cos(2 * np.pi * X)).sum(axis=1)


def ours(size, seed):
    space, options = ef.Reals(-BOUND, BOUND, size=size), {"max_evaluations": EVALUATIONS}
    return ef.minimize(rastrigin, space, batch=True, algorithm="cma", seed=seed, **options).fitness


def minion(size, seed):
    return (
        Minimizer(
            func=lambda X: rastrigin(np.asarray(X)).tolist(),
            bounds=[(-BOUND, BOUND)] * size,
            algo="BIPOP_aCMAES",
            maxevals=EVALUATIONS,
            seed=seed,
        )
        .optimize()
        .fun
    )


if __name__ == "__main__":
    for size, most in MAX_RATIOS.items():
        searches = [lambda seed, f=search, n=size: f(n, seed) for search in (ours, minion)]
        (seconds, best), (peer_seconds, peer_best) = side_by_side(searches, SEEDS)
        measured = (
            f"{seconds / peer_seconds:.1f}× as long ({seconds * 1e3:.0f} ms and "
            f"{peer_seconds * 1e3:.0f} ms), best {best:.1f} and {peer_best:.1f}"
        )
        verdict(f"{size} dimensions", measured, f"{most}×", seconds <= most * peer_seconds)
