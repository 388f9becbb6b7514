"""How long a million rows of 20 numbers take to load, and in how much memory, against pandas.

Loading is all that a run does before it searches: read, hash, choose the inputs and scale them.
Each load has a fresh process, whose peak resident memory is read on Linux or macOS.
"""

import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import evoframe.tables.files  # noqa: F401  (so that no import is timed)
from common import timed, verdict
from evoframe.tables import Inputs, choose_inputs, read_table

ROWS, COLUMNS, REPEATS = 1_000_000, 20, 3
MAX_TIME_RATIO, MAX_MEMORY_RATIO = 5, 5
STYLES = {"plain": (",", ".", "\n"), "decimal commas, CRLF": (";", ",", "\r\n")}


def write(path, sep, decimal, newline):
    rng = np.random.default_rng(0)
    line = sep.join(["%.6f"] * COLUMNS) + "\n"
    with path.open("w", newline=newline) as file:
        print(*(f"x{index}" for index in range(COLUMNS)), sep=sep, file=file)
        for _ in range(ROWS // 1000):
            numbers = rng.normal(size=1000 * COLUMNS).tolist()
            file.write((line * 1000 % tuple(numbers)).replace(".", decimal))


def ours(path, sep, decimal):
    return read_table(path)  # not told the separator or the decimal mark


def ours_to_a_matrix(path, sep, decimal):
    table = read_table(path)
    assert table.digest
    columns, _ = choose_inputs(table)
    return Inputs.fit(columns, np.arange(table.rows), "standard").transform(table)


def theirs(path, sep, decimal):
    return pd.read_csv(path, sep=sep, decimal=decimal)


def peak_bytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def measure(reader, *arguments):
    before = peak_bytes()
    seconds, loaded = timed(lambda: reader(*arguments))
    assert (getattr(loaded, "shape", None) or (loaded.rows, len(loaded.names))) == (ROWS, COLUMNS)
    return seconds, peak_bytes() - before


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main():
    for style, (sep, decimal, newline) in STYLES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "numbers.csv"
            write(path, sep, decimal, newline)
            size = path.stat().st_size
            readers = ours, ours_to_a_matrix, theirs
            runs = [
                [in_new_process(f, path, sep, decimal) for f in readers] for _ in range(REPEATS)
            ]
        (seconds, _), (whole, peak), (their_seconds, their_peak) = np.median(runs, axis=0)
        what = f"{ROWS:,} × {COLUMNS} numbers, {style}"
        verdict(
            f"time to load {what}",
            f"{seconds:.2f} s, pandas {their_seconds:.2f} s: {seconds / their_seconds:.1f}×; "
            f"hashed and scaled too, {whole / their_seconds:.1f}×",
            f"at most {MAX_TIME_RATIO}× pandas",
            seconds <= MAX_TIME_RATIO * their_seconds,
        )
        verdict(
            f"memory to load {what}",
            f"{peak / size:.1f}× the file's {size / 1e6:.0f} MB, pandas {their_peak / size:.1f}×",
            f"at most {MAX_MEMORY_RATIO}× the file",
            peak <= MAX_MEMORY_RATIO * size,
        )


if __name__ == "__main__":
    main()
