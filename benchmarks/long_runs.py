"""Workers, Dask, the cost of checkpoints, and memory over many generations."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil

import evoframe as ef
from common import timed, verdict
from evoframe.engine.saving import Throttled


def busy_10_ms(bits):
    end = time.thread_time() + 0.010
    while time.thread_time() < end:
        pass
    return bits.sum()


def sleep_100_ms(bits):
    time.sleep(0.1)
    return bits.sum()


def two_workers(what):
    def run(workers):
        with tempfile.TemporaryDirectory() as out:
            own = {"seed": 1, "max_evaluations": 3000, "workers": workers}
            own |= {"out": out} if "folder" in what else {}
            return timed(lambda: ef.maximize(busy_10_ms, ef.Bits(200), **own))[0]

    one, two = run(1), run(2)
    measured = f"{one / two:.2f}× ({one:.1f} s and {two:.1f} s, start-up included)"
    verdict(f"two workers, 3,000 evaluations of 10 ms, {what}", measured, "1.7×", one / two >= 1.7)


def dask_threads():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options = {"seed": 1, "population": 128, "max_evaluations": 3200}
    with (
        LocalCluster(n_workers=2, threads_per_worker=8, **settings) as local,
        Client(local) as dask,
    ):
        seconds = timed(lambda: ef.maximize(sleep_100_ms, ef.Bits(100), executor=dask, **options))[
            0
        ]
    efficiency = 3200 * 0.1 / 16 / seconds
    verdict("16 Dask threads, 100 ms a call", f"{efficiency:.0%} busy", "80%", efficiency >= 0.8)


def checkpoints(folder):
    spent = []

    def throttled(save):
        return Throttled(lambda: spent.append(timed(save)[0]))

    with patch("evoframe.engine.run.Throttled", throttled):
        result = ef.run("onemax", size=1000, population=200, max_seconds=10, out=folder / "timed")
    share = sum(spent) / result.seconds
    verdict("time spent on checkpoints", f"{share:.2%}", "under 2%", 0 < share < 0.02)


def memory():
    sizes = {}

    def record_memory(status):
        if status.generation in (10_000, 100_000):
            sizes[status.generation] = psutil.Process().memory_info().rss, len(status.record)

    # Long genomes, so that the table is full by the first measurement.
    ef.run(
        "onemax",
        size=200,
        population=10,
        seed=1,
        max_generations=100_000,
        observers=[record_memory],
    )
    (early, columns), (late, _) = sizes.values()
    growth = (late - early - 90_000 * 8 * columns) / 1e6
    measured = f"{growth:+.1f} MB beside the history"
    verdict("memory from generation 10,000 to 100,000", measured, "flat", growth < 5)


def main():
    ef.run("onemax", max_generations=3)  # compile
    two_workers("in memory")
    two_workers("with a folder")
    dask_threads()
    memory()
    with tempfile.TemporaryDirectory() as scratch:
        checkpoints(Path(scratch))


if __name__ == "__main__":
    main()
