"""The shortest round trip through 30 cities, with a vectorised fitness function."""

import numpy as np

import evoframe as ef

cities = np.random.default_rng(0).random((30, 2))
distances = np.linalg.norm(cities[:, None] - cities, axis=2)


def length(tours):
    return distances[tours, np.roll(tours, -1, axis=1)].sum(axis=1)


result = ef.minimize(length, ef.Permutation(len(cities)), batch=True, seed=1)
print(f"length {result.fitness:.3f}: {result.best}")
