"""Folders that a release wrote open in every later one."""

import json
import shutil

import numpy as np
import pytest

import evoframe as ef
from evoframe.storage.folder import FORMAT
from formats.make_folders import HERE, options_of
from formats.make_searches import SEARCHES, UNFINISHED
from support import BUNDLED

FOLDERS = sorted(path.parent for path in HERE.glob("*/*/run.json"))


@pytest.fixture(params=FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def test_every_bundled_problem_has_a_folder_in_todays_format():
    assert {path.name for path in FOLDERS if path.parent.name == str(FORMAT)} >= set(BUNDLED)


def test_the_result_and_the_model_open(folder):
    result, saved = ef.load(folder), json.loads((folder / "run.json").read_text())["result"]
    assert (result.fitness, result.metrics) == (saved["fitness"], saved["metrics"])
    assert result.history["evaluations"][-1] == saved["evaluations"]
    if result.model is not None:
        expected = json.loads((folder / "expected.json").read_text())
        predictions = result.model.predict(options_of(folder.name)["data"]).tolist()
        assert predictions == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_the_report_is_written_again(folder, cli):
    assert cli("report", folder)[0] == 0
    assert "Convergence" in (folder / "report.html").read_text("utf-8")


def test_the_run_goes_on(folder):
    before = ef.load(folder)
    moved = {name: value for name, value in options_of(folder.name).items() if name == "data"}
    after = ef.resume(folder, max_evaluations=60, **moved)
    assert before.evaluations <= after.evaluations <= 60
    assert after.history["best"][0] == before.history["best"][0]


@pytest.mark.parametrize(
    "saved", sorted(HERE.glob("*/searches/*")), ids=lambda path: f"{path.parts[-3]}/{path.name}"
)
def test_a_search_goes_on_from_its_saved_candidates_and_counts(saved, tmp_path):
    folder, seen = shutil.copytree(saved, tmp_path / "run"), []
    before = json.loads((folder / "run.json").read_text())["result"]
    if saved.name not in UNFINISHED:
        assert ef.load(folder).front.fitness.tolist() == before["front"]["fitness"]
    history = np.genfromtxt(folder / "history.csv", delimiter=",", names=True, ndmin=1)

    options = {"max_evaluations": 150, "out": folder, "resume": True, "observers": [seen.append]}
    after = SEARCHES[saved.name](**options)
    assert before["evaluations"] < seen[0].evaluations <= after.evaluations == 150
    np.testing.assert_array_equal(after.history["best"][: len(history) - 1], history["best"][:-1])
    assert after.history["best"][-1] <= history["best"][-1]
    assert ef.load(folder).fitness == after.fitness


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
