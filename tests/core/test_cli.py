import json

import pytest

from support import python

pytestmark = pytest.mark.usefixtures("no_report")


def test_a_run_prints_a_summary_and_writes_a_folder(cli, tmp_path):
    status, out, _ = cli("run onemax --size 20 --seed 1")
    assert status == 0
    assert "fitness  20" in out
    (folder,) = (tmp_path / "runs").iterdir()
    record = json.loads((folder / "run.json").read_text())
    assert (record["format"], record["search"]["seed"], record["result"]["fitness"]) == (5, 1, 20)
    assert (folder / "history.csv").read_text().startswith("gen,nevals,evaluations,best")


def test_json_is_all_that_is_printed(cli):
    summary = json.loads(cli("run onemax --json --max-evaluations 70 --algorithm sga --out a")[1])
    promised = "problem algorithm seed fitness evaluations generations stop_reason seconds"
    assert summary.keys() >= {*promised.split(), "out", "metrics"}
    assert (summary["algorithm"], summary["evaluations"], summary["out"]) == ("sga", 70, "a")


def test_flags_override_the_config_file(cli, tmp_path):
    text = 'size = 30\nseed = 1\nmax-evaluations = 90\n[algorithm]\nname = "ega"\npm = 0.25\n'
    (tmp_path / "run.toml").write_text(text, "utf-8-sig")
    assert cli("run onemax --config run.toml --seed 2 --out a")[0] == 0
    search = json.loads((tmp_path / "a/run.json").read_text())["search"]
    assert (search["options"], search["seed"]) == ({"size": 30}, 2)
    assert search["algorithm"]["pm"] == 0.25


def test_help_shows_the_problems_and_the_algorithms_options(cli):
    out = cli("run onemax --algorithm ep --help")[1]
    assert all(flag in out for flag in ("--size", "--mu", "--max-evaluations"))


def test_list_names_the_package_of_each(cli):
    rows = [line.split()[:3] for line in cli("list")[1].splitlines()]
    assert ["problem", "onemax", "evoframe"] in rows
    assert ["algorithm", "ega", "evoframe"] in rows


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run", "Usage: evoframe run PROBLEM"),
        ("run onemx", "Did you mean 'onemax'"),
        ("run onemax --sise 3", "--size"),
        ("run onemax --size 0", "Bad size"),
        ("run onemax --size 10000000000", "too large for memory"),
        ("run onemax --pm 2", "Bad pm"),
        ("run onemax --config absent.toml", "Cannot read absent.toml"),
        ("predict nowhere table.csv", "not a run folder"),
        ("resume nowhere", "not a run folder"),
    ],
)
def test_a_usage_error_prints_a_short_message_and_writes_nothing(cli, tmp_path, command, message):
    status, out, err = cli(command)
    assert (status, out) == (2, "")
    assert message in err
    assert len(err.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_a_new_run_never_overwrites_an_old_one(cli, tmp_path):
    cli("run onemax --max-evaluations 60 --out a")
    before = (tmp_path / "a/run.json").read_text()
    status, _, err = cli("run onemax --out a")
    assert status == 2
    assert "already holds a run" in err
    assert (tmp_path / "a/run.json").read_text() == before


@pytest.mark.parametrize(
    ("code", "also"),
    [
        ("from evoframe.cli import main; main(['--help']); main(['list'])", "numba"),
        ("import evoframe as ef; ef.maximize(sum, ef.Bits(20), max_evaluations=200)", "torch"),
        ("import evoframe as ef; ef.minimize(sum, ef.Reals(0, 1, 3), max_evaluations=200)", "dask"),
    ],
)
def test_light_jobs_load_no_heavy_library(code, also):
    heavy = {"pandas", "sklearn", "matplotlib", also}
    done = python("-c", f"{code}; import sys; print({heavy!r} & set(sys.modules))")
    assert done.stdout.splitlines()[-1] == "set()", done.stderr


def test_a_flag_of_another_algorithm_names_it(cli):
    assert "--algorithm cma" in cli("run onemax --sigma 0.1")[2]


def test_resume_says_that_the_seed_is_fixed_and_takes_a_count_with_an_exponent(cli):
    cli("run onemax --max-evaluations 1 --out run")
    assert "seed cannot change" in cli("resume run --seed 4")[2]
    assert "1,000 evaluations" in cli("resume run --max-evaluations 1e3")[1]
