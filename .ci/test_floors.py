"""A smoke test for the lowest versions that pyproject.toml allows. `.ci/run` installs them."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from distributed import Client
from packaging.version import Version

import evoframe as ef
from evoframe.cli import main
from evoframe.tables import read_table
from formats.make_folders import options_of
from support import BUNDLED, is_gone, sphere, wait_for

BRIEF = {"seed": 1, "population": 6, "max_evaluations": 40}
SPACE = ef.Reals(-5, 5, size=3)
KILLED_RUN = """
import os, time, evoframe as ef

def fork_and_die(status):
    if child := os.fork():
        time.sleep(0.5)
        print(child, flush=True)
        os._exit(1)
    time.sleep(60)

ef.minimize(sum, ef.Bits(8), out="run", observers=[fork_and_die])
"""


def test_the_floors_are_installed(capsys):
    runpy.run_path(str(Path(__file__).with_name("floors.py")))
    for name, floor in re.findall(r"([\w-]+).*==(.+)", capsys.readouterr().out):
        assert Version(version(name)) == Version(floor), name


@pytest.mark.parametrize("problem", BUNDLED)
def test_a_bundled_problem_runs_draws_and_opens(problem, tmp_path):
    result = ef.run(problem, **options_of(problem), **BRIEF, out=tmp_path)
    assert not [note for note in result.notes if "report" in note]
    assert ef.load(tmp_path).fitness == result.fitness
    assert main(["report", str(tmp_path)]) == 0
    if hasattr(result.model, "answers"):
        data = options_of(problem)["data"]
        assert main(["predict", str(tmp_path), data]) == 0
        saved = Path(__file__).parents[1] / "tests/formats/1" / problem
        expected = json.loads((saved / "expected.json").read_text())
        predictions = ef.load(saved).model.predict(data).tolist()
        assert predictions == pytest.approx(expected, rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("algorithm", ["cma", "ega"])
def test_a_search_on_workers_resumes(algorithm, tmp_path):
    options = {"algorithm": algorithm, "seed": 1, "out": tmp_path, "workers": 2}
    ef.minimize(lambda x: x @ x, SPACE, max_generations=3, **options)
    result = ef.minimize(lambda x: x @ x, SPACE, max_generations=6, resume=True, **options)
    assert result.generations == 6


def test_a_search_runs_on_dask():
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert ef.minimize(sphere, SPACE, executor=client, **BRIEF).evaluations == 40


def test_a_forked_process_does_not_keep_a_killed_runs_lock(tmp_path):
    command = [sys.executable, "-c", KILLED_RUN]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        child = int(run.stdout.readline())
    try:
        assert ef.minimize(sum, ef.Bits(8), out=tmp_path / "run", resume=True).fitness == 0
    finally:
        os.kill(child, signal.SIGKILL)
        wait_for(lambda: is_gone(child))


def test_a_file_in_a_windows_encoding_is_read(tmp_path):
    cities = ["Besançon", "Orléans", "Nîmes", "Saint-Étienne"] * 5
    text = "ville;coût\n" + "".join(f"{city};{n},5\n" for n, city in enumerate(cities))
    (tmp_path / "cities.csv").write_bytes(text.encode("cp1252"))
    table = read_table(tmp_path / "cities.csv")
    assert "Besançon" in table.to_csv()
    assert table.column("coût").numbers()[1] == 1.5


def test_a_tiny_number_is_not_read_as_zero(tmp_path):
    (tmp_path / "tiny.csv").write_text("a,b\n0.00000000000000001234,1\n2.5,2\n")
    tiny = read_table(tmp_path / "tiny.csv").column("a").numbers()[0]
    np.testing.assert_allclose(tiny, 1.234e-17)


def test_a_number_formatted_as_a_date_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [20240131, 1], [20240229, 2]:
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "book.xlsx")
    assert "20240131" in read_table(tmp_path / "book.xlsx").to_csv().replace("-", "")


@pytest.mark.parametrize("library", [pd, pl])
def test_a_gap_in_a_frame_stays_a_gap(library):
    frame = library.DataFrame({"kind": ["cat", None, "dog"], "size": [1.5, 2.5, None]})
    assert read_table(frame).to_csv().splitlines() == ["kind,size", "cat,1.5", ",2.5", "dog,"]
