"""Duplicate rows stay on one side of every split, and chance repeats are split as usual."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoframe as ef
from evoframe.learn import Samples, folds, hold_out
from evoframe_neural import EPNetClassifier, Weights


@pytest.fixture
def table(rng):
    table = pd.DataFrame(rng.normal(size=(100, 3)).round(3), columns=list("abc"))
    return table.assign(kind=rng.choice(["ash", "elm"], 100))


def prepared(data, **options):
    problem = Weights(data=data, target="kind", decay=0, **options)
    problem.prepare(np.random.default_rng(0))
    return problem


def shared(these, those):
    return {*map(tuple, these.X)} & {*map(tuple, those.X)}


@given(st.lists(st.integers(0, 20), min_size=1, max_size=80), st.floats(0, 1))
def test_no_split_parts_copies_or_loses_a_class(copies, share):
    copies, rng = np.array(copies), np.random.default_rng(0)
    strata = rng.integers(3, size=len(copies))
    held = hold_out(strata, int(share * len(copies)), rng, copies)
    assert not {*copies[held]} & {*copies[~held]}
    assert {*strata[~held]} == {*strata}
    assert len({*zip(copies, folds(strata, 4, rng, copies), strict=True)}) == len({*copies})


@pytest.mark.parametrize("split", ["shuffled", "ordered"])
def test_copies_that_differ_in_unused_columns_stay_together(table, rng, split):
    drawn = table.iloc[rng.integers(100, size=300)].assign(id=range(300), batch=rng.random(300))
    problem = prepared(drawn, drop="batch", split=split)
    samples = problem.samples
    assert len(problem.test) == pytest.approx(60, abs=3)
    assert not shared(samples, problem.test)
    assert not any(shared(samples[h], samples[~h]) for h in samples.for_cross_validation(5, rng))


@pytest.mark.parametrize("split", ["shuffled", "ordered"])
def test_a_copied_table_has_the_test_rows_of_its_original(table, split):
    once, thrice = (prepared(pd.concat([table] * n), split=split, scale="none") for n in (1, 3))
    assert {*map(tuple, thrice.test.X)} == {*map(tuple, once.test.X)}


def test_marked_test_rows_stay_and_their_copies_are_not_learnt(table, rng):
    parts = rng.choice(["train", "train", "train", "validation", "test"], 200)
    problem = prepared(pd.concat([table] * 2).assign(part=parts), split_column="part")
    samples = problem.samples
    assert len(problem.test) == np.sum(parts == "test")
    assert not shared(samples, problem.test)
    assert not shared(samples[samples.validation], samples[~samples.validation])


def test_testing_on_the_training_rows_is_refused(table):
    twice = pd.concat([table.assign(part="train"), table.assign(part="test")])
    with pytest.raises(ef.UsageError, match="copy of a test row"):
        prepared(twice, split_column="part")


def test_an_estimators_validation_rows_take_their_copies_along(table):
    X, y = table[list("abc")].to_numpy(), table["kind"].to_numpy()
    validation = EPNetClassifier()._joined(X, y, X[:30], y[:30], None)[2]["validation"]
    assert validation.tolist() == [True] * 30 + [False] * 70 + [True] * 30


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("levels", [(3,), (40,), (2, 2), (4, 3, 5), (2,) * 7], ids=str)
def test_rows_of_a_few_categories_are_not_copies(levels, noise, rng):
    codes = rng.integers(levels, size=(600, len(levels)))
    kinds = rng.integers(2, size=levels)[tuple(codes.T)] ^ (rng.random(600) < noise)
    kinds[(codes == 0).all(axis=1)], kinds[(codes == 1).all(axis=1)] = 0, 1
    table = pd.DataFrame(codes).map("c{}".format).add_prefix("input ")
    problem = prepared(table.assign(implied=table["input 0"].str.upper(), kind=kinds))
    assert (len(problem.test), problem.samples.distinct) == (120, 480)
    assert Samples(problem.samples.X, problem.samples.y).distinct == 480


@pytest.mark.parametrize(("flags", "distinct"), [(2, 12), (7, 128)])
def test_a_large_truth_table_can_be_copied_and_a_small_one_replicated(flags, distinct):
    X = np.array([*product([0.0, 1.0], repeat=flags)] * 3)
    assert Samples(X, X.sum(axis=1) % 2).distinct == distinct


def test_only_a_common_row_of_ratings_repeats_by_chance(rng):
    usual, odd = (rng.random((400, 9)) < 0.1) * rng.integers(10, size=(400, 9)), np.arange(9)
    X = np.vstack((usual, rng.integers(10, size=(400, 9)), odd, odd)).astype(float)
    copies = Samples(X, (np.arange(802) >= 400).astype(int)).copies
    zeros = copies[~X.any(axis=1)]
    assert len({*zeros}) == len(zeros) > 100
    assert copies[-1] == copies[-2]


def test_an_old_run_keeps_its_training_rows_and_is_not_tested_on_them(table):
    twice = pd.concat([table] * 2)
    problem = prepared(twice, reading_version=1, scale="none")
    apart = prepared(twice.assign(d=np.linspace(0, 1, 200)), scale="none")
    np.testing.assert_array_equal(problem.samples.X, apart.samples.X[:, :3])
    assert len(problem.test) > 0
    assert not shared(problem.samples, problem.test)


COPYINGS = {
    "thrice, less a row": lambda table: pd.concat([table] * 3)[1:],
    "resampled": lambda table: table.sample(1200, replace=True, random_state=0),
    "resampled far more": lambda table: table.sample(6000, replace=True, random_state=0),
    "in part": lambda table: pd.concat([table, table[:150]]),
}


@pytest.mark.parametrize("copying", COPYINGS)
@pytest.mark.parametrize(("columns", "grades"), [(6, 5), (13, 2)])
def test_ratings_that_repeat_beyond_chance_are_copies(columns, grades, copying, rng):
    table = pd.DataFrame(rng.integers(grades, size=(400, columns))).add_prefix("q")
    table["kind"] = rng.choice(["ash", "elm"], 400)
    assert prepared(table, test_size=0).samples.distinct == 400
    problem = prepared(COPYINGS[copying](table))
    assert not shared(problem.samples, problem.test)


def test_correlated_categories_are_not_copies(data):
    table = pd.read_csv(data / "mushroom.csv").iloc[:, [0, 1, 2, 3, -1]]
    problem = prepared(table.set_axis([*"abcd", "kind"], axis=1), test_size=0)
    assert problem.samples.distinct == len(table)


@pytest.mark.parametrize("copying", COPYINGS)
def test_an_identifier_is_recognised_despite_copies(table, rng, copying):
    parcels = rng.choice(10**6, 100, replace=False) + 10**8
    table = COPYINGS[copying](table.assign(PID=parcels, name=[f"C{n}x" for n in parcels]))
    assert prepared(table.assign(row=range(len(table)))).samples.names == ("a", "b", "c")


@pytest.mark.parametrize(("count", "others"), [(30, ["a", "b"]), (100, [])])
def test_a_category_that_tells_few_rows_apart_is_no_identifier(table, count, others):
    table = table.assign(species=[f"s{n}x" for n in range(100)])[:count]
    names = prepared(pd.concat([table[["species", *others, "kind"]]] * 9)).samples.names
    assert any(name.startswith("species=") for name in names)
