import json
import tomllib
from itertools import product

import numpy as np
import pytest

import evoframe as ef
from evoframe.testing import CHECKS
from support import EXAMPLES, same_run

pytestmark = pytest.mark.usefixtures("no_report")

PROBLEM = """
import evoframe as ef

class Toy(ef.Problem):
    name = "toy"
    def encoding(self): return ef.Bits(20)
    def evaluate(self, bits): return bits.sum(axis=1)

@ef.hookimpl
def evoframe_problems(): return [Toy]
"""


def example(name):
    return (EXAMPLES / f"{name}.py").read_text()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import absent_library", "No module named 'absent_library'"),
        ("raise SystemExit('no licence')", "no licence"),
        (PROBLEM.replace("def evoframe_problems", "def evoframe_problem"), "Did you mean"),
        (PROBLEM.replace("@ef.hookimpl", ""), "Mark evoframe_problems"),
        (PROBLEM.replace("[Toy]", "[Toy()]"), "must return subclasses"),
        (PROBLEM.replace("evoframe_problems()", "evoframe_problems(config)"), "config"),
    ],
    ids=["import", "exit", "misspelt", "unmarked", "instance", "argument"],
)
def test_a_broken_plugin_is_reported_and_harms_nothing_else(install, cli, source, reason):
    install("faulty", source)
    for command, stream in ("list", 1), ("run toy", 2):
        said = cli(command)[stream]
        assert "faulty-package" in said
        assert reason in said
    assert cli("run onemax --max-evaluations 60")[0] == 0


def test_two_problems_of_one_name_name_both_packages(install, cli):
    install("first", PROBLEM)
    install("second", PROBLEM)
    with pytest.raises(ef.PluginError, match="first-package and second-package"):
        ef.run("toy")
    assert "first-package and second-package" in cli("list")[1]
    assert ef.run("onemax", max_evaluations=60).evaluations == 60


def test_a_problem_runs_without_being_packaged():
    class Nearest(ef.Problem):
        def encoding(self):
            return ef.Integers(0, 99)

        def evaluate_one(self, x):
            return abs(x - 42)

    assert ef.run(Nearest(), seed=1).best == 42


def test_the_knapsack_example_finds_the_optimum(install, cli):
    install("knapsack", example("knapsack/evoframe_knapsack"))
    items = EXAMPLES / "knapsack/items.toml"
    values, weights, capacity = tomllib.loads(items.read_text()).values()
    packings = np.array(list(product((0, 1), repeat=len(values))))
    most = (packings @ values)[packings @ weights <= capacity].max()
    assert json.loads(cli("run knapsack --json --seed 1 --config", items)[1])["fitness"] == most
    assert "--capacity" in cli("run knapsack --help")[1]
    assert "as many weights" in cli("run knapsack --values 1 2 --weights 1 --capacity 1")[2]


def test_a_plugin_supplies_an_encoding(install):
    install("directions", example("extending/own_encoding"))
    np.testing.assert_allclose(ef.run("antenna", seed=1).best, [2, 1, 1] / np.sqrt(6), atol=0.01)
    for check in CHECKS:
        check("antenna")


def test_a_plugin_supplies_an_algorithm(install, cli):
    install("annealing", example("extending/own_algorithm"))
    out = cli("run onemax --size 30 --algorithm annealing --cooling 0.9 --seed 1 --json")[1]
    assert (json.loads(out)["algorithm"], json.loads(out)["fitness"]) == ("annealing", 30)
    for check in CHECKS:
        check("onemax", algorithm="annealing")


def test_a_plugins_operators_serve_its_problem_and_no_other(install):
    before = ef.run("onemax", seed=1, max_evaluations=500)
    install("chain", example("extending/own_operators"))
    assert same_run(before, ef.run("onemax", seed=1, max_evaluations=500))
    options = {"seed": 1, "algorithm": "ep", "max_evaluations": 10_000}
    usual = ef.run("chain", toolbox={"mutate": ef.operators.mutate_genes}, **options)
    assert ef.run("chain", **options).fitness < usual.fitness / 2


def test_a_plugin_observes_every_run(install, capsys):
    install("watcher", example("extending/own_observer"))
    ef.run("onemax", size=20, seed=7)
    lines = capsys.readouterr().err.splitlines()
    assert (lines[0], lines[-1]) == ("onemax starts with seed 7", "onemax ends at 20")
    assert lines[1].startswith("generation 0: ")


@pytest.mark.filterwarnings("ignore:evoframe_generation of meddler-package")
@pytest.mark.parametrize("body", ["return True", "1 / 0"])
def test_an_installed_observer_cannot_end_anothers_run(install, body):
    install("meddler", f"import evoframe\n@evoframe.hookimpl\ndef evoframe_generation(): {body}")
    assert ef.run("onemax", max_generations=3).generations == 3
