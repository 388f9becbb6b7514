"""Find the formula behind some points, by genetic programming over a DEAP primitive set."""

import operator
import random
from functools import partial

import numpy as np
from deap import gp

import evoframe as ef

primitives = gp.PrimitiveSet("formula", 1)
primitives.renameArguments(ARG0="x")
for function in operator.add, operator.sub, operator.mul:
    primitives.addPrimitive(function, 2)
primitives.addPrimitive(np.sin, 1)
primitives.addEphemeralConstant("digit", partial(random.randint, 1, 3))

x = np.linspace(-2, 2, 30)
y = x**3 + 2 * np.sin(x)


def error(tree):
    return np.mean((gp.compile(tree, primitives)(x) - y) ** 2)


result = ef.minimize(error, ef.Tree(primitives), stop_at=1e-20, max_evaluations=50_000, seed=1)
print(f"{result.best}: error {result.fitness:.1g} after {result.evaluations} evaluations")
