"""Steps, branches, subsets, shares and lists: what each promises, and that `auto` searches it."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest

import evoframe as ef
from evoframe import operators
from evoframe.core.plain import plain
from evoframe.testing import CHECKS
from support import STRUCTURED, same_run, sphere

every_structure = pytest.mark.parametrize("space", STRUCTURED.values(), ids=STRUCTURED)
# Both modes share the rule for stalling, and waiting for it one evaluation at a time is slow.
both_modes = pytest.mark.parametrize(
    "mode", [{}, {"asynchronous": True, "stop_at": 1e-17}], ids=["generational", "asynchronous"]
)


def text(candidate):
    return json.dumps(plain(candidate))


def ones(candidate):
    return text(candidate).count("1") - len(text(candidate)) / 1000


def tried(space, cost=ones, **options):
    seen = []
    result = ef.minimize(lambda x: seen.append(x) or cost(x), space, seed=1, **options)
    return result, seen


@every_structure
def test_a_folder_gives_back_the_table_and_can_be_built_on(space, tmp_path, no_report):
    result, seen = tried(space, max_evaluations=80, out=tmp_path)
    loaded = ef.load(tmp_path)
    assert text(loaded.best) == text(result.best)
    tables = [each.table().drop(columns="seconds").to_dict("list") for each in (result, loaded)]
    assert text(tables[0]) == text(tables[1])
    for known in result, tmp_path, list(zip(plain(seen), map(ones, seen), strict=True)):
        later, calls = tried(space, max_evaluations=30, known=known)
        assert later.fitness <= result.fitness
        assert not set(map(text, calls)) & set(map(text, seen))


@every_structure
def test_a_resumed_run_equals_an_uninterrupted_one(space, tmp_path, no_report):
    options = {"seed": 2, "population": 10, "out": tmp_path, "resume": True}
    ef.minimize(ones, space, max_generations=2, **options)
    resumed = ef.minimize(ones, space, max_generations=5, **options)
    assert same_run(resumed, ef.minimize(ones, space, seed=2, population=10, max_generations=5))


@every_structure
def test_an_optimizer_recognises_its_candidates_after_pickle_and_json(space):
    optimizer = ef.Optimizer(space, seed=1)
    asked = optimizer.ask(6)
    copy = pickle.loads(pickle.dumps(optimizer))
    for each in optimizer, copy:
        each.tell(list(map(ones, asked[:1:-1])), json.loads(text(asked[:1:-1])))
    assert text(copy.pending) == text(asked[:2])
    assert text(copy.ask(60)) == text(optimizer.ask(60))


@every_structure
def test_a_plugin_with_it_passes_the_checks(space):
    class Structured(ef.Problem):
        """Counts the digit 1."""

        name = "structured"

        def encoding(self):
            return space

        def evaluate_one(self, candidate):
            return ones(candidate)

    for check in CHECKS:
        if check.__name__ in ("check_shapes", "check_genome_schema", "check_operators"):
            check(Structured)


def test_workers_get_every_kind():
    space, options = STRUCTURED["all in a record"], {"seed": 1, "max_evaluations": 60}
    alone, shared = (
        ef.minimize(lambda x: len(repr(x)), space, workers=n, **options) for n in (1, 2)
    )
    assert same_run(alone, shared)


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (ef.OneOf(a=ef.Bits(3), b=ef.Record(x=ef.Integers(1, 4), y=ef.Choice(["a", "b"]))), 16),
        (ef.Subset(7, 3), 35),
        (ef.Subset(5, (0, 5)), 32),
        (ef.ListOf(ef.Choice([1, 2, 1]), 0, 3), 15),
        (ef.Choice(["a", "b", "a", [1], [1], [True]], 2), 16),
        (ef.Reals(-0.3, 0.75, step=0.1), 11),
        (ef.Integers(1, 100, log=True, step=2), 50),
        (ef.Record(a=ef.Reals(1, 1), b=ef.Shares(1)), 1),
    ],
)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_each_candidate_of_a_small_space_is_tried_once(space, count, asynchronous):
    result, seen = tried(space, max_evaluations=1000, asynchronous=asynchronous)
    assert (len(seen), len(set(map(text, seen))), result.stop_reason) == (count, count, "exhausted")


def test_zero_in_bits_has_no_sign():
    bits = ef.FixedPoint(2).as_bits()
    genomes = bits.encode([[0, -1]])
    signed = genomes.copy()
    signed[0, 0] = 1
    np.testing.assert_array_equal(bits.canonical(signed), genomes)


def test_steps_count_from_the_low_bound_and_are_round():
    _, seen = tried(ef.Reals(-0.3, 0.45, step=0.1))
    assert sorted(map(repr, seen)) == sorted(repr(tenths / 10) for tenths in range(-3, 5))
    assert sorted(tried(ef.Integers(1, 11, step=3))[1]) == [1, 4, 7, 10]
    assert tried(ef.Reals(0, 1, step=0.1), initial=[0.1 * 3], max_evaluations=1)[1] == [0.3]


def test_integers_on_a_log_scale_fill_each_decade_equally(rng):
    numbers = ef.Integers(1, 9999, log=True).sample(8000, rng)
    np.testing.assert_allclose(np.bincount(np.log10(numbers[:, 0]).astype(int)), 2000, rtol=0.08)
    result, _ = tried(ef.Integers(1, 10**9, 4, log=True), lambda x: sphere(np.log(x / 37)))
    assert result.best.tolist() == [37] * 4


@both_modes
@pytest.mark.parametrize("kind", [ef.Reals, ef.Integers])
def test_fixed_variables_cost_nothing(kind, mode):
    def evaluations(space, free):
        return tried(space, lambda x: sphere(free(x) - 3), **mode)[0].evaluations

    alone = evaluations(kind(-99, 99, 3), lambda x: x)
    assert (
        evaluations(kind([1] * 26 + [-99] * 3, [1] * 26 + [99] * 3), lambda x: x[26:]) < 1.2 * alone
    )
    record = ef.Record(a=kind(1, 1, 25), x=kind(-99, 99, 3), b=ef.Choice(["only"]))
    assert evaluations(record, lambda record: record["x"]) < 1.2 * alone


def test_mutation_spends_nothing_on_unused_genes(rng):
    spaces = [
        ef.OneOf(a=ef.Integers(0, 9), b=ef.Bits(50)),
        ef.ListOf(ef.Integers(0, 999), 1, 50),
        ef.Integers([0] + [1] * 50, [9] + [1] * 50),
    ]
    for space, candidate in zip(spaces, [("a", 1), [7], [1] * 51], strict=True):
        genomes = space.encode([candidate] * 300).astype(space.dtype)
        rates = np.full(300, 1 / space.dimension)
        mutants = operators.mutate_genes(genomes, rates, encoding=space, rng=rng)
        assert (mutants != genomes).any(axis=1).mean() > 0.5


@pytest.mark.parametrize("algorithm", ["auto", "cma"])
def test_the_best_branch_is_found_and_tuned(algorithm):
    space = ef.OneOf(flat=ef.Choice([None]), line=ef.Reals(0, 1), bowl=ef.Reals(-1, 1, 2))
    costs = {"flat": lambda _: 0.5, "line": lambda x: 0.2 + x, "bowl": lambda x: sphere(x - 0.3)}
    result, _ = tried(space, lambda x: costs[x[0]](x[1]), algorithm=algorithm, max_evaluations=3000)
    assert (result.best[0], result.fitness) == ("bowl", pytest.approx(0, abs=1e-6))


@pytest.mark.parametrize("nested", [False, True])
def test_a_branch_that_starts_badly_is_still_tuned(nested):
    space = ef.OneOf(easy=ef.Reals(0, 1, 2), hard=ef.Reals(-5, 5, 5))

    def cost(candidate):
        name, x = candidate["model"] if nested else candidate
        return sphere(x - 1) + (name == "easy")

    space = ef.Record(model=space, other=ef.Bits(1)) if nested else space
    assert all(ef.minimize(cost, space, seed=s, max_evaluations=5000).fitness < 1 for s in range(4))


@pytest.mark.parametrize("kind", [ef.OneOf, ef.Record])
def test_known_scores_follow_the_names_of_the_parts(kind):
    def cost(candidate):
        parts = dict([candidate]) if kind is ef.OneOf else candidate
        return parts.get("a", 2) - parts.get("b", 0)

    earlier, _ = tried(kind(a=ef.Reals(0, 1), b=ef.Reals(0, 1)), cost, max_evaluations=30)
    result, _ = tried(
        kind(b=ef.Reals(0, 1), a=ef.Reals(0, 1)), cost, max_evaluations=1, known=earlier
    )
    assert result.fitness == cost(result.best) <= earlier.fitness


def test_a_fixed_part_of_any_kind_leaves_the_search_as_it_is():
    alone, _ = tried(ef.Record(x=ef.Reals(-1, 1, 3)), lambda c: sphere(c["x"]), max_evaluations=900)
    space = ef.Record(all=ef.Subset(3, 3), x=ef.Reals(-1, 1, 3), one=ef.OneOf(a=ef.Choice([1])))
    assert tried(space, lambda c: sphere(c["x"]), max_evaluations=900)[0].fitness == alone.fitness


def test_a_few_samples_cover_every_branch(rng):
    space = ef.OneOf(**{name: ef.Bits(3) for name in "abcde"})
    assert Counter(name for name, _ in space.decode(space.sample(10, rng))) == Counter("abcde" * 2)


@pytest.mark.parametrize("size", [5, (1, 12)])
def test_the_best_subset_is_found(size):
    wanted = {3, 17, 42, 43, 99}
    result, seen = tried(ef.Subset(100, size), lambda x: len(wanted ^ set(x)), stop_at=0)
    assert result.best.tolist() == sorted(wanted)
    assert result.evaluations < 3000
    assert all((np.diff(members) > 0).all() for members in seen)


def test_subsets_cross_without_losing_or_gaining_a_member(rng):
    space = ef.Subset(12, (0, 8))
    parents = space.sample(200, rng)
    children = space.operators()["mate"](
        *np.split(parents, 2), np.ones(100), encoding=space, rng=rng
    )
    before, after = (np.sort(np.hstack(np.split(each, 2))) for each in (parents, children))
    np.testing.assert_array_equal(before, after)
    assert (children != parents).any(axis=1).mean() > 0.5


@both_modes
def test_a_sparse_optimum_has_exact_zeros(mode):
    optimum = np.array([0, 0.6, 0, 0, 0.39, 0, 0.01, 0])
    result, seen = tried(ef.Shares(8), lambda x: sphere(x - optimum), **mode)
    np.testing.assert_allclose(result.best, optimum, rtol=1e-6, atol=0)
    np.testing.assert_allclose(np.sum(seen, axis=1), 1, rtol=0, atol=2e-15)


def test_a_list_finds_its_length_and_its_items():
    wanted = [5, 1, 8, 2]

    def cost(items):
        return 9 * abs(len(items) - 4) + sum(
            abs(a - b) for a, b in zip(items, wanted, strict=False)
        )

    assert tried(ef.ListOf(ef.Integers(0, 9), 0, 12), cost, stop_at=0)[0].best == wanted


@pytest.mark.parametrize(
    ("name", "initial", "message"),
    [
        ("subset", [1, 1, 2, 3], "4 different numbers from 0 to 11"),
        ("subset", [1, 2, 3, 12], "4 different numbers from 0 to 11"),
        ("any subset", [True, False], "different numbers"),
        ("shares", [0.3] * 5, "add up to 1, not to 1.5"),
        ("shares", [-1, 2, 0, 0, 0], "not valid for this Shares"),
        ("list", [1] * 6, "a list of 0 to 5 items"),
        ("list", [10], "An item gave"),
        ("branches", ("kNN", 3), "knn"),
        ("branches", {"knn": 3}, "must be a pair"),
        ("branches", ("knn", 30), "The branch 'knn'"),
        ("log integers", [1, 3], "not valid for this Integers"),
        ("stepped reals", [0.05, 0, 2], "not valid for this Reals"),
    ],
)
def test_an_invalid_initial_candidate_is_refused(name, initial, message):
    with pytest.raises(ef.UsageError, match=message):
        tried(STRUCTURED[name], initial=[initial])


def test_initial_candidates_may_be_sets_or_rounded_shares():
    members = tried(ef.Subset(9, 3), initial=[{7, 2, 4}], max_evaluations=1)[0].best
    assert members.tolist() == [2, 4, 7]
    thirds = tried(ef.Shares(3), initial=[[0.333333] * 3], max_evaluations=1)[0].best
    assert thirds.tolist() == pytest.approx([1 / 3] * 3, abs=1e-15)


@pytest.mark.parametrize("change", [{"step": 2}, {"log": True}])
def test_resume_refuses_another_scale(change, tmp_path, no_report):
    tried(ef.Integers(1, 99), max_evaluations=5, out=tmp_path)
    with pytest.raises(ef.UsageError, match=f"encoding.{next(iter(change))} was"):
        tried(ef.Integers(1, 99, **change), out=tmp_path, resume=True)


@pytest.mark.parametrize("rows", [[["a"]], np.array([[{1}]]), np.array([["a"]]), [[1], [1, 2]]])
def test_the_error_for_non_numeric_genomes_gives_advice(rows):
    class Objects(ef.Encoding):
        @property
        def length(self):
            return 1

        def sample(self, count, rng):
            return rows

        def is_valid(self, genomes):
            return np.ones(len(genomes), bool)

        def change(self, genomes, rows, genes, rng):
            pass

    for space in (
        Objects(),
        ef.Record(a=Objects()),
        ef.OneOf(a=Objects()),
        ef.ListOf(Objects(), 1, 2),
    ):
        with pytest.raises(ef.UsageError, match="use Choice, OneOf, ListOf or Tree"):
            tried(space)


def test_the_report_draws_nested_variables(tmp_path):
    parts = {name: STRUCTURED[name] for name in ("branches", "tree")}
    space = ef.Record(**parts, items=ef.ListOf(ef.Reals(0, 1), 0, 2), set=ef.Subset(2, 1))
    tried(space, max_evaluations=200, out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    for title in (
        "branches.svr.c",
        "size of tree",
        "items[1]",
        "1 in set",
        "tree; primitives x, 1, add",
    ):
        assert title in page
