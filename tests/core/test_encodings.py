import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoframe as ef
from evoframe import operators
from support import ALGORITHMS, STRUCTURED, Counted

seeds = st.integers(0, 2**32).map(np.random.default_rng)
MIXED = ef.Record(
    rate=ef.Reals(1e-4, 1, log=True),
    depth=ef.Integers(1, 9),
    kind=ef.Choice(["a", None, (1, 2)]),
    inner=ef.Record(order=ef.Permutation(5), mask=ef.Bits(3)),
)
ENCODINGS = {
    "bits": ef.Bits(13),
    "one bit": ef.Bits(1),
    "integers": ef.Integers([-3, 0, 5, -(2**50)], [3, 1, 5, 2**50]),
    "reals": ef.Reals([-1, 0, 2], [1, 1e-9, 2]),
    "log": ef.Reals(1e-6, 1e3, size=3, log=True),
    "one real": ef.Reals(0, 1),
    "fixed point": ef.FixedPoint(5),
    "fixed point bits": ef.FixedPoint(2).as_bits(),
    "assignment": ef.Assignment(9, 3),
    "many groups": ef.Assignment(4, 255),
    "permutation": ef.Permutation(7),
    "one thing": ef.Permutation(1),
    "choice": ef.Choice([1, True, 1.0, "1"]),
    "choices": ef.Choice(["x", "y", "z"], size=4),
    "record": MIXED,
    "whole set": ef.Subset(3, 3),
    "one share": ef.Shares(1),
    "one branch": ef.OneOf(only=ef.Bits(2)),
    "one item": ef.ListOf(ef.Reals(0, 1), 1, 1),
    "one leaf": ef.Tree(STRUCTURED["tree"].primitives, 1),
    **STRUCTURED,
}
every_encoding = pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)


@every_encoding
@given(seeds, st.floats(0, 1))
def test_no_operator_gives_an_invalid_genome_at_any_rate(encoding, rng, rate):
    mate = encoding.operators().get("mate", operators.annular)
    genomes = encoding.sample(10, rng)
    for _ in range(2):
        genomes = mate(genomes[:5], genomes[5:], np.ones(5), encoding=encoding, rng=rng)
        assert encoding.is_valid(genomes).all()
        genomes = operators.mutate_genes(genomes, np.full(10, rate), encoding=encoding, rng=rng)
        assert encoding.is_valid(genomes).all()
        assert genomes.dtype == encoding.dtype


@every_encoding
def test_encoding_undoes_decoding(encoding, rng):
    genomes = encoding.sample(20, rng)
    np.testing.assert_array_equal(encoding.encode(encoding.candidates(genomes)), genomes)
    np.testing.assert_array_equal(encoding.encode(encoding.decode(genomes)), genomes)


@every_encoding
@pytest.mark.parametrize("algorithm", ["auto", *ALGORITHMS.values()], ids=["auto", *ALGORITHMS])
def test_every_algorithm_scores_only_valid_candidates(encoding, algorithm):
    seen = []

    def cost(candidate):
        seen.append(candidate)
        return len(repr(candidate).replace("1", ""))

    ef.minimize(cost, encoding, algorithm=algorithm, seed=1, population=10, max_evaluations=120)
    assert encoding.is_valid(encoding.encode(seen)).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ef.Reals(5, -5, size=2), "above the high bound"),
        (lambda: ef.Reals(0, np.inf), "Bad high"),
        (lambda: ef.Reals(0, 1, log=True), "above zero"),
        (lambda: ef.Reals([0, 0], [1, 1, 1]), "agree on one length"),
        (lambda: ef.Integers(0, 2.5), "Bad high"),
        (lambda: ef.Bits(0), "Bad n"),
        (lambda: ef.Choice([]), "Bad options"),
        (lambda: ef.Choice("abc"), "Bad options"),
        (lambda: ef.Choice({"a", "b"}), "Give Choice a list"),
        (lambda: ef.Integers(0, 9, log=True), "above zero"),
        (lambda: ef.Integers(1, 7, step=8), "no other value fits"),
        (lambda: ef.Reals(0, 1, step=1.5), "no other value fits"),
        (lambda: ef.Reals(0, 1, step=0), "Bad step"),
        (lambda: ef.Reals(0, 1e9, step=1e-9), "too fine"),
        (lambda: ef.Integers(0, 9, step=0.5), "Bad step"),
        (lambda: ef.Subset(5, 6), "from 1 to n=5, not 6"),
        (lambda: ef.Subset(5, (2, 6)), "from 1 to n=5, not 6"),
        (lambda: ef.Subset(5, (3, 2)), "Swap them"),
        (lambda: ef.Subset(["a", "b"], 1), "the number of items"),
        (lambda: ef.Shares(0), "Bad size"),
        (lambda: ef.OneOf(), "needs named branches"),
        (lambda: ef.OneOf(a=None), "'a' must be an encoding"),
        (lambda: ef.ListOf(int, 1, 2), "item must be an encoding"),
        (lambda: ef.ListOf(ef.Bits(1), 3, 2), "above max_size"),
        (lambda: ef.Record(), "needs named parts"),
        (lambda: ef.Record(x=(0, 1)), "'x' must be an encoding"),
    ],
)
def test_an_invalid_encoding_is_refused(make, message):
    with pytest.raises(ef.UsageError, match=message):
        make()


def test_fixed_point_bits_are_a_sign_three_integer_bits_and_28_fraction_bits():
    bits = ef.FixedPoint(1).as_bits()
    spelt = np.array([[1, 1, 0, 1, 1] + [0] * 27, [0] + [1] * 31], np.uint8)
    assert bits.decode(spelt).ravel().tolist() == [-5.5, 8 - 2**-28]


def test_an_assignment_takes_two_bits_for_three_groups():
    assert [ef.Assignment(160, groups).bits for groups in (2, 3, 4, 5)] == [160, 320, 320, 480]


def test_integers_reach_both_ends():
    assert ef.maximize(sum, ef.Integers(-7, 50, size=6), seed=1).fitness == 300
    assert ef.minimize(sum, ef.Integers(-7, 50, size=6), seed=1).fitness == -42


def test_a_log_scale_samples_each_decade_alike(rng):
    values = ef.Reals(1e-3, 1e1, log=True).sample(4000, rng)
    counts = np.histogram(np.log10(values), range(-3, 2))[0]
    np.testing.assert_allclose(counts, 1000, rtol=0.1)


def test_a_record_decodes_to_plain_values_and_a_batch_to_columns(rng):
    genomes = MIXED.sample(4, rng)
    one, batch = MIXED.candidates(genomes)[0], MIXED.decode(genomes)
    assert (type(one["rate"]), type(one["depth"])) == (float, int)
    assert (batch["rate"].shape, batch["inner"]["order"].shape) == ((4,), (4, 5))


def test_a_record_is_searched_in_all_its_parts():
    def cost(x):
        order = np.abs(x["inner"]["order"] - np.arange(5)).sum()
        return abs(np.log10(x["rate"]) + 2) + abs(x["depth"] - 4) + bool(x["kind"]) + order

    best = ef.minimize(cost, MIXED, seed=1, max_evaluations=4000).best
    assert (best["depth"], best["kind"], best["inner"]["order"].tolist()) == (4, None, [*range(5)])
    assert best["rate"] == pytest.approx(0.01, rel=0.02)


@given(seeds, st.integers(2, 12))
def test_ring_crossover_agrees_with_a_plain_version(rng, n):
    from evoframe import kernels

    keeper, donor = ef.Permutation(n).sample(2, rng)
    start, length = rng.integers(n), rng.integers(n // 2 + 1)
    arc, expected = (start + np.arange(length)) % n, keeper.copy()
    expected[arc] = [thing for thing in np.roll(donor, -start) if thing in keeper[arc]]
    child = kernels.fill_rings(keeper[None], donor[None], np.array([start]), np.array([length]))
    np.testing.assert_array_equal(child[0], expected)


def test_a_permutation_changes_by_reversal_insertion_or_swap(rng):
    orders = np.tile(np.arange(5, dtype=np.int32), (500, 1, 1))
    for order in orders:
        ef.Permutation(5).change(order, np.zeros(1, np.int64), np.zeros(1, np.int64), rng)
    orders = orders[:, 0]
    expected = set()
    for end in range(2, 6):
        head, tail = [*range(end)], [*range(end, 5)]
        moves = head[::-1], [*head[1:], 0], [head[-1], *head[1:-1], 0]
        expected |= {(*move, *tail) for move in moves}
    assert set(map(tuple, orders.tolist())) == expected


def test_a_permutation_often_takes_an_adjacent_pair_from_another_row(rng):
    orders, model = np.tile(np.arange(60, dtype=np.int32), (4000, 1)), rng.permutation(60)
    orders[400:] = model
    ef.Permutation(60).change(orders, np.arange(400), rng.integers(60, size=400), rng)
    apart = np.abs(np.diff(np.argsort(model)[orders[:400]]))
    is_new = np.abs(np.diff(orders[:400])) > 1
    assert 0.35 < ((apart == 1) & is_new).any(axis=1).mean() < 0.6


@pytest.mark.parametrize(
    ("encoding", "initial"),
    [
        (ef.Bits(3), [[0, 1, 2]]),
        (ef.Bits(3), [0, 1, 1]),
        (ef.Reals(0, 1, size=2), [[0.5, 1.5]]),
        (ef.Permutation(3), [[0, 0, 1]]),
        (ef.Choice(["a"]), ["b"]),
        (ef.Record(x=ef.Reals(0, 1)), [{"y": 0.5}]),
        (ef.Record(x=ef.Integers(0, 1)), [{"x": 0.5}]),
    ],
)
def test_an_invalid_initial_candidate_is_refused(encoding, initial):
    f = Counted(lambda x: 0)
    with pytest.raises(ef.UsageError, match="initial="):
        ef.minimize(f, encoding, initial=initial)
    assert not f.values


def test_a_large_batch_of_bits_decodes_like_a_small_one(rng):
    genomes = ef.Bits(1001).sample(120, rng)[::2]
    decoded = ef.Bits(1001).decode(genomes)
    assert decoded.dtype == np.int64
    np.testing.assert_array_equal(decoded, genomes)


def test_replace_changes_and_adds_a_records_parts():
    record = ef.Record(a=ef.Bits(2), b=ef.Reals(0, 1))
    assert record.replace() == record
    assert record.replace(b=ef.Bits(3), c=ef.Bits(4)).length == 9


@pytest.mark.parametrize("batch", [False, True])
def test_a_function_may_write_to_a_choices_containers(batch):
    def cost(option):
        return option.pop("cost") + option["layers"].pop()[0]

    options = [{"cost": n, "layers": [1, np.full(2, n)]} for n in (3, 1, 2)]
    function = (lambda batch: list(map(cost, batch))) if batch else cost
    result = ef.minimize(function, ef.Choice(options), batch=batch, noisy=True, max_evaluations=30)
    assert (result.fitness, result.best["cost"], len(options[1]["layers"])) == (2, 1, 2)
    assert ef.Choice(options).encode([result.best]).tolist() == [[1]]


def test_a_crossover_that_breaks_an_encoding_is_refused():
    class Balanced(ef.Bits):
        def sample(self, count, rng):
            return rng.permuted(np.resize(np.uint8([0, 1]), (count, self.n)), axis=1)

        def is_valid(self, genomes):
            return 2 * genomes.sum(axis=1) == self.n

        def change(self, genomes, rows, genes, rng):
            genomes[rows] = np.roll(genomes[rows], 1, axis=1)

    with pytest.raises(ef.UsageError, match="not valid for this Balanced"):
        ef.maximize(sum, Balanced(20), seed=1)


def test_a_copy_with_other_bounds_uses_them():
    reals = ef.Reals(0, 1, size=2)
    assert reals.from_unit(np.full((1, 2), 0.5)).tolist() == [[0.5, 0.5]]
    wider = reals.model_copy(update={"high": 4.0})
    assert wider.from_unit(np.full((1, 2), 0.5)).tolist() == [[2.0, 2.0]]


@pytest.mark.parametrize("log", [False, True])
def test_the_kernels_of_real_numbers_agree_with_numpy(log, rng):
    low, high = np.array([0.1, 3, 2, 0.3]), np.array([0.7, 3, 900, 0.9])
    reals, places = ef.Reals(low, high, log=log), rng.uniform(-0.2, 1.2, (50, 4)).clip(0, 1)
    genomes = reals.from_unit(places)
    expected = low * (high / low) ** places if log else low + places * (high - low)
    np.testing.assert_allclose(genomes, expected)
    assert np.array_equal(reals.from_unit(np.repeat([[0.0], [1.0]], 4, axis=1)), [low, high])
    distances = np.abs(places - places[0]) * (high > low)
    assert reals.diversity(genomes) == pytest.approx(distances.mean())
