"""Folders that a release wrote open in every later one."""

import json
import shutil

import pytest

import evoframe as ef
from evoframe.engine.folder import FORMAT
from formats.make_folders import HERE, options_of
from support import BUNDLED

FOLDERS = sorted(path.parent for path in HERE.glob("*/*/run.json"))


@pytest.fixture(params=FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def test_every_bundled_problem_has_a_folder_in_todays_format():
    assert {path.name for path in FOLDERS if path.parent.name == str(FORMAT)} == set(BUNDLED)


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
