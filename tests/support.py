"""What several test files share."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import evoframe as ef
from evoframe.plugin.registry import installed

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
BUNDLED = sorted(
    name for name, offers in installed().problems.items() if offers[0].plugin.package == "evoframe"
)
ALGORITHMS = {"ega": ef.EGA(), "classic": ef.EGA(classic=True), "sga": ef.SGA(), "ep": ef.EP()}
ON_REALS = ALGORITHMS | {"cma": ef.CMA()}


def sphere(x):
    return float(np.square(x).sum())


class Counted:
    """A function that remembers its calls."""

    def __init__(self, function):
        self.function, self.candidates, self.values = function, [], []

    def __call__(self, candidate):
        self.candidates.append(np.copy(candidate))
        self.values.append(self.function(candidate))
        return self.values[-1]


def same_run(first, second):
    names = "best", "fitness", "evaluations", "generations", "history", "population"
    try:
        np.testing.assert_equal(*([getattr(r, name) for name in names] for r in (first, second)))
    except AssertionError:
        return False
    return True


def python(*arguments, **settings):
    """Run Python in a new process."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **settings)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
