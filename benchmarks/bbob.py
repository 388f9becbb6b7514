"""The defaults on BBOB's 24 functions against pycma, and on three with 1,000 variables."""

from functools import partial
from unittest.mock import patch

import numpy as np

import evoframe as ef
from common import timed, verdict
from suites import EVALUATIONS, bbob_scores

CASES = (1, 10), (11, 5)
"""Pairs of a BBOB instance and a dimension."""


def ours(function, size, seed, algorithm="auto"):
    options = {"algorithm": algorithm, "seed": seed, "max_evaluations": EVALUATIONS}
    ef.minimize(function, ef.Reals(-5, 5, size=size), batch=True, **options)


def pycma(function, size, seed):
    import cma

    rng = np.random.default_rng(seed)
    options = {"bounds": [-5, 5], "seed": seed + 1, "verbose": -9}
    cma.fmin2(lambda x: function([x])[0], lambda: rng.uniform(-4, 4, size), 2, options, restarts=9)


def large_scale():
    optimum, scales = np.random.default_rng(0).uniform(-4, 4, 1000), np.logspace(0, 3, 1000)
    terms = {
        "sphere": np.square,
        "ellipsoid": lambda x: scales * x**2,
        "Rastrigin": lambda x: x**2 + 10 - 10 * np.cos(2 * np.pi * x),
    }
    for name, term in terms.items():
        for algorithm in "auto", "ega":
            result = ef.minimize(
                lambda x, term=term: term(x - optimum).sum(axis=1),
                ef.Reals(-5, 5, size=1000),
                batch=True,
                algorithm=algorithm,
                seed=1,
                max_evaluations=50_000,
            )
            print(f"{name} by {result.algorithm}: {result.fitness:.4g} in {result.seconds:.1f} s")


def main():
    for case in CASES:
        seconds, mine = timed(lambda c=case: bbob_scores(ours, *c))
        peer_seconds, peer = timed(lambda c=case: bbob_scores(pycma, *c))
        measured = (
            f"{mine.mean():.3f} in {seconds:.0f} s and {peer.mean():.3f} in {peer_seconds:.0f} s; "
            f"over 0.1 higher on {np.flatnonzero(mine > peer + 0.1) + 1}, "
            f"lower on {np.flatnonzero(mine < peer - 0.1) + 1}"
        )
        what = "instance {}, {} numbers, mean score beside pycma".format(*case)
        verdict(what, measured, "no lower", mine.mean() >= peer.mean())
    alone = partial(ours, algorithm="cma")
    print(f"instance 11, cma alone: {bbob_scores(alone, *CASES[1]).mean():.3f}")
    with patch("evoframe.algorithms.cma_base.SMALL_RESTARTS", 0):
        print(f"and without small restarts: {bbob_scores(alone, *CASES[1]).mean():.3f}")
    large_scale()


if __name__ == "__main__":
    main()
