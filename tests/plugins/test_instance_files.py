import json
import shutil
from pathlib import Path

import pytest
from pydantic import DirectoryPath, FilePath, NewPath, create_model

import evoframe as ef
from evoframe.plugin.files import instance_option
from support import EXAMPLES

pytestmark = pytest.mark.usefixtures("no_report")

PLUGIN = """
from pathlib import Path
from pydantic import Field, FilePath
import numpy as np
import evoframe as ef

class Options(ef.Config):
    {} = Field(description="The weights")
    extras: list[Path] = Field([], description="More weights")
    log: Path = Field(Path("log.txt"), description="A line for each start")

class Weigh(ef.Problem[Options]):
    def prepare(self, rng):
        (_, main), (_, extras), (_, log) = self.config
        self.weights = sum(map(np.loadtxt, [main, *extras]))
        with log.open("a") as file:
            file.write("started")
    def encoding(self): return ef.Bits(len(self.weights))
    def evaluate(self, bits): return bits @ self.weights

evoframe_problems = ef.hookimpl(lambda: [Weigh])
"""
OPTIONAL = Path | None, None


@pytest.fixture
def weigh(install, cli):
    install("weigh", PLUGIN.format("items: Path"))
    Path("w.txt").write_text("1 -2 3")


@pytest.mark.parametrize(
    ("fields", "option"),
    [
        ({"a": (Path, ...), "data": (str, "")}, "data"),
        ({"size": (int, ...), "a": OPTIONAL}, "a"),
        ({"a": OPTIONAL, "b": (FilePath, ...), "c": (Path, ...)}, "b"),
        ({"a": (NewPath, ...), "b": (DirectoryPath | None, None), "c": OPTIONAL}, "c"),
        ({"log_file": (Path, ...), "well_log": (FilePath | None, None)}, "well_log"),
        ({"a": OPTIONAL, "b": OPTIONAL}, None),
    ],
)
def test_which_option_is_the_file(fields, option):
    assert instance_option(create_model("Options", __base__=ef.Config, **fields)) == option


@pytest.mark.parametrize("option", ["items: Path", "items: FilePath", "data: str"])
def test_a_run_on_a_file_resumes_from_anywhere_until_it_is_edited(
    install, cli, tmp_path, monkeypatch, option
):
    install("weigh", PLUGIN.format(option))
    file = tmp_path / "w.txt"
    file.write_text("1 -2 3")
    assert json.loads(cli("run weigh w.txt --out a --json")[1])["best"] == [0, 1, 0]
    record = json.loads(Path("a/run.json").read_text())
    assert record["subject"] == "w.txt"
    assert record["command"].startswith(f"evoframe run weigh {file} --")
    monkeypatch.chdir("a")
    assert cli("resume .")[0] == cli("resume .")[0] == 0  # though the log grows
    file.write_text("1 -2 3.0")
    status, _, err = cli("resume .")
    assert (status, "has changed" in err) == (2, True)
    file.unlink()
    status, _, err = cli("resume .")
    assert (status, "w.txt" in err or "items" in err) == (2, True)


def test_paths_in_a_config_file_are_relative_to_it(weigh, cli):
    Path("sub").mkdir()
    Path("sub/w.txt").write_text("-5 -5 -5")
    Path("sub/run.toml").write_text('items = "w.txt"\nextras = ["../w.txt"]\n')
    assert json.loads(cli("run weigh --config sub/run.toml --json")[1])["fitness"] == -13
    assert json.loads(cli("run weigh w.txt --config sub/run.toml --json")[1])["fitness"] == -4


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run weigh", "Usage: evoframe run weigh FILE"),
        ("run weigh absent.txt", "Cannot read absent.txt: No such file"),
        ("run weigh --items absent.txt", "absent.txt, the option items: No such file"),
        ("check weigh --items absent.txt", "absent.txt, the option items: No such file"),
        ("run weigh .", "Is a directory"),
        ("run weigh w.txt more.txt", "Unexpected argument 'more.txt': this takes one file"),
        ("run onemax w.txt", "Unexpected argument 'w.txt': this takes no file"),
    ],
)
def test_a_usage_error_gets_a_clear_message(weigh, cli, command, message):
    status, _, err = cli(command)
    assert (status, message in err, Path("runs").exists()) == (2, True, False)


def test_help_shows_the_file(weigh, cli):
    out = cli("run weigh --help")[1]
    assert "evoframe run weigh FILE [OPTIONS]" in out
    assert "FILE: The weights" in out


def test_the_routing_example_serves_every_stop_within_capacity(install, cli):
    install("routing", (EXAMPLES / "routing/evoframe_routing.py").read_text())
    shutil.copy(EXAMPLES / "routing/stops.csv", ".")
    summary = json.loads(cli("run routing stops.csv --seed 1 --max-evaluations 500 --json")[1])
    vans = summary["answer"]
    assert len({stop for van in vans for stop in van["stops"]}) == 12
    assert max(van["load"] for van in vans) <= 20
    assert sum(van["distance"] for van in vans) == pytest.approx(summary["fitness"], abs=0.3)
