"""The defaults on knapsacks against the exact optimum, and on travelling salesmen against pymoo."""

import statistics

import numpy as np

import evoframe as ef
from common import verdict

EVALUATIONS = 100_000
SEEDS = range(10)


def knapsack_gap(seed, correlated):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 101, 100)
    values = weights + rng.integers(0, 21, 100) if correlated else rng.integers(1, 101, 100)
    capacity = weights.sum() // 2
    best_values = np.zeros(capacity + 1)
    for weight, value in zip(weights, values, strict=True):
        best_values[weight:] = np.maximum(best_values[weight:], best_values[:-weight] + value)

    def total_value(packed):
        return ef.Score(packed @ values, violations=packed @ weights - capacity)

    result = ef.maximize(
        total_value, ef.Bits(100), batch=True, seed=seed, max_evaluations=EVALUATIONS
    )
    return 100 * (1 - result.feasible * result.fitness / best_values[-1])


def tours(seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling
    from pymoo.optimize import minimize

    cities = np.random.default_rng(seed).random((50, 2))
    distances = np.linalg.norm(cities[:, None] - cities, axis=2)

    def length(orders):
        return distances[orders, np.roll(orders, -1, axis=1)].sum(axis=1)

    class Tour(Problem):
        def _evaluate(self, orders, out):
            out["F"] = length(orders.astype(int))

    ours = ef.minimize(
        length, ef.Permutation(50), batch=True, seed=seed, max_evaluations=EVALUATIONS
    )
    ga = GA(
        sampling=PermutationRandomSampling(),
        crossover=OrderCrossover(),
        mutation=InversionMutation(),
        eliminate_duplicates=True,
    )
    peer = minimize(Tour(n_var=50, xl=0, xu=49, vtype=int), ga, ("n_eval", EVALUATIONS), seed=seed)
    return ours.fitness, peer.F[0]


def main():
    for kind, correlated in ("unrelated", False), ("correlated", True):
        gap = statistics.median(knapsack_gap(seed, correlated) for seed in SEEDS)
        what = f"100-item knapsacks, values and weights {kind}"
        verdict(what, f"{gap:.3f}% below the optimum", "within 0.5%", gap <= 0.5)
    ours, peer = np.transpose([tours(seed) for seed in SEEDS])
    measured = (
        f"median length {np.median(ours):.3f} and {np.median(peer):.3f}, "
        f"no longer on {np.count_nonzero(ours <= peer + 1e-9)} of {len(ours)} maps"
    )
    verdict("50 cities, beside pymoo", measured, "no longer", np.median(ours) <= np.median(peer))


if __name__ == "__main__":
    main()
