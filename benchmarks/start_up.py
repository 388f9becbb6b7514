"""How long a command takes from a new process, once the kernels have been compiled."""

import subprocess
import sys

from common import timed, verdict

COMMANDS = {
    "evoframe --help": (["-m", "evoframe", "--help"], 1),
    "evoframe list": (["-m", "evoframe", "list"], 1),
    "a whole maximize": (["-c", "import evoframe as ef; ef.maximize(sum, ef.Bits(50), seed=1)"], 2),
}


def main():
    for what, (arguments, most) in COMMANDS.items():
        command = [sys.executable, *arguments]
        seconds, _ = timed(lambda c=command: subprocess.run(c, capture_output=True, check=True), 5)
        verdict(what, f"{seconds:.2f} s", f"{most} s", seconds <= most)


if __name__ == "__main__":
    main()
