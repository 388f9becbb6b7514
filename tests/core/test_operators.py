import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoframe as ef
from evoframe import operators
from evoframe.lazy import kernels
from evoframe.operators.adaptation import ETA_BOUNDS, InheritedRates, adapt_eta
from evoframe.operators.copies import originals
from support import same_run

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def population(cost, violation=0.0):
    cost = np.array(cost, float)
    return ef.Population(np.arange(len(cost))[:, None], cost, violation + np.zeros(len(cost)))


def parents(pairs, length, dtype=np.int64):
    mothers = np.tile(np.arange(length), (pairs, 1)).astype(dtype)
    return mothers, mothers + 100


@pytest.mark.parametrize("mate", [operators.annular, operators.one_point, operators.coin_toss])
@given(seeds, st.integers(1, 40), st.floats(0, 1), st.sampled_from(["u1", "i8", "f8"]))
def test_crossover_keeps_every_gene_and_shares_no_memory(mate, rng, length, rate, dtype):
    mothers, fathers = parents(6, length, dtype)
    children = mate(mothers, fathers, np.full(6, rate), rng=rng)
    np.testing.assert_array_equal(np.minimum(children[:6], children[6:]), mothers)
    np.testing.assert_array_equal(np.maximum(children[:6], children[6:]), fathers)
    assert not np.shares_memory(children, mothers)
    assert not np.shares_memory(children, fathers)


@given(seeds, st.integers(2, 40), st.booleans())
def test_annular_crossover_swaps_one_arc_of_the_ring(rng, length, half):
    swapped = operators.annular(*parents(20, length), np.ones(20), rng=rng, half=half)[:20] >= 100
    assert ((swapped != np.roll(swapped, 1, axis=1)).sum(axis=1) == 2).all()
    assert (swapped.sum(axis=1) >= (length // 2 if half else 1)).all()
    assert (swapped.sum(axis=1) <= length // 2).all()


def test_arcs_cover_the_ring_evenly_and_pairs_cross_at_their_rate(rng):
    rates = np.repeat([0.0, 0.4], 10_000)
    swapped = operators.annular(*parents(20_000, 10), rates, rng=rng, half=True)[:20_000] >= 100
    assert not swapped[:10_000].any()
    np.testing.assert_allclose(swapped[10_000:].mean(axis=0), 0.2, atol=0.015)


@pytest.mark.parametrize("rate", [0, 0.002, 0.05, 0.5, 1])
def test_each_bit_flips_at_its_rows_rate(rng, rate):
    zeros = np.zeros((20_000, 20), np.uint8)
    rates = np.tile([rate, 0.1], 10_000)
    flipped = operators.mutate_genes(zeros, rates, encoding=ef.Bits(20), rng=rng)
    np.testing.assert_allclose(flipped[::2].mean(axis=0), rate, atol=0.04 * np.sqrt(rate))
    assert flipped[1::2].mean() == pytest.approx(0.1, abs=0.004)
    assert not zeros.any()


def test_the_best_mates_with_the_worst(rng):
    chosen = operators.deterministic(population(range(6)), 3, rng=rng)
    assert chosen.tolist() == [0, 1, 2, 5, 4, 3]


def test_the_roulette_wheel_is_proportional(rng):
    chosen = operators.proportional(population([-5, -4, -3, -2, -1]), 30_000, rng=rng)
    np.testing.assert_allclose(np.bincount(chosen) / 60_000, np.arange(5, 0, -1) / 15, atol=0.01)


@pytest.mark.parametrize("cost", [[1, 2, 3], [-1, 0, 1], [1, 2, np.inf]])
def test_the_roulette_wheel_favours_the_better_whatever_the_sign(rng, cost):
    counts = np.bincount(operators.proportional(population(cost), 3000, rng=rng), minlength=3)
    assert counts[0] > counts[1] > counts[2]


def test_elitism_ranks_feasibility_first_and_lets_children_win_ties(rng):
    old = population([1, 5, -9], np.array([0, 0, 2]))
    young = population([5, 0], np.array([0, 1])).carrying(None)
    young = ef.Population(young.genomes + 10, young.cost, young.violation)
    assert operators.total_elitism(old, young, 4, rng=rng).genomes.ravel().tolist() == [
        0,
        10,
        1,
        11,
    ]


@given(seeds)
def test_inherited_rates_change_a_little_within_bounds(rng):
    low, high = np.array([0.2, 0.01]), np.array([1.0, 0.5])
    rates = rng.uniform(low, high, (50, 2))
    inherited = operators.inherit_rates(rates, low, high, rng=rng)
    assert ((inherited >= low) & (inherited <= high)).all()
    assert 0 < np.abs(np.log(inherited / rates)).max() <= np.log(1.5) + 1e-12


def test_eta_follows_the_climbers_gain_within_bounds():
    assert adapt_eta(0.2, 2, 1) > 0.2 > adapt_eta(0.2, 1, 2)
    assert adapt_eta(ETA_BOUNDS[1], 2, 1) == ETA_BOUNDS[1]
    assert adapt_eta(ETA_BOUNDS[0], 1, 2) == ETA_BOUNDS[0]


@given(seeds, st.integers(1, 9), st.sampled_from(["u1", "i8", "f8"]))
def test_copies_are_found_as_a_set_finds_them(rng, length, dtype):
    known, new = (rng.integers(2, size=(rows, length)).astype(dtype) for rows in (12, 30))
    seen, expected = set(map(tuple, known)), []
    for row in map(tuple, new):
        expected.append(row not in seen)
        seen.add(row)
    assert operators.is_new(new, known).tolist() == expected
    rows = [*map(tuple, known), *map(tuple, new)]
    assert originals(new, known).tolist() == [rows.index(row) for row in rows[12:]]


@given(seeds)
def test_the_climber_never_ends_lower_than_it_began(rng):
    links, bits = rng.normal(size=(12, 12)), ef.Bits(12)

    def scored(genomes):
        cost = np.einsum("ri,ij,rj->r", genomes, links, genomes)
        return ef.Population(genomes, cost, np.zeros(len(cost)))

    def climb(start):
        rounds = operators.hill_climb(start, 5, encoding=bits, rng=rng)
        try:
            request = next(rounds)
            while True:
                request = rounds.send(scored(request))
        except StopIteration as end:
            return end.value

    start = scored(bits.sample(1, rng))
    optimum = climb(start)
    assert optimum.key() <= start.key()
    assert optimum.key() == pytest.approx(scored(optimum.genomes).key())


@given(seeds)
def test_the_summary_kernel_agrees_with_numpy(rng):
    from evoframe import kernels

    cost, violation = rng.normal(size=20), (rng.random(20) < 0.3) * 1.0
    cost[0], violation[1] = np.inf, 0
    kept = cost[np.isfinite(cost) & (violation == 0)]
    expected = kept.min(), kept.mean(), kept.max(), kept.std()
    assert kernels.summarise(cost, violation) == pytest.approx(expected)


def test_a_swap_finds_the_few_genes_with_another_value():
    genomes, rows = np.zeros((200, 500), np.int8), np.arange(200)
    genomes[:, [100, 400]] = 1
    kernels.relabel(genomes, rows, np.zeros_like(rows), np.ones_like(rows), 2, 1)
    assert genomes[:, 0].all()
    assert (genomes.sum(axis=1) == 2).all()
    assert 70 < genomes[:, 100].sum() < 130


def test_many_swaps_in_one_row_keep_its_values_and_move_them_all(rng):
    genomes = np.zeros((50, 300), np.uint8)
    genomes[:, [7, 150, 299]] = 1, 2, 1
    rows, genes = np.repeat(np.arange(50), 40), rng.integers(300, size=2000)
    kernels.relabel(genomes, rows, genes, np.ones_like(rows), 3, 1)
    assert (np.sort(genomes)[:, -4:] == [0, 1, 1, 2]).all()
    assert np.count_nonzero(genomes[:, [7, 150, 299]]) < 10


def test_uniform_crossover_swaps_half_of_the_genes_independently(rng):
    rates = np.repeat([0.0, 1.0], 4000)
    swapped = operators.coin_toss(*parents(8000, 70), rates, rng=rng)[:8000] >= np.arange(100, 170)
    assert not swapped[:4000].any()
    np.testing.assert_allclose(np.cov(swapped[4000:].T), np.eye(70) / 4, atol=0.02)


@given(seeds, st.integers(64, 99))
def test_packing_bits_agrees_with_numpy(rng, words):
    rows, width = rng.integers(2, size=(5, 4 * words), dtype=np.uint8), -(-words // 8)
    packed = np.empty((5, width), np.uint32)
    kernels.pack_bits(kernels.as_words(rows), packed)
    eighths = np.hstack((rows[:, : 28 * width], rows[:, -4 * width :])).reshape(5, 8, -1)
    expected = np.packbits(eighths, axis=1, bitorder="little")[:, 0]
    np.testing.assert_array_equal(packed.view(np.uint8), expected)


def own(operator):
    """A user's copy of an operator, which no shortcut for the stock one can recognise."""
    return lambda *arguments, **keywords: operator(*arguments, **keywords)


STOCK = {
    "select": operators.deterministic,
    "mate": operators.annular_or_uniform,
    "mutate": operators.mutate_genes,
    "adapt": operators.inherit_rates,
    "survive": operators.total_elitism,
    "climb": operators.hill_climb,
}
SPACES = ef.Bits(40), ef.Assignment(20, 4), ef.Reals(0, 1, size=6), ef.Permutation(12)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_users_copy_of_a_stock_operator_gives_the_same_run(space, asynchronous):
    def search(toolbox):
        options = {"algorithm": "ega", "asynchronous": asynchronous, "max_evaluations": 300}
        weights = np.sin(np.arange(space.length))
        return ef.minimize(lambda x: (x @ weights) ** 2, space, toolbox=toolbox, seed=1, **options)

    stock = search(None)
    for slot, operator in (STOCK | space.operators()).items():
        if not (asynchronous and slot == "climb"):
            assert same_run(search({slot: own(operator)}), stock), slot
    assert not same_run(search({"select": own(operators.uniform)}), stock)


def test_what_an_operator_computes_from_its_rates_is_plain():
    rates = InheritedRates.of(np.array([0.25, 0.75]), np.zeros(2))
    assert (type(rates.sum()), type(rates * 2), rates[:1].kinds) == (np.float64, np.ndarray, None)
