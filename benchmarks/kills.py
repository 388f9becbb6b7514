"""kill -9 at random moments: what is lost or evaluated again, and whether the result differs.

Each search is killed and resumed until it finishes. It needs fork, which saves the start-up time.
"""

import os
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import evoframe as ef
from common import verdict

KILLS, BUDGET = 200, 600
SPACE = ef.Bits(60)
SECONDS_EACH, MAX_SECONDS_TO_KILL = 0.005, 0.8
GRACE = 0.01
"""A function cannot return and have its score written atomically, and threads switch every 5 ms."""


def cost(bits):
    return float(abs(bits @ np.arange(60) - 777) + bits[::2].sum())


def log_finished(folder, bits):
    with (folder / "finished").open("a") as file:
        file.write(f"{bits.tobytes().hex()} {time.monotonic()}\n")


def with_minimize(**options):
    def search(folder):
        def costly(bits):
            time.sleep(SECONDS_EACH)
            log_finished(folder, bits)
            return cost(bits)

        threads = ThreadPoolExecutor(4) if options else None
        # The check for an edited function is the one repeat that resume makes on purpose.
        own = {"out": folder / "run", "resume": True, "recheck": False, "executor": threads}
        ef.minimize(costly, SPACE, seed=1, max_evaluations=BUDGET, **own, **options)

    return search


def with_optimizer(folder):
    """Here an evaluation has finished when `tell` returns."""
    optimizer = ef.Optimizer(
        SPACE, seed=1, max_evaluations=BUDGET // 4, out=folder / "run", resume=True
    )
    while not optimizer.done:
        optimizer.ask(4 - len(optimizer.pending))
        bits = optimizer.pending[-1]
        time.sleep(SECONDS_EACH)
        optimizer.tell([cost(bits)], [bits])
        log_finished(folder, bits)


def run_until_killed(search, folder, seconds):
    """The time at which the search was killed, or None if it finished first."""
    if not (child := os.fork()):
        search(folder)
        os._exit(0)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if (ended := os.waitpid(child, os.WNOHANG))[0]:
            assert ended[1] == 0, "the search failed"
            return None
        time.sleep(min(0.01, max(deadline - time.monotonic(), 0)))
    moment = time.monotonic()
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return moment


def listed(folder):
    try:
        return [bits.tobytes().hex() for bits in ef.load(folder / "run").table().candidate]
    except ef.UsageError:  # nothing has been scored
        return []


def fingerprint(result):
    history = np.array(list(result.history.values())).tobytes()
    return result.best.tolist(), history, np.stack(result.table().candidate).tobytes()


def measure(name, search, scratch, expected=None):
    rng = np.random.default_rng(0)
    kills = runs = same = lost = just_returned = repeated = 0
    while kills < KILLS:
        folder, saved = scratch / f"{name}-{runs}", set()
        folder.mkdir()
        while True:
            (folder / "finished").write_text("")
            killed_at = run_until_killed(search, folder, rng.uniform(0, MAX_SECONDS_TO_KILL))
            finished = [line.split() for line in (folder / "finished").read_text().splitlines()]
            repeated += sum(bits in saved for bits, _ in finished)
            before, saved = saved, set(rows := listed(folder))
            lost += len(before - saved)
            for bits, moment in finished:
                is_late = killed_at is not None and float(moment) > killed_at - GRACE
                lost += bits not in saved and not is_late
                just_returned += bits not in saved and is_late
            if killed_at is None:
                break
            kills += 1
        result, runs = ef.load(folder / "run"), runs + 1
        is_complete = (
            len(rows) == len(saved) == result.evaluations
            and result.stop_reason == "max_evaluations"
        )
        same += is_complete and (expected is None or fingerprint(result) == expected)
    measured = (
        f"{kills} kills: {lost} lost, {repeated} paid for again, {just_returned} cut off within "
        f"{GRACE * 1000:.0f} ms of returning; "
        f"{same} of {runs} runs {'identical' if expected else 'whole'}"
    )
    verdict(
        f"kill -9, {name}", measured, "none lost or repeated", not lost + repeated and same == runs
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        options = {"seed": 1, "max_evaluations": BUDGET}
        unbroken = ef.minimize(cost, SPACE, **options, out=Path(scratch, "unbroken"))
        ef.minimize(cost, SPACE, **options, asynchronous=True)  # compile
        measure("default", with_minimize(), Path(scratch), fingerprint(unbroken))
        measure("asynchronous", with_minimize(asynchronous=True), Path(scratch))
        measure("Optimizer", with_optimizer, Path(scratch))


if __name__ == "__main__":
    main()
