"""Every evaluation is a row of the table, and no candidate is evaluated twice."""

import io
import json
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe.evaluations import log
from support import Counted, same_run, sphere

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=3)
BEAM = ef.Record(
    width=ef.Reals(1, 9),
    ribs=ef.Integers(0, 5),
    metal=ef.Choice(["steel", "tin"]),
    holes=ef.Bits(3),
)
GRID = ef.Integers([0, 0, 0, 0], [11, 9, 7, 5])


def beam(x):
    if x["ribs"] == 5:
        raise ArithmeticError("the mesh\nfolded")
    extras = {"mass": 2 * x["width"], "name": x["metal"].upper(), "loads": [1, x["ribs"]]}
    return ef.Score(x["width"] + x["ribs"], [2 - x["width"], -1], [x["holes"][0]], extras)


def test_a_row_holds_all_that_is_known_of_an_evaluation(tmp_path):
    options = {"constraints": [lambda x: x["width"] - 8], "on_error": "skip", "out": tmp_path}
    result = ef.minimize(beam, BEAM, seed=1, max_evaluations=120, **options)
    table = result.table()
    assert list(table) == [
        *BEAM.parts,
        *["fitness", "constraint_1", "equality_1", "violation_1", "violation_2", "feasible"],
        *["mass", "name", "loads", "error", "seconds"],
    ]
    failed, scored = table[table.ribs == 5], table[table.ribs < 5]
    assert (len(table), len(failed)) == (120, result.failures)
    assert set(failed.error) == {"ArithmeticError: the mesh\nfolded"}
    assert (failed.fitness.isna().all(), scored.error.isna().all()) == (True, True)
    assert (table.constraint_1 == table.width - 8).all()
    for row in scored.itertuples():
        assert (row.fitness, row.violation_1) == (row.width + row.ribs, 2 - row.width)
        assert (row.mass, row.name, row.loads) == (2 * row.width, row.metal.upper(), [1, row.ribs])
        assert row.feasible == (row.width >= 2 and row.holes[0] == 0)
    assert table[table.feasible].fitness.min() == result.fitness
    pd.testing.assert_frame_equal(ef.load(tmp_path).table(), table)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).table(), table)


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize("algorithm", ["cma", "ega", ef.EGA(classic=True), "sga"])
def test_the_rows_are_the_calls_in_order(tmp_path, algorithm, direction):
    f, space = Counted(sphere), ef.FixedPoint(2)
    ef.optimize(f, space, [direction], algorithm=algorithm, max_evaluations=150, out=tmp_path)
    table = ef.load(tmp_path).table()
    np.testing.assert_array_equal(np.stack(table.candidate), f.candidates)
    assert table.fitness.tolist() == f.values


@pytest.mark.parametrize("bits", [255, 256, 257, 301, 1000])
def test_long_strings_of_bits_come_back_as_they_were(tmp_path, bits):
    f = Counted(lambda x: sum(x[:9]))
    for budget in 200, 2000:
        options = {"out": tmp_path, "resume": True, "recheck": False}
        result = ef.maximize(f, ef.Bits(bits), seed=1, max_evaluations=budget, **options)
    np.testing.assert_array_equal(np.stack(result.table().candidate), f.candidates)
    assert len(np.unique(f.candidates, axis=0)) == 2000


def test_objectives_have_their_names():
    ways = {"mass": "minimize", "strength": "maximize"}
    result = ef.optimize(lambda x: (x[0], x[1]), BOX, ways, max_evaluations=50)
    table = result.table()
    np.testing.assert_array_equal(table[[*ways]], np.stack(table.candidate)[:, :2])
    assert result.direction == ("minimize", "maximize")


def test_values_stay_exact_and_a_csv_file_has_them_in_full():
    def scored(x):
        return ef.Score(0, extras={"id": 2**53 + 1} if x["depth"] else {})

    space = ef.Record(depth=ef.Choice([None, 3]), at=ef.Reals(0, 1, size=1200))
    table = ef.minimize(scored, space, seed=1, max_evaluations=9).table()
    assert (set(map(repr, table.depth)), set(table.id.dropna())) == ({"None", "3"}, {2**53 + 1})
    saved = pd.read_csv(io.StringIO(table.to_csv()))
    assert json.loads(saved["at"][0]) == table["at"][0].tolist()
    assert (type(table["at"][0].sum()), type(2 * table["at"][0])) == (np.float64, np.ndarray)


def test_a_batch_gives_columns():
    def of_batch(x):
        extras = {"first": x[:, 0], "sign": np.where(x[:, 0] > 0, "+", "-"), "solver": "v2"}
        return ef.Score(x.sum(axis=1), x[:, :2], extras=extras | {"count": np.arange(len(x))})

    table = ef.minimize(of_batch, BOX, batch=True, max_evaluations=40).table()
    assert (table["first"] == table.violation_1).all()
    assert ((table.sign == "+") == (table["first"] > 0)).all()
    assert (set(table.solver), table["count"].dtype) == ({"v2"}, np.int64)


def test_names_that_clash_lose_no_column():
    space = ef.Record(seconds=ef.Integers(5, 5), mass=ef.Reals(0, 1))
    table = ef.minimize(
        lambda x: ef.Score(1, extras={"mass": 7, "fitness": 8}), space, max_evaluations=3
    ).table()
    columns = ["candidate.seconds", "extras.mass", "extras.fitness", "fitness"]
    assert table[columns].to_numpy().tolist() == [[5, 7, 8, 1]] * 3


def test_extras_and_violations_may_differ_from_row_to_row(tmp_path):
    def ragged(n):
        return ef.Score(n, [-1] * n, extras={"odd": "yes"} if n % 2 else {"half": n / 2})

    ef.minimize(ragged, ef.Integers(0, 5), out=tmp_path)
    table = ef.load(tmp_path).table().sort_values("candidate")
    assert table.odd.notna().tolist() == [False, True] * 3
    assert table.half.dropna().tolist() == [0, 1, 2]
    assert table.filter(like="violation").count(axis=1).tolist() == [*range(6)]


class Percents(ef.Reals):
    def decode(self, genomes):
        return np.rint(100 * genomes).astype(int)


class Words(ef.Bits):
    def candidates(self, genomes):
        return ["".join(map(str, row)) for row in genomes]


@pytest.mark.parametrize("space", [Percents(0, 1, size=2), Words(9), ef.Record(w=Words(9))])
def test_a_folder_knows_the_candidates_of_an_encoding_that_it_lacks(tmp_path, space):
    result = ef.minimize(lambda x: len(str(x)), space, max_evaluations=30, out=tmp_path)
    pd.testing.assert_frame_equal(ef.load(tmp_path).table(), result.table())


def test_the_table_does_not_depend_on_the_workers():
    def uneven(x):
        time.sleep(0.002 * (x[0] > 0))
        return ef.Score(sphere(x), extras={"first": x[0]})

    with ThreadPoolExecutor(4) as threads:
        tables = [
            ef.minimize(uneven, BOX, seed=1, max_evaluations=60, executor=executor).table()
            for executor in (None, threads)
        ]
    pd.testing.assert_frame_equal(*(table.drop(columns="seconds") for table in tables))
    assert (tables[1].seconds[tables[1]["first"] > 0] >= 0.002).all()


@pytest.mark.parametrize("limit", [{"max_evaluations": 100}, {"max_evaluations": 4000}, {}])
@pytest.mark.parametrize("algorithm", ["auto", "sga", "ep", "cma"])
def test_no_candidate_is_evaluated_twice(algorithm, limit):
    f = Counted(lambda x: sphere(x - 3))
    result = ef.minimize(f, GRID, algorithm=algorithm, seed=1, **limit)
    assert len(np.unique(f.candidates, axis=0)) == len(f.values) == result.evaluations
    assert result.evaluations == limit.get("max_evaluations", result.evaluations)


def test_a_space_that_is_not_tiny_is_exhausted_too():
    result = ef.minimize(lambda x: x.sum(axis=1), GRID, batch=True, max_evaluations=10**5)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 5760)


def test_a_noisy_run_lists_every_score(rng):
    table = ef.minimize(
        lambda n: rng.random(), ef.Integers(0, 3), noisy=True, max_evaluations=40
    ).table()
    assert (len(table), table.fitness.nunique()) == (40, 40)


@pytest.fixture
def _small_table(monkeypatch):
    monkeypatch.setattr(log, "MAX_GENES", 300)


@pytest.mark.usefixtures("_small_table")
def test_past_its_size_it_keeps_slow_failed_and_best_ones_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "SLOW", 0.1)  # so that a busy machine makes no other call slow

    def sometimes_slow_or_failing(x):
        calls.append(x)
        time.sleep(0.15 * (len(calls) == 700))
        return 1 / 0 if len(calls) == 800 else sphere(x)

    calls = []
    result = ef.minimize(
        sometimes_slow_or_failing, BOX, seed=1, max_evaluations=2000, on_error="skip", out=tmp_path
    )
    for source in result, ef.load(tmp_path):
        with pytest.warns(UserWarning, match=r"lists \d+ of 2,000 evaluations"):
            table = source.table()
        listed = {tuple(x) for x in table.candidate}
        assert listed >= {*map(tuple, [*calls[:100], calls[699], calls[799], result.best])}
        assert (len(table) < 400, table.attrs["complete"]) == (True, False)


@pytest.mark.usefixtures("_small_table")
def test_past_its_size_a_resumed_run_still_ends_the_same(tmp_path):
    def search(budget, **more):
        return ef.maximize(
            sum, ef.Bits(30), algorithm="ega", seed=1, population=8, max_evaluations=budget, **more
        )

    search(500, out=tmp_path)
    assert same_run(search(900, out=tmp_path, resume=True), search(900))


@pytest.mark.usefixtures("_small_table")
def test_slow_evaluations_are_all_kept_and_never_repeated():
    f = Counted(lambda x: time.sleep(0.003) or sum(x))
    table = ef.maximize(f, ef.Bits(14), seed=1, max_evaluations=150).table()
    assert len(table) == len(np.unique(f.candidates, axis=0)) == 150


@pytest.mark.parametrize(
    "extras", [{"model": object()}, {"deep": [{1: 2}]}, {3: 4}, [1], {"z": 1j}, {"s": {1, 2}}]
)
@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_extras_that_are_not_plain_raise_without_losing_a_score(tmp_path, extras, on_error):
    def search(f):
        options = {"max_evaluations": 20, "out": tmp_path, "resume": True, "recheck": False}
        return ef.minimize(f, BOX, seed=1, on_error=on_error, **options)

    f = Counted(lambda x: ef.Score(sphere(x), extras=extras if len(f.values) == 4 else {"a": 1}))
    with pytest.raises(ef.UsageError, match="extra"):
        search(f)
    assert ef.load(tmp_path).table().fitness.tolist() == [score.value for score in f.values]
    assert search(f).evaluations == len(f.values) == 20


def test_extras_are_copied_as_plain_values():
    shared = [0]

    def refilling(n):
        shared[0] = n
        more = {"path": Path("a"), "small": np.float32(0.5), "grid": np.eye(1), "none": None}
        return ef.Score(n, extras={"list": shared, **more})

    table = ef.minimize(refilling, ef.Integers(0, 3)).table()
    assert table.list.tolist() == [[n] for n in table.candidate]
    assert table.iloc[0][["path", "small", "grid", "none"]].tolist() == ["a", 0.5, [[1.0]], None]


def test_an_error_that_ends_the_run_is_listed_until_it_is_fixed(tmp_path):
    def search(f):
        return ef.minimize(f, BOX, seed=1, max_evaluations=30, out=tmp_path, resume=True)

    f = Counted(lambda x: 1 / 0 if len(f.values) == 9 else sphere(x))
    with pytest.raises(ZeroDivisionError) as caught:
        search(f)
    for result in caught.value.result, ef.load(tmp_path):
        assert result.table().error.notna().tolist() == [False] * 9 + [True]
    for result in search(sphere), ef.load(tmp_path):
        assert result.table().error.notna().tolist() == [False] * 30


def test_a_plans_table_numbers_its_stages(tmp_path):
    class Twice(ef.find_problem("onemax")):
        def plan(self, stages):
            stages.search(self, share=0.25)
            return stages.search(self)

    for result in ef.run(Twice, max_evaluations=80, out=tmp_path), ef.load(tmp_path):
        assert result.table().stage.tolist() == [1] * 20 + [2] * 60
        assert [len(stage.table()) for stage in result.stages] == [20, 60]


@pytest.mark.parametrize("as_option", [False, True])
@pytest.mark.parametrize("tolerance", [1e-4, 0.3])
def test_an_equality_is_met_within_the_tolerance(as_option, tolerance):
    def gap(x):
        return x[0] + x[1] - 1

    def scored(x):
        return sphere(x) if as_option else ef.Score(sphere(x), equalities=gap(x))

    options = {"equalities": [gap] * as_option, "equality_tolerance": tolerance}
    result = ef.minimize(scored, BOX, seed=1, max_evaluations=4000, **options)
    assert (result.feasible, abs(gap(result.best)) <= tolerance) == (True, True)
    assert result.fitness == pytest.approx((1 - tolerance) ** 2 / 2, abs=0.02)
    table = result.table()
    values = table["equality_constraint_1" if as_option else "equality_1"]
    assert (table.feasible == (values.abs() <= tolerance)).all()
