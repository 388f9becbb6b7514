"""Random problems of orders and assignments. Each cost takes a batch, and is to be minimised."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import evoframe as ef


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
    """The weighted lateness on one machine, with a time for setting it up between any two jobs."""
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
    """Each scattered block leads away from its best, which is all ones."""
    genes, weights = rng.permutation(blocks * width).reshape(blocks, -1), rng.uniform(1, 3, blocks)
    return ef.Bits(genes.size), lambda x: (x[:, genes].sum(axis=2) + 1) % (width + 1) @ weights


ORDERS, ASSIGNMENTS = (tour, layout, deadlines), (clashes, cut, traps)


def ours(algorithm="auto", part=None):
    """A search for `scores`. `part` is a name within evoframe, and what stands in for it."""

    def search(cost, space, evaluations, seed):
        options = {"seed": seed, "max_evaluations": evaluations, "progress": False}
        with patch(f"evoframe.{part[0]}", part[1]) if part else nullcontext():
            return ef.minimize(cost, space, batch=True, algorithm=algorithm, **options).fitness

    return search


def scores(puzzles, searches, seeds, evaluations):
    """A row for each search: the digits that it gains on random guesses, out of three.

    The gap is that to the best of all runs. `searches` take a cost, its encoding, the budget and a
    seed, and return the least cost.
    """
    columns = []
    for puzzle in puzzles:
        rng = np.random.default_rng(7)
        space, cost = puzzle(rng)
        guessed = cost(space.decode(space.sample(evaluations, rng))).min()
        least = np.array([[each(cost, space, evaluations, s) for s in seeds] for each in searches])
        gaps = (least - least.min()) / (guessed - least.min())
        columns.append(-np.log10(gaps.clip(1e-3, 1)).mean(axis=1) / 3)
    return np.transpose(columns)
