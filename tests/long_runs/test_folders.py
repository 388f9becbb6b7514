"""A run folder leaks nothing, loses nothing, and agrees with itself."""

import errno
import json
import os
import sys
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from pydantic import SecretStr

import evoframe as ef
from evoframe.core.shell import command_line
from evoframe.storage import folder as folders
from support import python, same_run, sphere

BOX = ef.Reals(-5, 5, size=3)
OneMax = ef.find_problem("onemax")
IRIS = "weights sklearn:iris --hidden 2 --population 6 --seed 1 --out run --max-evaluations 20"


def all_bytes(folder):
    """The contents of every file, and of every member of an archive."""
    found = []
    for path in folder.iterdir():
        found.append(path.read_bytes())
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                found += map(archive.read, archive.namelist())
    return b"".join(found)


def interrupting(status):
    if status.evaluations > 30:
        raise KeyboardInterrupt


@pytest.mark.parametrize("kind", [np.asarray, np.ndarray.tolist])
@pytest.mark.usefixtures("no_rendering")
def test_data_given_in_memory_leaves_only_its_hash(tmp_path, rng, kind):
    table = np.column_stack((rng.random((30, 2)), 987650000 + rng.permutation(30)))
    options = {"drop": [3], "groups": 2, "seed": 1, "max_evaluations": 10}
    ef.run("cluster", data=kind(table), out=tmp_path, **options)
    assert b"98765" not in all_bytes(tmp_path)
    assert repr(table[7, 0].item()).encode() not in all_bytes(tmp_path)
    with pytest.raises(ef.UsageError, match="lacks this run's data"):
        ef.resume(tmp_path)
    assert ef.resume(tmp_path, data=kind(table), max_evaluations=12).evaluations == 12


@dataclass(frozen=True)
class Service:
    name: str
    host: str = "in-all-of-them"
    key: str = field(default="hunter2", repr=False)


def test_a_choice_leaves_only_what_tells_its_options_apart(tmp_path):
    def cost(x):
        return (x["service"].name != "b") + sum(x["shape"]) if x["pair"][0] else 1 / 0

    services = [Service("a", key="hunter1"), Service("b")]
    space = ef.Record(
        service=ef.Choice(services),
        shape=ef.Choice([(3, 4), (1, 2)]),
        pair=ef.Choice([(n, Service("c", "")) for n in (0, 1)]),
    )
    start = {"service": services[0], "shape": (3, 4), "pair": space.parts["pair"].options[1]}
    result = ef.minimize(cost, space, initial=[start], on_error="skip", out=tmp_path)
    assert result.best["service"] is services[1]
    assert b"hunter" not in all_bytes(tmp_path)
    assert b"in-all-of-them" not in all_bytes(tmp_path)
    assert "Service(name=b)" in (tmp_path / "report.html").read_text("utf-8")
    best = ef.load(tmp_path).best
    assert best["service"] == {"$object": "Service", "$option": 1, "name": "b"}
    assert (best["shape"], best["pair"][0]) == ((1, 2), 1)
    assert (
        ef.minimize(
            cost, space, initial=[best | {"pair": start["pair"]}], max_evaluations=1
        ).fitness
        == 3
    )


def test_a_secret_option_is_not_saved_and_must_be_given_again(install, tmp_path):
    install("remote", FILE_PLUGIN)
    (tmp_path / "size").write_text("9")
    options = {"file": tmp_path / "size", "token": SecretStr("hunter2")}
    ef.run("remote", out=tmp_path / "run", max_generations=1, **options)
    assert b"hunter2" not in all_bytes(tmp_path / "run")
    with pytest.raises(ef.UsageError, match="lacks this run's token"):
        ef.resume(tmp_path / "run")


def test_a_function_may_change_the_directory(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path)
    result = ef.minimize(
        lambda x: os.chdir(tmp_path / "scratch") or sphere(x), BOX, out="run", max_evaluations=20
    )
    assert (result.out, result.notes) == (tmp_path / "run", [])
    assert same_run(ef.load(result.out), result)


FILE_PLUGIN = """
from pathlib import Path
from pydantic import SecretStr
import evoframe as ef

class Options(ef.Config):
    file: Path = Path("size")
    token: SecretStr | None = None

class Remote(ef.Problem[Options]):
    def encoding(self): return ef.Bits(int(self.config.file.read_text()))
    def evaluate_one(self, bits): return bits.sum()

@ef.hookimpl
def evoframe_problems(): return [Remote]
"""


@pytest.mark.parametrize("flag", ["", "--file size"])
def test_a_path_option_holds_from_another_directory(install, cli, no_report, monkeypatch, flag):
    install("remote", FILE_PLUGIN)
    Path("size").write_text("30")
    assert cli(f"run remote {flag} --max-evaluations 50 --out run")[0] == 0
    monkeypatch.chdir("run")
    assert json.loads(cli("resume . --max-evaluations 70 --json")[1])["evaluations"] == 70


def test_an_option_that_is_a_set_resumes_under_another_hash_seed(tmp_path):
    script = """
import evoframe as ef, evoframe.api.finishing
evoframe.api.finishing.write_report = lambda *_: None
class Options(ef.Config):
    words: dict[str, set[str]]
class Spelling(ef.Problem[Options]):
    def encoding(self): return ef.Reals(0, 1)
    def evaluate_one(self, x): return x
ef.run(Spelling, words={"a": set("abcdefgh")}, max_generations=0, out="run", resume=True)
"""
    for seed in "12":
        run = python("-c", script, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed})
        assert (run.returncode, run.stderr) == (0, "")


@pytest.fixture
def disk_full_at(monkeypatch):
    fill, append = folders._write_content, folders.Folder.append

    def from_now_on(*names):
        def failing(file, name, content):
            if name in names:
                raise OSError(errno.ENOSPC, "No space left on device")
            fill(file, name, content)

        def appending(folder, name, data):
            return name not in names and append(folder, name, data)

        monkeypatch.setattr(folders, "_write_content", failing)
        monkeypatch.setattr(folders.Folder, "append", appending)

    return from_now_on


@pytest.mark.parametrize(
    ("names", "evaluations", "predicts"),
    [
        (["result.npz"], 40, False),
        (["model.npz", "checkpoint.npz"], 40, False),
        (["model.npz", "checkpoint.npz", "evaluations.bin"], 20, True),
        (["report.html"], 40, True),
    ],
)
def test_a_full_disk_gives_the_answer_and_files_that_agree(
    cli, disk_full_at, no_rendering, names, evaluations, predicts
):
    cli(f"run {IRIS}")
    disk_full_at(*names)
    with pytest.warns(RuntimeWarning, match="No space left"):
        assert ef.resume("run", max_evaluations=40).faults
    status, out, errors = cli("resume run --max-evaluations 40 --json")
    assert (status, json.loads(out)["evaluations"], "No space left" in errors) == (1, 40, True)

    loaded, record = ef.load("run"), json.loads(Path("run/run.json").read_text())
    last_row = Path("run/history.csv").read_text().splitlines()[-1].split(",")
    assert loaded.evaluations == record["result"]["evaluations"] == int(last_row[2]) == evaluations
    assert (cli("predict run sklearn:iris")[0] == 0) == predicts
    assert Path("run/report.html").exists() == ("report.html" not in names)
    disk_full_at()
    assert cli("resume run --max-evaluations 40")[0] == cli("predict run sklearn:iris")[0] == 0


def test_load_gives_the_latest_state_of_an_interrupted_extension(cli, no_rendering):
    cli(f"run {IRIS}")
    with pytest.raises(ef.Interrupted) as caught:
        ef.resume("run", max_evaluations=200, observers=[interrupting])
    latest = ef.load("run")
    assert same_run(latest, caught.value.result)
    assert (latest.stop_reason, latest.model) == ("interrupted", None)
    assert "has not finished" in cli("predict run sklearn:iris")[2]
    assert cli("report run")[0] == 0
    assert "has not finished" in Path("run/report.html").read_text("utf-8")


def test_load_gives_the_latest_state_of_an_extension_that_is_running(tmp_path, no_report):
    seen = []
    ef.run("onemax", seed=1, max_generations=1, out=tmp_path)
    ef.resume(tmp_path, max_generations=2, observers=[lambda _: seen.append(ef.load(tmp_path))])
    assert (seen[-1].generations, seen[-1].stop_reason) == (2, "unfinished")


@pytest.mark.parametrize("name", ["panels.npz", "result.npz"])
def test_any_damage_within_an_archive_is_refused(cli, no_rendering, name):
    cli(f"run {IRIS}")
    path = Path("run", name)
    whole = path.read_bytes()
    for place in range(70, 400, 30):
        path.write_bytes(whole[:place] + b"\xff" * 20 + whole[place + 20 :])
        assert f"{name} is damaged" in cli("report run")[2]


@pytest.mark.parametrize("name", ["metrics", "notes", "panels", "plan", "operators", "defaults"])
@pytest.mark.usefixtures("no_rendering")
def test_a_problems_own_data_is_not_taken_for_a_method(tmp_path, no_rendering, name):
    problem = OneMax(size=9)
    setattr(problem, name, ["mass", "cost"])
    result = ef.run(problem, seed=1, out=tmp_path)
    assert (result.fitness, result.notes) == (9, [])


@pytest.mark.parametrize("name", ["model", "metrics", "notes", "file_text"])
def test_a_finished_search_gives_its_answer_whatever_fails_later(tmp_path, no_rendering, name):
    class Whole(OneMax):
        file_names = ("answer.txt",)
        model = metrics = lambda self, result: {}
        notes, file_text, load_model = lambda *_: [], lambda *_: "", lambda *_: {}

    problem = Whole(size=9)
    setattr(problem, name, lambda *_: 1 / 0)
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        result = ef.run(problem, seed=1, out=tmp_path)
    assert (result.fitness, len(result.faults)) == (9, 1)
    assert json.loads((tmp_path / "run.json").read_text())["result"]["fitness"] == 9


def test_running_out_of_memory_is_a_refusal():
    class Greedy(OneMax):
        def prepare(self, rng):
            np.empty(2**60, np.uint8)

    with pytest.raises(ef.UsageError, match="not enough memory"):
        ef.run(Greedy)


def test_the_history_keeps_a_name_that_holds_nan(tmp_path, no_report):
    @dataclass(frozen=True)
    class Logging(ef.State):
        def log(self):
            return {"nan_count": np.nan}

    class Idle(ef.Algorithm[Logging]):
        name = "idle"

        def start(self, search):
            return Logging((yield search.first_genomes()))

        def step(self, state, search):
            yield from ()

    ef.minimize(sphere, BOX, algorithm=Idle, max_generations=0, out=tmp_path)
    header, row = (tmp_path / "history.csv").read_text().splitlines()
    assert (header.rpartition(",")[2], row.rpartition(",")[2]) == ("nan_count", "")


@pytest.mark.parametrize(
    ("platform", "word", "typed"),
    [
        ("linux", "runs/my wine", '"runs/my wine"'),
        ("linux", "$HOME's", "'$HOME'\"'\"'s'"),
        ("win32", r"runs\wine", r"runs\wine"),
        ("win32", "R&D runs\\", r'"R&D runs\\"'),
        ("win32", '{"a":1}', '"{""a"":1}"'),
    ],
)
def test_a_printed_command_is_quoted_for_the_platforms_shell(monkeypatch, platform, word, typed):
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line(["evoframe", word]) == f"evoframe {typed}"
