"""Orders and assignments: the moves, `anneal`, `p3`, and what ega's candidates inherit."""

from contextlib import suppress

import numpy as np
import pytest

import evoframe as ef
from evoframe.algorithms.linkage import linked_groups
from evoframe.algorithms.move_choice import MoveChoice
from evoframe.lazy import kernels
from evoframe.operators import ring_positions
from evoframe.operators.walk import Walk, no_worse, rises_of
from support import Counted, same_run

BLOCKS = np.random.default_rng(0).permutation(40).reshape(10, 4)


def traps(bits):
    """Each scattered block of four leads away from its best, which is all ones."""
    ones = bits[:, BLOCKS].sum(axis=2)
    return np.where(ones == 4, 4, 3 - ones).sum(axis=1)


def solve(**options):
    options = {"batch": True, "seed": 1, "max_evaluations": 30_000, "stop_at": 40} | options
    return ef.maximize(traps, ef.Bits(40), **options)


def round_trip(orders):
    """The length of a tour of points on a circle, which is least in their own order."""
    points = np.exp(2j * np.pi * orders / orders.shape[-1])
    return np.abs(points - np.roll(points, 1, axis=-1)).sum(axis=-1)


both_ways = pytest.mark.parametrize("asynchronous", [False, True])


@both_ways
def test_linkage_solves_scattered_traps_that_the_rest_does_not(asynchronous):
    assert solve(asynchronous=asynchronous).fitness == 40
    assert solve(algorithm="p3", asynchronous=asynchronous).fitness == 40
    assert solve(algorithm="ega", max_evaluations=10_000).fitness < 40


@pytest.mark.parametrize("options", [{}, {"max_evaluations": 6000}, {"asynchronous": True}])
def test_annealing_finds_the_shortest_tour(options):
    shortest = round_trip(np.arange(30))
    options = options | {"batch": True, "seed": 1, "stop_at": shortest + 1e-9}
    result = ef.minimize(round_trip, ef.Permutation(30), **options)
    assert (result.algorithm, result.stop_reason) == ("anneal", "stop_at")


def test_annealing_does_not_depend_on_the_scale_of_the_costs():
    def best(scale):
        options = {"batch": True, "seed": 1, "max_evaluations": 2000}
        return ef.minimize(lambda x: scale * round_trip(x), ef.Permutation(40), **options).best

    np.testing.assert_array_equal(best(1), best(2.0**-200))


def test_annealing_keeps_to_constraint_functions_that_turn_most_trials_away():
    weights = np.arange(1, 41)
    rules = {"constraints": [lambda x: abs(x.sum() - 10)], "max_evaluations": 3000}
    result = ef.maximize(lambda x: x @ weights, ef.Bits(40), algorithm="anneal", seed=1, **rules)
    assert result.fitness == weights[-10:].sum()


@pytest.mark.parametrize(
    ("algorithm", "space", "cost", "enough"),
    [
        ("anneal", ef.Permutation(30), round_trip, 8),
        ("p3", ef.Bits(60), np.sum, 0),
        ("ega+anneal+p3", ef.Assignment(30, 4), np.sum, 0),
    ],
)
def test_many_workers_are_of_use(algorithm, space, cost, enough, rng):
    optimizer = ef.Optimizer(space, algorithm=algorithm, seed=1, max_evaluations=4000)
    waiting = optimizer.ask(32)
    for _ in range(900):
        told = [waiting.pop(rng.integers(len(waiting))) for _ in range(4)]
        optimizer.tell(list(map(cost, told)), told)
        if min(map(cost, told)) <= enough:
            break
        waiting += optimizer.ask(4)
    assert optimizer.result.fitness <= enough


@both_ways
@pytest.mark.parametrize("algorithm", ["p3", "ega+anneal+p3"])
def test_failures_and_known_scores_are_taken_in(algorithm, asynchronous):
    function = Counted(lambda x: np.nan if x[:2].all() else x.sum())
    known = np.r_[0, np.ones(39, int)]
    options = {"known": [(known, 39)], "asynchronous": asynchronous, "max_evaluations": 600}
    result = ef.maximize(function, ef.Bits(40), algorithm=algorithm, seed=1, **options)
    assert result.fitness == 39
    assert len({x.tobytes() for x in function.candidates} - {known.tobytes()}) == 600


@pytest.mark.parametrize(
    ("algorithm", "space", "options"),
    [
        ("p3", ef.Permutation(9), {}),
        ("p3", ef.Bits(9), {"noisy": True}),
        ("anneal", ef.Bits(9), {"noisy": True}),
    ],
)
def test_an_unfit_search_is_refused(algorithm, space, options):
    with pytest.raises(ef.UsageError, match="ega"):
        ef.minimize(sum, space, algorithm=algorithm, **options)


@pytest.mark.parametrize("size", [1, 2, 3, 30])
@pytest.mark.parametrize(
    "kind",
    [ef.Permutation, ef.Bits, lambda n: ef.Assignment(n, 5), lambda n: ef.Reals(0, 1, size=n)],
)
def test_every_move_keeps_a_genome_valid_and_mostly_changes_it(kind, size, rng):
    space = kind(size)
    for move in range(space.moves):
        before, rows = space.sample(200, rng), np.arange(200)
        after = before.copy()
        space.move(after, rows, rng.integers(size, size=200), np.full(200, move), rng)
        assert space.is_valid(after).all()
        assert size < 30 or (after != before).any(axis=1).mean() > 0.9


@pytest.mark.parametrize(
    ("space", "move"), [(ef.Assignment(20, 3), 1), (ef.Reals(0, 1, size=2), 9)]
)
def test_swaps_and_transfers_keep_the_total(space, move, rng):
    before = space.sample(50, rng)
    after = before.copy()
    space.move(after, np.arange(50), np.zeros(50, int), np.full(50, move), rng)
    assert np.isclose(after.sum(axis=1), before.sum(axis=1)).mean() > 0.3 + 0.69 * space.discrete


def test_moves_are_drawn_by_what_they_have_earned(rng):
    choice = MoveChoice.among(3).told([0, 1, 2] * 3000, [0, 1, 3] * 3000)
    shares = np.bincount(choice.draw(rng.random(20_000))) / 20_000
    np.testing.assert_allclose(shares, 0.1 / 3 + 0.9 * np.array([0, 0.25, 0.75]), atol=0.01)


def test_a_walk_merges_the_gains_that_it_could_not_take():
    def scored(brood):
        costs = brood.genomes @ np.arange(1.0, 6)
        return ef.Population(brood.genomes, costs, 0 * costs, brood.traits)

    walk = Walk(ef.Population(np.ones((1, 5), np.uint8), np.array([15.0]), np.zeros(1)))
    walk, brood = walk.trying(1 - np.eye(3, 5, dtype=np.uint8), 0)
    walk = walk.after(scored(brood), no_worse(scored(brood)), ef.Bits(5))
    assert (walk.at.genomes.tolist(), walk.at.cost) == ([[1, 1, 0, 1, 1]], 12)
    assert (walk.merged.genomes.tolist(), walk.merged.cost) == ([[0, 0, 0, 1, 1]], 9)


def test_a_trials_rise_counts_violation_first_and_ignores_rounding():
    before = [(0, 5), (0, 5), (0, 0.3), (1, 5), (0, 5), (0, np.inf), (0, np.inf), (np.nan, np.nan)]
    after = [(0, 7), (0, 4), (0, 0.1 + 0.2), (0, 9), (2, 1), (0, np.inf), (0, 3), (0, 1)]
    violation, cost = np.array(after).T
    trials = ef.Population(np.zeros((8, 1)), cost, violation, np.insert(before, 0, 0, axis=1))
    assert rises_of(trials) == [2, -1, 0, -np.inf, np.inf, 0, -np.inf, np.inf]
    assert no_worse(trials) == [1, 2, 3, 5, 6]


def test_merging_agrees_with_numpy(rng):
    origins = rng.integers(2, size=(30, 40))
    changed = origins ^ (rng.random(origins.shape) < 0.03)
    expected, fits = origins[:1].copy(), []
    for origin, row in zip(origins, changed, strict=True):
        fits.append((expected == origin)[:, row != origin].all())
        expected = np.where(fits[-1] & (row != origin), row, expected)
    merged, applied = origins[:1].copy(), np.zeros(30, bool)
    kernels.merge_changes(merged, origins, changed, applied)
    assert (merged.tolist(), applied.tolist()) == (expected.tolist(), fits)


def test_pmx_takes_an_arc_from_the_other_parent_in_place(rng):
    space = ef.Permutation(40)
    mothers, fathers = space.sample(99, rng), space.sample(99, rng)
    daughters = ring_positions(mothers, fathers, np.ones(99), rng=rng)[:99]
    assert space.is_valid(daughters).all()
    taken = ((daughters == fathers) & (daughters != mothers)).sum(axis=1)
    assert taken.mean() > 8
    assert ((daughters != mothers).sum(axis=1) <= 2 * taken).all()


def test_the_move_that_pays_spreads_through_the_population(monkeypatch):
    used, move = [], ef.Bits.move

    def noted(space, genomes, rows, genes, moves, rng):
        used.extend(moves)
        move(space, genomes, rows, genes, moves, rng)

    def cost(bits):
        return bits @ np.arange(300) + 1e5 * abs(bits.sum(axis=1) - 150)

    monkeypatch.setattr(ef.Bits, "move", noted)
    options = {"batch": True, "seed": 1, "max_evaluations": 4000}
    ef.minimize(cost, ef.Bits(300), algorithm=ef.EGA(eta=0, pc=0), **options)
    assert np.mean(np.equal(used[len(used) // 2 :], 1)) > 0.5


def test_the_tree_finds_the_genes_that_vary_together(rng):
    marks = np.empty((60, 40), bool)
    marks[:, BLOCKS] = (rng.random((60, 10, 1)) < 0.5) ^ (rng.random((10, 4)) < 0.5)
    groups = {frozenset(np.flatnonzero(group)) for group in linked_groups(marks, rng)}
    assert set(map(frozenset, BLOCKS)) <= groups


def test_a_long_genome_is_climbed_in_turns_of_bounded_size():
    options = {"batch": True, "seed": 1, "max_evaluations": 30_000, "algorithm": "ega"}
    result = ef.maximize(lambda x: x.sum(axis=1), ef.Bits(6000), **options)
    assert result.history["nevals"].max() < 2000
    assert result.fitness > 5800


def test_no_move_breaks_a_subclasses_rule():
    class NoNeighbours(ef.Bits):
        def is_valid(self, genomes):
            return ~(genomes[:, 1:] & genomes[:, :-1]).any(axis=1)

        def sample(self, count, rng):
            bits = super().sample(count, rng)
            bits[:, 1:] &= 1 - bits[:, :-1]
            return bits

        def change(self, genomes, rows, genes, rng):
            for row, gene in zip(rows, genes, strict=True):
                flipped = 1 - genomes[row, gene]
                genomes[row, max(gene - 1, 0) : gene + 2] = 0
                genomes[row, gene] = flipped

        def operators(self):
            return {"mate": lambda hers, his, rates, **_: np.concatenate((hers, his))}

    def worth(bits):
        assert space.is_valid(bits).all()
        return bits @ np.sin(np.arange(40)) ** 2

    space = NoNeighbours(40)
    assert ef.maximize(worth, space, batch=True, seed=1, max_evaluations=5000).fitness > 10


@pytest.mark.usefixtures("no_figures")
def test_the_portfolio_resumes_exactly(tmp_path):
    def interrupt(status):
        if status.generation % 9 == 0:
            raise KeyboardInterrupt

    while not (tmp_path / "result.npz").exists():
        with suppress(ef.Interrupted):
            solve(max_evaluations=5000, out=tmp_path, resume=True, observers=[interrupt])
    assert same_run(ef.load(tmp_path), solve(max_evaluations=5000))
