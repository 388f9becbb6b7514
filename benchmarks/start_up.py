"""How long a command takes from a new process, once the kernels have been compiled."""

import subprocess
import sys

from common import timed

COMMANDS = {
    "evoframe --help": ["-m", "evoframe", "--help"],
    "evoframe list": ["-m", "evoframe", "list"],
    "a whole maximize": ["-c", "import evoframe as ef; ef.maximize(sum, ef.Bits(50), seed=1)"],
    "for scale, importing NumPy and pydantic": ["-c", "import numpy, pydantic.main"],
}


def main():
    for what, arguments in COMMANDS.items():
        command = [sys.executable, *arguments]
        seconds, _ = timed(lambda c=command: subprocess.run(c, capture_output=True, check=True), 5)
        print(f"     | {what} | {seconds:.2f} s")


if __name__ == "__main__":
    main()
