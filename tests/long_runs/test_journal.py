"""Saved files are read back intact, or raise an error that names the file."""

import json
from itertools import count

import numpy as np
import pytest

import evoframe as ef
from evoframe.storage import archive
from evoframe.storage.folder import Folder
from support import Counted, same_run, sphere

pytestmark = pytest.mark.usefixtures("no_report")

BOX = ef.Reals(-5, 5, size=3)


@pytest.fixture
def search(tmp_path):
    def minimize(budget, f=sphere, **options):
        options = {"out": tmp_path, "resume": True, "recheck": False, "population": 6} | options
        return ef.minimize(f, BOX, seed=1, algorithm="cma", max_evaluations=budget, **options)

    return minimize


@pytest.mark.parametrize("tail", [b"", bytes(500)], ids=["cut off", "zeros"])
@pytest.mark.parametrize("lost", [1, 100, 200])
def test_the_rows_of_an_incomplete_last_frame_are_evaluated_again(search, tmp_path, lost, tail):
    def interrupted(x):
        if len(f.values) == 22:
            raise KeyboardInterrupt
        return f(x)

    f, path = Counted(sphere), tmp_path / "evaluations.bin"
    with pytest.raises(ef.Interrupted):
        search(50, interrupted)
    path.write_bytes(path.read_bytes()[:-lost] + tail)
    assert same_run(search(50), search(50, out=None, resume=False))
    assert len(ef.load(tmp_path).table()) == 50


def test_damage_before_the_end_is_refused_and_nothing_is_cut(search, tmp_path):
    search(50)
    path = tmp_path / "evaluations.bin"
    whole = path.read_bytes()
    for place in range(3, len(whole) - 500, 211):
        damaged = whole[:place] + bytes([whole[place] ^ 64]) + whole[place + 1 :]
        path.write_bytes(damaged)
        for read in lambda: search(60), ef.load(tmp_path).table:
            with pytest.raises(ef.UsageError, match=r"evaluations\.bin is damaged"):
                read()
        assert path.read_bytes() == damaged


def test_a_run_without_its_checkpoint_repeats_no_evaluation(search, tmp_path):
    with pytest.raises(ef.Interrupted):
        search(50, observers=[lambda status: status.generation == 4 and interrupt()])
    (tmp_path / "checkpoint.npz").unlink()
    f = Counted(sphere)
    assert (ef.load(tmp_path).evaluations, search(50, f).evaluations, len(f.values)) == (30, 50, 20)


def test_ctrl_c_just_after_a_write_doubles_no_row(search, tmp_path, monkeypatch):
    append, calls = Folder.append, count()

    def interrupted(*arguments):
        return append(*arguments) and (next(calls) != 4 or interrupt())

    monkeypatch.setattr(Folder, "append", interrupted)
    with pytest.raises(ef.Interrupted):
        search(50)
    assert same_run(search(50), search(50, out=None, resume=False))
    assert len(ef.load(tmp_path).table()) == 50


@pytest.mark.parametrize("budget", [22, 24, 60])
def test_a_replay_that_diverges_keeps_every_score_and_the_budget(search, budget):
    f = Counted(sphere)
    search(22, f)
    result = search(budget, f, known=[(f.candidates[19], f.values[19])])
    assert result.evaluations == len(f.values) == budget
    assert result.history["avg"].min() >= result.fitness == min(f.values)


def test_a_timed_run_that_outgrew_its_table_resumes_to_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr("evoframe.evaluations.log.MAX_GENES", 100)
    options = {"max_seconds": 0.1, "population": 5000, "out": tmp_path, "resume": True}
    first, again = (ef.maximize(sum, ef.Bits(100), **options) for _ in range(2))
    assert same_run(first, again)


def interrupt():
    raise KeyboardInterrupt


def renamed(holder, name):
    holder[f"{name}_"] = holder.pop(name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stage: renamed(stage["progress"], "idle_generations"), "idle_generations"),
        (lambda stage: stage["progress"].pop("failures"), "failures: Field required"),
        (lambda stage: renamed(stage["state"], "restarts"), "restarts_: Unknown key"),
        (lambda stage: renamed(stage["state"]["gaussian"], "age"), "age_: Unknown key"),
    ],
)
def test_a_renamed_field_is_refused_and_not_restored_as_zero(search, tmp_path, change, cause):
    search(50)
    saved = archive.read(path := tmp_path / "checkpoint.npz")
    change(saved["stages"][0])
    with path.open("wb") as file:
        archive.write(file, saved)
    with pytest.raises(ef.UsageError, match=cause):
        search(60)


@pytest.mark.parametrize("part", [None, "search", "limits"])
def test_the_manifest_refuses_an_unknown_key(search, tmp_path, part):
    search(10)
    saved = json.loads((path := tmp_path / "run.json").read_text())
    (saved[part] if part else saved)["colour"] = 1
    path.write_text(json.dumps(saved))
    with pytest.raises(ef.UsageError, match=r"run\.json is damaged.*colour"):
        ef.load(tmp_path)


def test_the_manifest_names_no_class_and_tells_kinds_apart(tmp_path):
    class Mine(ef.Bits):
        pass

    def search(part):
        options = {"out": tmp_path, "resume": True, "max_evaluations": 5}
        return ef.minimize(lambda x: np.sum(x["a"]), ef.Record(a=part), **options)

    search(Mine(4))
    assert "Mine" not in (tmp_path / "run.json").read_text()
    assert search(ef.Bits(4)).evaluations == 5
    with pytest.raises(ef.UsageError, match="Cannot resume"):
        search(ef.Permutation(4))
