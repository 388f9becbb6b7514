"""How long a command takes from a new process, with and without compiled kernels in the cache."""

import compileall
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import data_file, timed, verdict

COMMANDS = {
    "evoframe --help": ["-m", "evoframe", "--help"],
    "evoframe list": ["-m", "evoframe", "list"],
    "a whole maximize": ["-c", "import evoframe as ef; ef.maximize(sum, ef.Bits(50), seed=1)"],
    "for scale, importing NumPy and pydantic": ["-c", "import numpy, pydantic.main"],
}
IMPORTS = ["-c", "import numba, pandas, matplotlib.figure"]
MAX_RATIOS = {"the first run": 8, "later runs": 2.5}


def seconds_for(arguments, repeats=1, **settings):
    command = [sys.executable, *arguments]
    return timed(
        lambda: subprocess.run(command, capture_output=True, check=True, **settings), repeats
    )[0]


def main():
    for package in "evoframe", "plugins":  # as pip does, except in an editable install
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for what, arguments in COMMANDS.items():
        print(f"     | {what} | {seconds_for(arguments, 5):.2f} s")

    wine = ["-m", "evoframe", "run", "weights", data_file("wine.csv"), "--seed", "1"]
    with TemporaryDirectory() as folder:
        fresh = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": folder}}
        turns = [(seconds_for(wine, **fresh), seconds_for(IMPORTS)) for _ in range(6)]
    (first, *later), imports = zip(*turns, strict=True)
    floor = statistics.median(imports)
    for (what, most), seconds in zip(
        MAX_RATIOS.items(), (first, statistics.median(later)), strict=True
    ):
        measured = f"{seconds / floor:.1f}× its libraries' import ({seconds:.1f} s, {floor:.2f} s)"
        verdict(f"weights on wine, {what}", measured, f"{most}×", seconds <= most * floor)


if __name__ == "__main__":
    main()
