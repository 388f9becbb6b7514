"""A folder saved by any release loads and resumes in every later one.

Only documented names and files are used. A resumed run need not propose the same candidates as the
old release would, so the tests check its counts, its calls and its state, never its final result.
"""

import json
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import evoframe as ef
from formats.make_folders import (
    BOX,
    FINISHED,
    HERE,
    INTERRUPTED,
    KILLED,
    PARTS,
    RUNS,
    Run,
    bowls,
    bundled,
    facts,
    format_written,
    mass,
    plain,
    predictions,
)

ARCHIVES = sorted(HERE.glob("*/*.tar.xz"))
MORE = 100
"""The evaluations by which a run is extended."""
RECHECKS, NOISY_RECHECKS = 2, 15
"""The calls that resume makes to detect an edited function: see docs/long-runs.md."""


@dataclass
class Saved:
    """An unpacked folder, and what its release reported of it."""

    folder: Path
    run: Run
    max_evaluations: int
    returned: dict | None
    loaded: dict | None
    predictions: list | None
    statuses: list[dict]
    calls: list[dict]

    @property
    def evaluations(self):
        return self.returned["evaluations"] if self.returned else len(self.calls)

    @property
    def rechecks(self):
        return NOISY_RECHECKS if self.run.options.get("noisy") else RECHECKS

    @property
    def history(self):
        """The rows of whole generations. One that was cut short is run again."""
        if self.returned is None:
            rows = [status["record"] for status in self.statuses]
            return {name: [row[name] for row in rows] for name in rows[0]}
        is_cut = self.evaluations > self.statuses[-1]["evaluations"]
        return {name: rows[: len(rows) - is_cut] for name, rows in self.returned["history"].items()}

    def resume(self, max_evaluations):
        """The result, the statuses on the way, and the candidates that the function was given."""
        statuses, calls = [], []

        def function(candidate):
            calls.append(plain(candidate))
            return self.run.subject(candidate)

        options = {"out": self.folder, "resume": True, "observers": [statuses.append]}
        result = self.run(function, max_evaluations=max_evaluations, **options)
        assert not result.faults
        return result, statuses, calls


def unpack(archive, place):
    with tarfile.open(archive) as packed:
        packed.extractall(place, filter="data")
    expected = json.loads((place / "expected.json").read_text())
    return Saved(place / "run", RUNS[archive.name.partition(".")[0]], **expected)


def each_saved(*endings, runs=RUNS):
    chosen = [
        pytest.param(path, id=f"{path.parent.name}/{name}.{ending}")
        for path in ARCHIVES
        for name, ending, *_ in [path.name.split(".")]
        if name in runs and ending in endings
    ]
    return pytest.mark.parametrize("saved", chosen, indirect=True)


@pytest.fixture
def saved(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.fixture(autouse=True)
def _quick_resume(no_rendering, monkeypatch):
    """Where a release scores otherwise, resume would spend a second on looking for noise."""
    monkeypatch.setattr("evoframe.engine.recheck.SECONDS", 0)


def assert_reports(result, expected, apart_from=()):
    def compared(reported):
        stages = [compared(stage) for stage in reported["stages"]]
        # They may be measured again, and processors differ in how they round.
        metrics = json.loads(
            json.dumps(reported["metrics"]), parse_float=lambda x: f"{float(x):.9g}"
        )
        kept = reported | {"stages": stages, "metrics": metrics}
        return {name: value for name, value in kept.items() if name not in apart_from}

    np.testing.assert_equal(compared(facts(result)), compared(expected))


def assert_predicts(result, run, expected):
    close = expected and pytest.approx(expected, rel=1e-4, nan_ok=True)
    assert predictions(result, run) == close


def assert_begins_with(history, earlier):
    for name, column in earlier.items():
        np.testing.assert_array_equal(history[name][: len(column)], column, err_msg=name)


def assert_state_carries_on(last, following):
    """The first new row of the history is one step from the last saved one."""
    if "restarts" in last:
        assert following["restarts"] - last["restarts"] in (0, 1)
        if following["restarts"] > last["restarts"]:
            return
    for name in last.keys() & {"sigma", "offspring", "eta", "pc", "pm"}:
        assert last[name] / 2 <= following[name] <= last[name] * 2, name
    for name in last:
        if name.endswith(("_tried", "_accepted")):
            assert following[name] - last[name] in (0, 1), name
    if "epochs_left" in last:
        assert following["epochs_left"] == last["epochs_left"] - 1


def assert_population_carries_on(first, last, following, is_elitist, sign):
    """Its mean is no worse, or without elitism, nearer the last saved one than the first."""
    if following.get("restarts") != last.get("restarts"):
        return
    if is_elitist:
        assert sign * following["avg"] <= sign * last["avg"] + 1e-9
    else:
        assert abs(following["avg"] - last["avg"]) < abs(following["avg"] - first["avg"])


def test_every_problem_and_algorithm_is_saved_in_todays_format(cli, tmp_path):
    directory, covered = HERE / str(format_written()), set()
    for name, run in RUNS.items():
        for ending in run.endings:
            saved = unpack(directory / f"{name}.{ending}.tar.xz", tmp_path / name / ending)
            if saved.returned:
                covered |= {(saved.returned[kind], ending) for kind in ("problem", "algorithm")}
    listed = [line.split()[:3] for line in cli("list")[1].splitlines()]
    ours = [(kind, name) for kind, name, package in listed if package == "evoframe"]
    covered |= {("portfolio", ending) for name, ending in covered if "+" in name}
    assert ("algorithm", "ega") in ours
    assert {(name, FINISHED) for _, name in ours} <= covered
    assert {(name, INTERRUPTED) for kind, name in ours if kind == "algorithm"} <= covered


@each_saved(FINISHED)
def test_a_finished_run_loads_as_it_was(saved):
    result = ef.load(saved.folder)
    assert_reports(result, saved.loaded)
    assert_predicts(result, saved.run, saved.predictions)


@each_saved(INTERRUPTED, KILLED)
def test_an_unfinished_run_loads_as_it_was_or_asks_to_be_resumed(saved):
    try:
        result = ef.load(saved.folder)
    except ef.UsageError as refusal:
        assert (saved.loaded, "Resume" in str(refusal)) == (None, True)  # noqa: PT017
    else:
        assert result.evaluations <= saved.evaluations
        if saved.loaded:
            assert_reports(result, saved.loaded, apart_from=["notes"])


@each_saved(FINISHED, runs=["cma", "nsga2", "objects", "plan", "epnet", "batch", "forecast"])
def test_the_report_is_written_again(saved, cli):
    assert cli("report", saved.folder)[0] == 0
    assert "Convergence" in (saved.folder / "report.html").read_text("utf-8")


@each_saved(FINISHED)
def test_resuming_with_the_same_limits_changes_nothing(saved):
    result, statuses, calls = saved.resume(saved.max_evaluations)
    assert not statuses
    assert len(calls) <= saved.rechecks
    assert_reports(result, saved.returned, apart_from=["seconds", "notes"])
    assert_predicts(result, saved.run, saved.predictions)
    assert_reports(ef.load(saved.folder), saved.loaded, apart_from=["seconds", "notes"])


@each_saved(FINISHED, INTERRUPTED, runs=RUNS.keys() - {"onemax"})  # it ends within a generation
def test_a_run_goes_on_from_its_saved_candidates_and_counts(saved, request):
    version = json.loads((saved.folder / "run.json").read_text())["format"]
    # Drawing takes most of the time, so it is left to the oldest finished runs.
    if saved.returned["stop_reason"] == "interrupted" or version > 1:
        request.getfixturevalue("no_figures")
    budget = (saved.evaluations if saved.calls else saved.max_evaluations) + MORE
    result, statuses, calls = saved.resume(budget)
    assert_begins_with(result.history, saved.history)
    if saved.statuses[-1]["record"].get("epochs_left") == 0:
        assert (statuses, result.evaluations) == ([], saved.evaluations)
        return

    last, following = saved.statuses[-1], statuses[0]
    assert following.generation == last["generation"] + 1
    assert following.evaluations == last["evaluations"] + following.record["nevals"]
    assert result.evaluations == budget or result.stop_reason == "finished"
    if saved.run is RUNS["cma-fixed"]:  # Its longest axis may be along a gene that is now left out.
        last["record"]["sigma"] /= 1.5
    assert_state_carries_on(last["record"], following.record)
    if saved.run in (RUNS["svm"], RUNS["forecast"]):  # scored anew, on other folds or windows
        assert ef.load(saved.folder).fitness == result.fitness
        return
    is_noisy, sign = saved.run.options.get("noisy"), -1 if result.direction == "maximize" else 1
    if result.algorithm not in ("nsga2", "epnet"):  # whose means wander
        first = saved.statuses[-1 - last["record"]["gen"]]
        rows = first["record"], last["record"], following.record
        may_lose = is_noisy or saved.run is RUNS["structures"]  # a place goes to a worse branch
        assert_population_carries_on(
            *rows, result.algorithm in ("ega", "ep") and not may_lose, sign
        )
    for stage, before in zip(result.stages[:-1], saved.returned["stages"], strict=False):
        assert_reports(stage, before, apart_from=["seconds", "notes"])
    if saved.calls:
        assert_evaluates_only_new_candidates(saved, result, calls)
    if not is_noisy:
        assert_is_no_worse(result, saved.returned, sign)
    assert ef.load(saved.folder).fitness == result.fitness


def assert_is_no_worse(result, before, sign):
    if result.front:
        reached = np.min(before["front"]["fitness"], axis=0)
        assert (result.front.fitness.min(axis=0) <= reached).all()
    else:
        now, then = sign * result.fitness, sign * before["fitness"]
        assert (result.violation, now) <= (before["violation"], then)


def assert_evaluates_only_new_candidates(saved, result, calls):
    assert 0 <= len(calls) - (result.evaluations - saved.evaluations) <= saved.rechecks
    failed = [
        call["candidate"] for call in saved.calls[: saved.evaluations] if call["value"] is None
    ]
    assert result.failures >= len(failed)
    assert sum(candidate in failed for candidate in calls) <= saved.rechecks
    if failed:
        journal = (saved.folder / "evaluations.jsonl").read_text()
        assert journal.count("no solution") >= len(failed)


@each_saved(KILLED)
@pytest.mark.usefixtures("no_figures")
def test_a_killed_run_repeats_no_journalled_evaluation(saved):
    history = saved.folder / "history.csv"  # it is written along with the checkpoint
    checkpointed = len(history.read_text().splitlines()) - 1 if history.exists() else 0
    result, statuses, calls = saved.resume(saved.evaluations + MORE)
    assert statuses[0].generation >= checkpointed
    assert_begins_with(result.history, {k: v[:checkpointed] for k, v in saved.history.items()})
    assert result.evaluations == saved.evaluations + MORE
    assert_evaluates_only_new_candidates(saved, result, calls)
    journalled = [call["candidate"] for call in saved.calls]
    assert sum(candidate in journalled for candidate in calls) <= RECHECKS
    assert result.fitness <= min(call["value"] for call in saved.calls)
    assert saved.resume(saved.evaluations + MORE)[0].evaluations == result.evaluations


@each_saved(FINISHED, INTERRUPTED, runs=["ega-tiny"])
@pytest.mark.usefixtures("no_figures")
def test_a_tiny_space_remembers_all_that_was_scored(saved):
    result, _, calls = saved.resume(1000)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 2**8)
    earlier = [call["candidate"] for call in saved.calls[: saved.evaluations]]
    assert sum(candidate in earlier for candidate in calls) <= RECHECKS


# The unpacked folders have no record of what was reported, so they are compared with their files.

UNPACKED = {
    "front": Run(bowls, {"space": BOX, "directions": ["minimize"] * 2, "population": 8}),
    "numbers": Run(sum, {"space": BOX, "constraints": [lambda x: -x[0]]}),
    "objects": Run(mass, {"space": PARTS, "population": 8}),
    # 0.1.0 scaled the flag otherwise, and took `PID` for an input.
    "table": Run("weights", {"data": HERE / "parcels.csv", "hidden": [2], "population": 6}),
}


def each_unpacked(*patterns):
    found = sorted(path.parent for pattern in patterns for path in HERE.glob(pattern))
    names = [path.relative_to(HERE).as_posix() for path in found]
    return pytest.mark.parametrize("folder", found, ids=names, indirect=True)


@pytest.fixture
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def files_of(folder):
    """The result in run.json, and the columns of history.csv."""
    rows = np.genfromtxt(folder / "history.csv", delimiter=",", names=True, ndmin=1)
    history = {name: rows[name] for name in rows.dtype.names}
    return json.loads((folder / "run.json").read_text())["result"], history


def table_run(folder):
    return Run(*bundled(folder.name.partition("-")[0]))


@each_unpacked("*/*/result.npz", "*/searches/front/result.npz")
def test_an_unpacked_folder_loads_as_its_files_say(folder, cli):
    (summary, history), result = files_of(folder), ef.load(folder)
    now = result.summary() | {"best": plain(result.best)}
    assert {name: now[name] for name in summary} == summary
    np.testing.assert_equal(result.history, history)
    if result.model:
        expected = json.loads((folder / "expected.json").read_text())
        assert_predicts(result, table_run(folder), expected)
    assert cli("report", folder)[0] == 0
    assert "Convergence" in (folder / "report.html").read_text("utf-8")


@each_unpacked("*/*/run.json", "*/searches/*/run.json")
def test_an_unpacked_folder_goes_on(folder):
    (summary, history), statuses = files_of(folder), []
    options = {
        "max_evaluations": 150 if folder.name in UNPACKED else 60,
        "observers": [statuses.append],
    }
    if folder.name in UNPACKED:
        result = UNPACKED[folder.name](out=folder, resume=True, **options)
    else:
        moved = {name: value for name, value in table_run(folder).options.items() if name == "data"}
        result = ef.resume(folder, **options, **moved)
    assert_begins_with(result.history, {name: column[:-1] for name, column in history.items()})
    assert result.evaluations > summary["evaluations"] or result.stop_reason == "finished"
    assert all(status.evaluations >= summary["evaluations"] for status in statuses)
    assert ef.load(folder).fitness == result.fitness


PLUGIN = """
import evoframe as ef

class Bowl(ef.Problem):
    centre = 0
    def encoding(self): return ef.Reals(-5, 5, size=2)
    def evaluate(self, x): return ((x - self.centre) ** 2).sum(axis=1)

@ef.hookimpl
def evoframe_problems(): return [Bowl]
"""


@pytest.mark.parametrize("algorithm", ["cma", "ega"])
def test_an_upgrade_that_changes_the_scores_has_them_scored_anew(install, tmp_path, algorithm):
    install("bowl", PLUGIN)
    first = ef.run("bowl", algorithm=algorithm, seed=1, max_evaluations=300, out=tmp_path)
    ef.find_problem("bowl").centre = 0.5
    with pytest.raises(ef.UsageError, match="has changed"):
        ef.resume(tmp_path)

    record = tmp_path / "run.json"
    record.write_text(record.read_text().replace('"bowl-package": "1.0"', '"bowl-package": "0.9"'))
    assert ef.resume(tmp_path).fitness == first.fitness
    later = ef.resume(tmp_path, max_evaluations=900)
    assert later.fitness == np.square(later.best - 0.5).sum() < 0.01
    assert (later.evaluations, later.history["best"][0]) == (900, first.history["best"][0])
    assert ef.resume(tmp_path).fitness == later.fitness
    assert ef.run("bowl", known=tmp_path, stop_at=1).fitness == pytest.approx(
        later.fitness, abs=1e-3
    )
