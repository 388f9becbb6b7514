"""What several test files share."""

import operator
import random
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from deap import gp

import evoframe as ef
from evoframe.plugin.registry import installed

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
BUNDLED = sorted(
    name for name, offers in installed().problems.items() if offers[0].plugin.package == "evoframe"
)
ALGORITHMS = {"ega": ef.EGA(), "classic": ef.EGA(classic=True), "sga": ef.SGA(), "ep": ef.EP()}
ON_REALS = ALGORITHMS | {"cma": ef.CMA()}


def arithmetic(constant=None):
    primitives = gp.PrimitiveSet("main", 1)
    primitives.renameArguments(ARG0="x")
    for function in operator.add, operator.sub, operator.mul:
        primitives.addPrimitive(function, 2)
    primitives.addPrimitive(operator.neg, 1)
    primitives.addTerminal(1)
    if constant:
        primitives.addEphemeralConstant("constant", constant)
    return primitives


def choose(condition, then, otherwise):
    return then if condition else otherwise


def typed():
    """It has no terminal of type bool, and no way at all to make the bytes that `len` takes."""
    primitives = gp.PrimitiveSetTyped("main", [float], float, "x")
    primitives.addPrimitive(operator.add, [float, float], float)
    primitives.addPrimitive(operator.add, [int, int], int)
    primitives.addPrimitive(operator.lt, [float, float], bool)
    primitives.addPrimitive(choose, [bool, float, float], float)
    primitives.addPrimitive(float, [int], float)
    primitives.addPrimitive(len, [bytes], int)
    primitives.addPrimitive(str.count, [str, str], int)
    primitives.addTerminal("a, (b)", str)
    primitives.addTerminal(np.pi, float, "pi")
    primitives.addEphemeralConstant("real", partial(random.uniform, -2, 2), float)
    primitives.addEphemeralConstant("whole", partial(np.random.randint, -3, 3), int)
    return primitives


STRUCTURED = {
    "log integers": ef.Integers(1, 1000, size=2, log=True, step=3),
    "stepped reals": ef.Reals([-0.3, 0, 2], [0.75, 500, 2], step=[0.1, 1 / 3, 1]),
    "subset": ef.Subset(12, 4),
    "any subset": ef.Subset(9, (0, 9)),
    "shares": ef.Shares(5),
    "list": ef.ListOf(ef.Integers(1, 9), 0, 5),
    "list of records": ef.ListOf(ef.Record(at=ef.Reals(0, 1), order=ef.Permutation(3)), 1, 3),
    "tree": ef.Tree(arithmetic(), 15),
    "tree with constants": ef.Tree(arithmetic(partial(random.randint, -2, 2))),
    "typed tree": ef.Tree(typed(), 30),
    "branches": ef.OneOf(
        svr=ef.Record(c=ef.Reals(0.1, 10, log=True), kernel=ef.Choice([2, 3])),
        knn=ef.Integers(1, 9),
        mean=ef.Choice([0]),
    ),
}
NESTED = {name.replace(" ", "_"): part for name, part in STRUCTURED.items()}
STRUCTURED |= {
    "all in a record": ef.Record(**NESTED),
    "all in branches": ef.OneOf(**NESTED),
    "all in a list": ef.ListOf(ef.OneOf(**NESTED), 0, 3),
}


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
