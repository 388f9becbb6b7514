"""Workers, Dask, kills, the cost of checkpoints, and memory over many generations."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import evoframe as ef
from common import timed, verdict

KILLS = 50
VICTIM = """
import sys, time, evoframe as ef
def cost(x):
    time.sleep(0.0005)
    return abs(x @ range(60) - 777) + x[::2].sum()
def begin(status): print(flush=True)
ef.minimize(cost, ef.Bits(60), seed=1, max_evaluations=3000, out=sys.argv[1], resume=True,
            observers=[begin])
"""


def burn(bits):
    end = time.thread_time() + 0.010
    while time.thread_time() < end:
        pass
    return bits.sum()


def nap(bits):
    time.sleep(0.1)
    return bits.sum()


def two_workers():
    def run(workers):
        return ef.maximize(burn, ef.Bits(200), seed=1, max_evaluations=3000, workers=workers)

    one, two = timed(lambda: run(1))[0], timed(lambda: run(2))[0]
    measured = f"{one / two:.2f}× ({one:.1f} s and {two:.1f} s, start-up included)"
    verdict("two workers, 3,000 evaluations of 10 ms", measured, "1.8×", one / two >= 1.8)


def dask_threads():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options = {"seed": 1, "population": 128, "max_evaluations": 3200}
    with (
        LocalCluster(n_workers=2, threads_per_worker=8, **settings) as local,
        Client(local) as dask,
    ):
        seconds = timed(lambda: ef.maximize(nap, ef.Bits(100), executor=dask, **options))[0]
    efficiency = 3200 * 0.1 / 16 / seconds
    verdict("16 Dask threads, 100 ms a call", f"{efficiency:.0%} busy", "80%", efficiency >= 0.8)


def kills(folder):
    def start(name):
        command = [sys.executable, "-c", VICTIM, folder / name]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    def outcome(name):
        start(name).communicate()
        result = ef.load(folder / name)
        columns = np.array(list(result.history.values())).tobytes()
        return result.best.tolist(), result.fitness, result.evaluations, columns

    expected, same = outcome("unbroken"), 0
    seconds = ef.load(folder / "unbroken").seconds
    for number, moment in enumerate(np.random.default_rng(0).uniform(0, seconds, KILLS)):
        with start(str(number)) as process:
            process.stdout.readline()
            time.sleep(moment)
            process.kill()
        same += outcome(str(number)) == expected
    verdict("kill -9 at a random moment", f"{same} of {KILLS} identical", "all", same == KILLS)


def checkpoints(folder):
    spent = []

    class Timed(ef.find_problem("onemax")):
        def plan(self, stages):
            for chore in stages._chores:
                chore.chore = lambda work=chore.chore: spent.append(timed(work)[0])
            return stages.search(self)

    result = ef.run(Timed, size=1000, population=200, max_seconds=10, out=folder / "timed")
    share = sum(spent) / result.seconds
    verdict("time spent on checkpoints", f"{share:.2%}", "under 2%", 0 < share < 0.02)


def memory():
    sizes = {}

    def weigh(status):
        if status.generation in (10_000, 100_000):
            sizes[status.generation] = psutil.Process().memory_info().rss, len(status.record)

    ef.run("onemax", population=10, seed=1, max_generations=100_000, observers=[weigh])
    (early, columns), (late, _) = sizes.values()
    growth = (late - early - 90_000 * 8 * columns) / 1e6
    measured = f"{growth:+.1f} MB beside the history"
    verdict("memory from generation 10,000 to 100,000", measured, "flat", growth < 5)


def main():
    ef.run("onemax", max_generations=3)  # compile
    two_workers()
    dask_threads()
    memory()
    with tempfile.TemporaryDirectory() as scratch:
        checkpoints(Path(scratch))
        kills(Path(scratch))


if __name__ == "__main__":
    main()
