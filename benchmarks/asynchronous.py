"""Uneven run times: how busy the workers are, and what `asynchronous=True` gains in the same time.

Run times are log-normal, with a median of 0.15 s and σ = 1. Lower is better in every figure.
"""

import heapq
import statistics
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

import evoframe as ef
from common import verdict

WORKERS, SECONDS = 16, 20
SEEDS, DASK_SEEDS = 7, 3
MEDIAN = 0.15
MEAN = MEDIAN * np.exp(0.5)

_rng = np.random.default_rng(0)
_ROTATION = np.linalg.qr(_rng.normal(size=(10, 10)))[0]
_LINKS, _SIGNS = _rng.integers(100, size=(2, 300)), _rng.choice((-1, 1), 300)


def ellipsoid(x):
    return float(np.logspace(0, 3, 10) @ np.square(_ROTATION @ (x - 1)))


def spin_glass(bits):
    return float(np.sum(_SIGNS * np.where(bits[_LINKS[0]] == bits[_LINKS[1]], 1, -1) < 0))


def zdt1(x):
    g = 1 + 9 * x[1:].mean()
    return x[0], g - np.sqrt(x[0] * g)


PROBLEMS = {
    "reals": (ellipsoid, ef.Reals(-5, 5, size=10), ["minimize"]),
    "bits": (spin_glass, ef.Bits(100), ["minimize"]),
    "two objectives": (zdt1, ef.Reals(0, 1, size=10), ["minimize"] * 2),
}


def algorithm_for(function):
    return {ellipsoid: "cma", spin_glass: "ega", zdt1: "nsga2"}[function]


def loss(result):
    """The fitness, or the part of ZDT1's hypervolume up to (1, 5) that the front misses."""
    if result.front is None:
        return result.fitness
    first, second = result.front.fitness.T
    return 14 / 3 - np.diff([*first, 1]) @ np.maximum(5 - second, 0)


def run_time(candidate):
    return np.random.default_rng(zlib.crc32(candidate.tobytes())).lognormal(np.log(MEDIAN), 1)


def slowed(function):
    def slow(candidate):
        time.sleep(run_time(candidate))
        return function(candidate)

    return slow


@contextmanager
def dask():
    from distributed import Client, LocalCluster

    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=WORKERS // 2, **quiet) as local,
        Client(local) as client,
    ):
        yield client


def timed_run(problem, asynchronous, seed, executor):
    """The workers' utilisation, from the run times and the wall clock, and the loss reached."""
    function, space, directions = problem
    options = {"seed": seed, "max_seconds": SECONDS, "asynchronous": asynchronous}
    options["algorithm"] = algorithm_for(function)
    began = time.perf_counter()
    result = ef.optimize(slowed(function), space, directions, executor=executor, **options)
    available = WORKERS * (time.perf_counter() - began)
    return sum(map(run_time, result.table().candidate)) / available, loss(result)


def on_threads(problem, asynchronous):
    """The threads only sleep, so the seeds can run at the same time."""

    def run(seed):
        with ThreadPoolExecutor(WORKERS) as threads:
            return timed_run(problem, asynchronous, seed, threads)

    with ThreadPoolExecutor(SEEDS) as seeds:
        return list(seeds.map(run, range(SEEDS)))


def in_real_time(where, runs_of):
    for name, problem in PROBLEMS.items():
        (waiting, usual), (busy, found) = (
            np.median(runs_of(problem, asynchronous), axis=0) for asynchronous in (False, True)
        )
        measured = f"{busy:.0%} busy, median {found:.3g} (default: {waiting:.0%}, {usual:.3g})"
        is_met = busy >= 0.9 and found < usual
        verdict(f"{name}, {WORKERS} {where}", measured, "90%, and lower", is_met)


def simulated(problem, workers, seed):
    """The loss reached when a simulated clock gets to `SECONDS`."""
    function, space, directions = problem
    options = {"algorithm": algorithm_for(function), "max_evaluations": 10**7}
    optimizer = ef.Optimizer(space, directions, seed=seed, **options)
    running, now = [], 0.0
    while True:
        for candidate in optimizer.ask(workers - len(running)):
            heapq.heappush(running, (now + run_time(candidate), id(candidate), candidate))
        now, _, candidate = heapq.heappop(running)
        if now > SECONDS:
            return loss(optimizer.result)
        optimizer.tell([function(candidate)], [candidate])


def many_workers():
    for name, problem in PROBLEMS.items():
        medians = [
            statistics.median(simulated(problem, workers, seed) for seed in range(SEEDS))
            for workers in (16, 64, 256)
        ]
        measured = ", ".join(f"{median:.3g}" for median in medians)
        verdict(
            f"{name}, 16, 64 and 256 simulated workers", measured, "a gain", medians[2] < medians[0]
        )


def coordinator_rate(where, executor, evaluations):
    """With instant evaluations, the rate is limited by the main process alone."""
    rates = []
    for function, space, directions in PROBLEMS.values():
        with tempfile.TemporaryDirectory() as out:
            options = {"max_evaluations": evaluations, "asynchronous": True, "out": out}
            result = ef.optimize(function, space, directions, executor=executor, **options)
        rates.append(evaluations / result.seconds)
    print(
        f"     | one coordinator, {where}, with a folder | {min(rates):,.0f} to {max(rates):,.0f} "
        f"evaluations a second | the limit from {min(rates) * MEAN:,.0f} such workers"
    )


def main():
    for function, space, directions in PROBLEMS.values():  # compile
        ef.optimize(function, space, directions, max_evaluations=500, asynchronous=True)
    many_workers()
    with ThreadPoolExecutor(256) as threads:
        coordinator_rate("threads", threads, 10_000)
    in_real_time("threads", on_threads)
    with dask() as client:
        coordinator_rate("Dask", client, 1000)
        in_real_time(
            "Dask threads", lambda *how: [timed_run(*how, n, client) for n in range(DASK_SEEDS)]
        )


if __name__ == "__main__":
    main()
