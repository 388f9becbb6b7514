import tomllib

import pytest

pytestmark = pytest.mark.usefixtures("no_report")


def test_a_new_plugin_passes_the_checks_and_runs(cli, install, tmp_path):
    assert cli("new my-problem")[0] == 0
    project = tomllib.loads((tmp_path / "my-problem/pyproject.toml").read_text())["project"]
    module = project["entry-points"]["evoframe"]["my-problem"]
    install("mine", (tmp_path / f"my-problem/{module}.py").read_text())
    assert cli("check my-problem")[1].endswith("passes 10 of 10 checks.\n")
    assert "fitness  0" in cli("run my-problem --seed 1")[1]


@pytest.mark.parametrize("name", ["1st", "'a b'", "onemax", "neural", "a.b", "x-"])
def test_a_name_that_would_not_work_is_refused(cli, tmp_path, name):
    assert cli(f"new {name}")[0] == 2
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("precious")
    assert "not empty" in cli("new mine")[2]
    assert (tmp_path / "mine/README.md").read_text() == "precious"
