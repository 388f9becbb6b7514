"""Several objectives: hypervolume and time beside pymoo's NSGA-II."""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import evoframe as ef
from common import timed, verdict

EVALUATIONS = 25_000
SEEDS = range(5)


def ours(problem, seed):
    box, directions = ef.Reals(problem.xl, problem.xu), ["minimize"] * problem.n_obj
    options = {"batch": True, "seed": seed, "max_evaluations": EVALUATIONS}
    return ef.optimize(problem.evaluate, box, directions, **options).front.fitness


def pymoos(problem, seed):
    return minimize(problem, NSGA2(100), ("n_eval", EVALUATIONS), seed=seed).F


def medians(search, problem):
    """The seconds, and the hypervolume up to 1.1 times the true front's worst values."""
    volume = HV(ref_point=1.1 * problem.pareto_front().max(axis=0))
    runs = [timed(lambda s=seed: search(problem, s)) for seed in SEEDS]
    return np.median([(seconds, volume(front)) for seconds, front in runs], axis=0)


def main():
    for name in "zdt1", "zdt2", "zdt3", "dtlz2":
        (seconds, volume), (peer_seconds, peer) = (
            medians(search, get_problem(name)) for search in (ours, pymoos)
        )
        measured = f"{volume:.4f} in {seconds:.2f} s and {peer:.4f} in {peer_seconds:.2f} s"
        met = volume >= 0.99 * peer and seconds <= peer_seconds / 3
        verdict(f"{name} beside pymoo", measured, "within 1%, in a third of the time", met)


if __name__ == "__main__":
    main()
