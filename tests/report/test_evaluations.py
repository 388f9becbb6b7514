import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import evoframe as ef
from evoframe.evaluations import log
from evoframe.report.fitness_axis import FitnessAxis
from evoframe.report.text import brief
from evoframe.report.workers import running
from report.reading import pictures, source, table, variables, words
from support import ROOT, sphere

BOX = ef.Reals(-1, 1, size=2)
BEST = "The best evaluations"


def regenerates_identically(folder, cli):
    page = source(folder)
    (folder / "report.html").unlink()
    return cli("report", folder)[0] == 0 and source(folder) == page


def test_a_simulation_shows_its_best_its_failures_and_its_variables(tmp_path, cli):
    def simulate(c):
        if c["depth"] == 1:
            raise ValueError("too shallow")
        if c["depth"] == 2:
            return np.nan
        return ef.Score(c["rate"], violations=[0.01 - c["rate"]], extras={"twice": 2 * c["depth"]})

    space = ef.Record(
        rate=ef.Reals(1e-5, 1, log=True),
        depth=ef.Integers(1, 6),
        solver=ef.Choice(["adam", "sgd"]),
        order=ef.Permutation(4),
    )
    options = {"algorithm": "ega", "population": 12, "max_evaluations": 120, "seed": 1}
    result = ef.minimize(simulate, space, on_error="skip", out="run", **options)
    frame, rows = result.table(), table(result.out, BEST)
    best = frame[frame.feasible].nsmallest(10, "fitness")
    assert frame.fitness.min() < best.fitness.min()
    assert [int(row["no."]) - 1 for row in rows] == best.index.tolist()
    assert [int(row["twice"]) for row in rows] == (2 * best.depth).tolist()
    assert {"feasible", "violation_1", "order", "seconds"} <= rows[0].keys()

    text = words(result.out)
    assert f"{sum(frame.depth == 1)} × ValueError: too shallow first for {{rate:" in text
    assert f"{sum(frame.depth == 2)} × The score was NaN" in text
    assert "□ infeasible" in text
    assert "× failed" in text
    assert not any(part in text for part in ("unfinished", "workers spent", "The table lists"))
    assert variables(result.out) == ["rate", "depth", "solver"]
    rate, _, solver = pictures(result.out)[-3:]
    assert "0.0001" in rate
    assert all(label in solver for label in ("adam", "sgd"))
    assert regenerates_identically(result.out, cli)


def test_messages_that_differ_in_their_numbers_are_grouped_when_there_are_many(tmp_path):
    def f(x):
        if x[0] > 0:
            raise ArithmeticError(f"diverged at {x[1]}")
        return sphere(x)

    result = ef.minimize(f, BOX, on_error="skip", max_evaluations=300, seed=1, out=tmp_path)
    assert words(tmp_path).count("diverged at") == 1 + any("diverged" in n for n in result.notes)
    assert f"{result.failures} × ArithmeticError" in words(tmp_path)


def test_objectives_go_by_their_names_and_the_front_has_its_extras(cli):
    def f(x):
        return ef.Score((x[0] ** 2, x[0] + x[1]), extras={"first": x[0]})

    directions = {"mass": "minimize", "_strength": "maximize"}
    result = ef.optimize(f, BOX, directions, max_evaluations=200, seed=1, out="run")
    rows = table(result.out, "The evaluations on the front")
    shown = [[float(row[name]) for name in (*directions, "first")] for row in rows]
    firsts = [x[0] for x in result.front.candidates]
    np.testing.assert_allclose(shown, np.column_stack((result.front.fitness, firsts)), rtol=1e-3)
    front, convergence, *_ = pictures(result.out)
    assert "mass (min)" in front
    assert "_strength" in convergence
    assert "mass against each variable" in words(result.out)
    assert ef.load("run").plot().axes[0].get_xlabel() == "mass (min)"
    assert regenerates_identically(result.out, cli)


def test_of_many_variables_the_most_important_are_shown(tmp_path):
    def f(x):
        return 3 * x[:, 41] ** 2 + x[:, 7]

    space = ef.Reals(-1, 1, size=60)
    ef.minimize(f, space, batch=True, population=200, max_evaluations=3000, seed=1, out=tmp_path)
    assert set(variables(tmp_path)[:2]) == {"x[41]", "x[7]"}
    assert "The 8 of 60 variables" in words(tmp_path)
    assert "of 3,000 evaluations" in words(tmp_path)


def test_variables_that_merely_converge_do_not_count_as_important(tmp_path):
    space = ef.Assignment(40, 5)
    ef.minimize(
        lambda x: (x[-3:] != 2) @ [9, 7, 5] + (x != 2).mean(),
        space,
        max_evaluations=500,
        seed=1,
        out=tmp_path,
    )
    assert {"x[37]", "x[38]", "x[39]"} <= set(variables(tmp_path))


def test_permutations_and_model_weights_get_no_slice_plots(tmp_path):
    ef.minimize(lambda x: x[0], ef.Permutation(6), max_evaluations=50, out=tmp_path / "a")
    ef.run("weights", data="sklearn:iris", max_evaluations=60, out=tmp_path / "b")
    assert BEST in words(tmp_path / "a")
    assert BEST not in words(tmp_path / "b")
    assert not variables(tmp_path / "a") + variables(tmp_path / "b")


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("penalised", [2, 140])
def test_penalties_and_outliers_do_not_flatten_the_axis(sign, penalised):
    rng = np.random.default_rng(0)
    costs = rng.uniform(-5, 5, 200)
    costs[:penalised], costs[-2:] = 1e9 + rng.random(penalised), (400, np.inf)
    axis = FitnessAxis.around(rng.permutation(costs), np.ones(200, bool), sign)
    assert -5 < axis.low < -4 < 4 < axis.high < 5
    assert axis.clip(sign * costs)[1].sum() == penalised + 2


@pytest.mark.parametrize(
    ("function", "space"),
    [
        (lambda x: 0.0, ef.Reals(-8e307, 8e307)),
        (lambda x: 1.7e308 * x, ef.Reals(-1, 1)),
        (lambda x: sys.float_info.max if x > 0.3 else x, ef.Reals(0, 1)),
        (lambda x: 1e6 + 10 * x, ef.Reals(1, 1 + 1e-11)),
        (lambda x: -np.inf if x > 0.9 else np.inf if x < 0.5 else x, ef.Reals(0, 1)),
        (lambda x: x, ef.Reals(1e-100, 1e100, log=True)),
        (lambda x: ef.Score(x, equalities=[1]), ef.Integers(0, 2**53)),
        (lambda x: x[0], ef.Assignment(2, 2**31)),
    ],
)
def test_extreme_numbers_are_drawn(function, space, tmp_path):
    result = ef.minimize(function, space, max_evaluations=60, seed=1, out=tmp_path)
    assert not result.faults
    assert variables(tmp_path)


def test_users_text_stays_short_text(cli):
    text = "<script>$\\frac{a$\x1b\u202e" + "long" * 50_000

    def f(c):
        if c[text] != text and c["x"] > 0.5:
            raise ValueError(text)
        return ef.Score((c["x"], -c["x"]), extras={text: text, "curve": [[text] * 2] * 2})

    space = ef.Record(**{text: ef.Choice([text, "$$"])}, x=ef.Reals(0, 1))
    directions = {"<b>" + text[:300]: "minimize", "$b$": "minimize"}
    options = {"on_error": "skip", "max_evaluations": 12, "population": 6, "seed": 1}
    result = ef.optimize(f, space, directions, out="run", **options)
    section = source(result.out).partition("<h2>The evaluations")[2].partition("<h2>")[0]
    assert not result.faults
    assert "ValueError: &lt;script&gt;" in section
    assert not any(part in section for part in ("<script", "<b><", "\x1b", "\u202e", "long" * 100))
    assert "$$" in pictures(result.out)[-2]


def test_a_long_value_is_cut_short():
    assert brief(np.arange(10**7)).endswith(", …]")
    assert len(brief([[[["word" * 50] * 50] * 50] * 50])) < 200
    assert brief({"a": [1, 2.5], "b": None}) == "{a: [1, 2.5], b: –}"


def test_a_choices_objects_show_no_more_than_the_folder_keeps(cli):
    class Client:
        def __init__(self, key):
            self.key = key

    space = ef.Record(client=ef.Choice([Client("secret"), len]), x=BOX)
    result = ef.minimize(lambda c: sphere(c["x"]), space, max_evaluations=40, out="run")
    assert variables(result.out) == ["client", "x[0]", "x[1]"]
    assert " at 0x" not in source(result.out)
    assert regenerates_identically(result.out, cli)


def test_a_plugins_own_encoding_hides_no_other_variable(cli):
    class Doubled(ef.Reals):
        def decode(self, genomes):
            return 2 * genomes

    space = ef.Record(own=Doubled(0, 1, size=2), x=ef.Reals(0, 1), cap=ef.Choice([1.0, np.inf]))
    result = ef.minimize(lambda c: c["x"], space, max_evaluations=40, seed=1, out="run")
    assert cli("report run")[0] == 0
    assert variables(result.out) == ["x", "cap"]
    assert table(result.out, BEST)[0]["own"] == brief(result.best["own"])


def test_workers_are_shown_with_their_utilisation(tmp_path):
    def f(x):
        time.sleep(0.005)
        return sphere(x)

    with ThreadPoolExecutor(4) as executor:
        result = ef.minimize(f, BOX, executor=executor, max_evaluations=40, out=tmp_path)
    assert f"The 4 workers spent {result.busy:.0%} of their time" in words(tmp_path)
    assert "evaluations running" in pictures(tmp_path)[-2]
    assert "time of an evaluation" in pictures(tmp_path)[-1]


def test_a_batch_counts_as_one_running_call():
    seconds, ended = np.array([0.5, 0.5, 0.5, 0.5, 2.5]), np.array([2, 2, 2, 2, 4.0])
    np.testing.assert_allclose(running(seconds, ended, np.arange(6.0)), [1, 1.5, 1, 1, 0])


def test_an_incomplete_table_is_flagged_and_keeps_the_best(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_ROWS", 50)
    options = {"batch": True, "max_evaluations": 2000, "seed": 1, "out": tmp_path}
    result = ef.minimize(lambda x: np.square(x).sum(axis=1), ef.Reals(-1, 1, size=9), **options)
    assert "of 2,000 evaluations. Past its size limit" in words(tmp_path)
    assert float(table(tmp_path, BEST)[0]["fitness"]) == pytest.approx(
        result.fitness, abs=0, rel=1e-6
    )


def test_a_plan_shows_the_stage_of_its_answer(tmp_path):
    class Planned(ef.find_problem("onemax")):
        def plan(self, stages):
            answer = stages.search(self, label="small", max_evaluations=30)
            stages.search(ef.find_problem("onemax")(size=50), label="large", max_evaluations=30)
            return answer

    result = ef.run(Planned, size=3, seed=1, out=tmp_path)
    assert float(table(tmp_path, BEST)[0]["fitness"]) == result.fitness <= 3
    assert "gave the result: small" in words(tmp_path)


@pytest.mark.parametrize("directions", ["minimize", ["minimize", "maximize"]])
@pytest.mark.parametrize("scored", [True, False])
def test_a_run_that_an_error_ended_says_so(cli, tmp_path, directions, scored):
    calls = []

    def f(x):
        calls.append(x)
        if len(calls) == 5:
            raise OSError("no licence")
        return np.nan if not scored else x[0] if directions == "minimize" else x

    with pytest.raises(OSError, match="no licence"):
        ef.optimize(f, BOX, directions, out="run")
    assert cli("report run")[0] == 0
    text = words(tmp_path / "run")
    assert "This run is unfinished. The page shows what it had found after 4 evaluations" in text
    assert f"An error ended the run: OSError: no licence for {brief(calls[-1])}" in text
    assert ("No evaluation has given a score" in text) != scored
    assert "violates the constraints" not in text


def test_a_killed_run_is_reported_and_needs_no_pandas(tmp_path):
    search = (
        "import itertools, os, time, evoframe as ef; calls = itertools.count()\n"
        "def f(x): time.sleep(0.06); return x if next(calls) < 5 else os._exit(9)\n"
        "ef.minimize(f, ef.Reals(0, 1), out='run')"
    )
    report = (
        "import sys; from evoframe.cli import main\n"
        "sys.exit(main(['report', 'run']) or 'pandas' in sys.modules)"
    )
    for code, status in (search, 9), (report, 0):
        assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == status
    assert "This run is unfinished" in words(tmp_path / "run")
    assert len(table(tmp_path / "run", BEST)) == 5
    assert "Evaluation times" in words(tmp_path / "run")


def test_an_optimizers_folder_has_no_times(cli, tmp_path):
    optimizer = ef.Optimizer(BOX, out="run")
    todo = optimizer.ask()
    optimizer.tell([3, 1, 2], todo[:3])
    assert cli("report run")[0] == 0
    rows = table(tmp_path / "run", BEST)
    assert [(row["no."], row["fitness"]) for row in rows] == [("2", "1"), ("3", "2"), ("1", "3")]
    assert "seconds" not in rows[0]
    assert "This run is unfinished" in words(tmp_path / "run")


def test_a_run_whose_every_score_was_known(cli):
    known = [(n, 10.0 - n) for n in range(4)]
    result = ef.minimize(float, ef.Integers(0, 3), known=known, out="run")
    assert [row["no."] for row in table(result.out, BEST)] == ["known"] * 4
    assert "made 0 evaluations" in words(result.out)
    assert "It was given 4 known scores" in words(result.out)
    assert regenerates_identically(result.out, cli)


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_folder_shows_its_failures(cli, tmp_path, version):
    with tarfile.open(ROOT / f"tests/formats/{version}/failures.interrupted.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = next(tmp_path.rglob("run.json")).parent
    assert cli("report", folder)[0] == 0
    parts = "This run is unfinished", "only its slow and failed evaluations", "Failures"
    assert all(part in words(folder) for part in parts)
