"""Random permutation and assignment problems. Each cost takes a batch, and is to be minimised."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import evoframe as ef
from common import digits_gained


def tour(rng, cities=80):
    places = rng.random((cities, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    previous = np.roll(np.arange(cities), 1)
    return ef.Permutation(cities), lambda x: distances[x, x[:, previous]].sum(axis=1)


def layout(rng, rooms=25):
    """Quadratic assignment: departments with much traffic between them are to be near."""
    places = rng.random((rooms, 2))
    distances = np.abs(places[:, None] - places).sum(axis=2)
    these, those = rng.integers(rooms, size=(2, 6 * rooms))
    traffic = rng.exponential(size=len(these))
    return ef.Permutation(rooms), lambda x: distances[x[:, these], x[:, those]] @ traffic


def deadlines(rng, jobs=60):
    """The total weighted tardiness on one machine, with sequence-dependent set-up times."""
    hours, weights = rng.integers(1, 50, (2, jobs))
    setups, due = rng.integers(20, size=(jobs, jobs)), rng.integers(20 * jobs, size=jobs)

    def lateness(x):
        ends = (hours[x] + setups[np.roll(x, 1, axis=1), x]).cumsum(axis=1)
        return ((ends - due[x]).clip(0) * weights[x]).sum(axis=1)

    return ef.Permutation(jobs), lateness


def clashes(rng, exams=90, slots=5):
    """Weighted graph colouring: the students who have two exams in one slot."""
    these, those = rng.integers(exams, size=(2, 12 * exams))
    students = rng.integers(1, 9, len(these))
    return ef.Assignment(exams, slots), lambda x: (x[:, these] == x[:, those]) @ students


def cut(rng, nodes=120):
    """A cut of a sparse graph whose edges have weights of both signs."""
    these, those = rng.integers(nodes, size=(2, 3 * nodes))
    weights = rng.normal(size=len(these))
    return ef.Bits(nodes), lambda x: (x[:, these] != x[:, those]) @ weights


def traps(rng, blocks=18, width=4):
    """Deceptive traps: each scattered block of bits leads away from its optimum, all ones."""
    genes, weights = rng.permutation(blocks * width).reshape(blocks, -1), rng.uniform(1, 3, blocks)
    return ef.Bits(genes.size), lambda x: (x[:, genes].sum(axis=2) + 1) % (width + 1) @ weights


ORDERS, ASSIGNMENTS = (tour, layout, deadlines), (clashes, cut, traps)


def ours(algorithm="auto", part=None):
    """A search for `scores`. `part` is a dotted name within evoframe, and its replacement."""

    def search(cost, space, evaluations, seed):
        options = {"seed": seed, "max_evaluations": evaluations, "progress": False}
        with patch(f"evoframe.{part[0]}", part[1]) if part else nullcontext():
            return ef.minimize(cost, space, batch=True, algorithm=algorithm, **options).fitness

    return search


def scores(puzzles, searches, seeds, evaluations):
    """A row for each search: the orders of magnitude gained over random search, divided by three.

    The error is the gap to the best of all runs. Each of `searches` takes a cost function, its
    encoding, the budget and a seed, and returns the lowest cost.
    """
    columns = []
    for puzzle in puzzles:
        rng = np.random.default_rng(7)
        space, cost = puzzle(rng)
        random_best = cost(space.decode(space.sample(evaluations, rng))).min()
        bests = np.array([[each(cost, space, evaluations, s) for s in seeds] for each in searches])
        gaps = (bests - bests.min()) / (random_best - bests.min())
        columns.append(digits_gained(gaps).mean(axis=1))
    return np.transpose(columns)
