"""Several objectives: hypervolume and time against pymoo's NSGA-II and NSGA-III, and an ablation.

python benchmarks/objectives.py [time] [peers] [ablation] [--tasks ...] [--variants ...]
"""

import argparse
import time
from contextlib import ExitStack
from unittest.mock import patch

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import evoframe as ef
from common import verdict
from evoframe.algorithms import sms
from evoframe.evaluations import front
from evoframe.lazy import pareto
from evoframe.operators import by_fronts, hypervolume


def wfg(objectives, variables, budget):
    return {"n_obj": objectives, "n_var": variables}, 2.2 * np.arange(1, objectives + 1), budget


# Each has its options, a reference point a little beyond the true front, and a budget.
TUNED_ON = {
    "zdt4": ({}, [1.1] * 2, 12_000),
    "zdt6": ({}, [1.1] * 2, 3000),
    "dtlz1": ({"n_obj": 5, "n_var": 9}, [0.55] * 5, 15_000),
    "dtlz7": ({"n_var": 20}, [0.95, 0.95, 6.6], 2000),
    "wfg6": wfg(3, 14, 8000),
    "mw5": ({}, [1.1] * 2, 15_000),
    "mw11": ({}, [2.3] * 2, 15_000),
    "welded_beam": ({}, [40, 0.02], 10_000),
}
HELD_OUT = {
    "zdt2": ({}, [1.1] * 2, 10_000),
    "kursawe": ({}, [-14, 1], 2000),
    "dtlz3": ({"n_obj": 4, "n_var": 8}, [1.1] * 4, 20_000),
    "dtlz5": ({}, [0.8, 0.8, 1.1], 3000),
    "convex_dtlz2": ({"n_obj": 6, "n_var": 12}, [1.1] * 6, 8000),
    "wfg3": wfg(3, 12, 5000),
    "wfg5": wfg(4, 16, 8000),
    "wfg7": wfg(8, 24, 10_000),
    "wfg8": wfg(2, 12, 8000),
    "mw1": ({}, [1.1] * 2, 12_000),
    "mw8": ({}, [1.1] * 3, 12_000),
    "mw12": ({}, [1.45, 1.45], 15_000),
    "c2dtlz2": ({"n_obj": 5, "n_var": 14}, [1.1] * 5, 8000),
    "tnk": ({}, [1.2, 1.2], 3000),
    "truss2d": ({}, [0.06, 110_000], 5000),
}
PARTITIONS = {2: 99, 3: 12, 4: 6, 5: 4, 6: 3, 8: 2}


def by_crowding(costs, count, rays_each):
    return pareto.best_first(costs, np.zeros(len(costs), np.int64), count, False)


# Each has its options, and what to patch: a module, a name in it and the replacement.
VARIANTS = {
    "as it is": ({}, None),
    "nsga2": ({"algorithm": "nsga2"}, None),
    "survival by crowding": ({"algorithm": "sms", "toolbox": {"survive": by_fronts}}, None),
    "answer by crowding": ({}, (front, "hypervolume_subset", by_crowding)),
    "reference beyond outliers": ({}, (hypervolume, "MIN_TRADE_OFF", 0)),
    "no differences": ({"algorithm": ef.SMS(differential=False)}, None),
    "equal shares": ({}, (sms, "MIN_SHARE", 1e9)),
    "no neighbours": ({}, (sms, "NEIGHBOUR_FRACTION", 0)),
    "moves end on bounds": ({}, (sms, "BOUND_BACKOFF", 0)),
    "no jumps": ({}, (sms, "JUMP_SHARE", 0)),
    "no relaxed population": ({}, (sms, "RELAXED_SHARE", 0)),
    "no growth": ({"algorithm": ef.SMS(growing=False)}, None),
}


def ours(problem, budget, seed, **options):
    def score(x):
        costs, violations = problem.evaluate(x, return_values_of=["F", "G"])
        return ef.Score(costs, violations=violations) if problem.n_ieq_constr else costs

    box, directions = ef.Reals(problem.xl, problem.xu), ["minimize"] * problem.n_obj
    options |= {"batch": True, "seed": seed, "max_evaluations": budget, "progress": False}
    result = ef.optimize(score, box, directions, **options)
    return result.front.fitness[: 100 * result.feasible]


def by_pymoo(algorithm, problem, budget, seed):
    last = minimize(problem, algorithm, ("n_eval", budget), seed=seed).pop
    return last.get("F")[last.get("CV")[:, 0] <= 0]


def nsga2(problem, budget, seed):
    return by_pymoo(NSGA2(100), problem, budget, seed)


def nsga3(problem, budget, seed):
    lines = get_reference_directions(
        "das-dennis", problem.n_obj, n_partitions=PARTITIONS[problem.n_obj]
    )
    return by_pymoo(NSGA3(lines, pop_size=100), problem, budget, seed)


def mean_volume(search, name, seeds, **options):
    settings, reference, budget = (TUNED_ON | HELD_OUT)[name]
    fronts = (search(get_problem(name, **settings), budget, s, **options) for s in range(seeds))
    return np.mean([moocore.hypervolume(f, ref=reference) if len(f) else 0 for f in fronts])


def compare_time(seeds):
    def seconds(search, problem, seed):
        began = time.process_time()
        search(problem, 25_000, seed)
        return time.process_time() - began

    for name, peer in ("zdt1", nsga2), ("zdt3", nsga2), ("dtlz2", nsga3):
        problem = get_problem(name)
        ours(problem, 2000, 0)  # compile
        runs = [[seconds(search, problem, s) for search in (ours, peer)] for s in range(seeds)]
        own, theirs = np.median(runs, axis=0)
        measured = f"{own:.2f} and {theirs:.2f} CPU seconds"
        verdict(f"{name} beside pymoo's {peer.__name__}", measured, "a third", own <= theirs / 3)


def compare_volumes(names, seeds):
    for name in names:
        own, *peers = (mean_volume(search, name, seeds) for search in (ours, nsga2, nsga3))
        measured = f"{own:.5g}, NSGA-II {peers[0]:.5g}, NSGA-III {peers[1]:.5g}"
        verdict(f"{name} beside pymoo", measured, "within 1% or ahead", own >= 0.99 * max(peers))


def ablate(names, variants, seeds):
    print("mean hypervolume | " + " | ".join(names))
    for label in variants:
        options, replaced = VARIANTS[label]
        with ExitStack() as stack:
            if replaced:
                stack.enter_context(patch.object(*replaced))
            volumes = [mean_volume(ours, name, seeds, **options) for name in names]
        print(" | ".join([label, *(f"{volume:.4g}" for volume in volumes)]), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "peers", "ablation"])
    parser.add_argument("--tasks", nargs="+", choices=TUNED_ON | HELD_OUT)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    if "time" in given.parts:
        compare_time(given.seeds)
    if "peers" in given.parts:
        compare_volumes(given.tasks or TUNED_ON | HELD_OUT, given.seeds)
    if "ablation" in given.parts:
        ablate(given.tasks or list(TUNED_ON), given.variants, given.seeds)


if __name__ == "__main__":
    main()
