"""Misspelt members are errors, and helpers with similar names are not."""

from dataclasses import dataclass

import numpy as np
import pytest

import evoframe as ef
from evoframe.learn import SupervisedConfig, SupervisedProblem
from evoframe.plugin.contract import check_contract
from evoframe.testing import CHECKS, CheckFailed

SOURCE = """
import functools
import evoframe as ef

class Base(ef.Problem):
    def encoding(self): return ef.Bits(9)
    def evaluate(self, bits): return bits.sum(axis=1)

class Mine(Base):
    {}

evoframe_problems = ef.hookimpl(lambda: [Mine])
"""


def source_of(body):
    return SOURCE.format(body.replace("\n", "\n    "))


def problem_with(body):
    names = {"__name__": "in_a_notebook"}
    exec(source_of(body), names)
    return names["Mine"]


MODEL = "def model(self, result): return {}\n"
MISTAKES = {
    "def metric(self, result): ...": "Mine.metric .* `metrics`",
    "def metric(self, r): return r.metrics['metric']": "`metrics`",
    "def metric(self, r): ...\ndef notes(self, r): return [self.config.metric]": "`metrics`",
    "def metircs(self, r): ...": "`metrics`",
    "def get_metrics(self, result): ...": "`metrics`",
    "def improves(self, rows, seeds): ...": "`improve`",
    "def note(self, r): ...": "`notes`",
    "def panel(self, r): ...": "`panels`",
    "def plans(self, s): ...": "`plan`",
    "def modle(self, result): ...": "`model`",
    "def prepare_data(self, rng): ...": "`prepare`",
    "def evaluate_once(self, x): ...": "`evaluate_one`",
    "def default(self): ...": "`defaults`",
    "def operator(self, a): ...": "`operators`",
    "def presents(self, x): ...": "`present`",
    "def Present(self, x): ...": "`present`",
    MODEL + "@classmethod\ndef load_models(cls, saved): ...": "Did you mean `load_model`",
    "directon = 'maximize'": "`direction`",
    "directions = 'minimize', 'maximize'": "`direction`",
    "def __init__(self): super().__init__(); self.directon = 'maximize'": "`direction`",
    "noisey = True": "`noisy`",
    "filenames = ('a.txt',)": "`file_names`",
    MODEL: "Mine.model has no effect without `load_model`",
    MODEL + "def metrics(self, result): return result.model": "without `load_model`",
    "@classmethod\ndef load_model(cls, saved): ...": "without `model`",
    "def file_text(self, name, result): ...": "without `file_names`",
    "file_names = ('a.txt',)": "without `file_text`",
    "file_names = 'a.txt'\ndef file_text(self, name, result): ...": "must be a tuple",
    "def metrics(self): ...": r"def metrics\(self, result\)",
    "def prepare(self): ...": r"def prepare\(self, rng\)",
    "def present(self): ...": r"def present\(self, candidate\)",
    "def improve(self, rows): ...": r"def improve\(self, candidates, seeds\)",
    "async def notes(self, result): ...": "cannot be called",
    MODEL + "def load_model(self, saved): ...": "@classmethod def load_model",
    MODEL + "def load_model(self): ...": "@classmethod def load_model",
}
USING = "\ndef evaluate(self, bits): return [{} for x in bits]"
HARMLESS = [
    "def metric(self, a, b): ...",
    "def metric(self, x): return x.sum()" + USING.format("self.metric(x)"),
    "@staticmethod\ndef metric(x): return x.sum()" + USING.format("Mine.metric(x)"),
    "def metric(self, x): return x.sum()" + USING.format("getattr(self, 'metric')(x)"),
    "def note(self, x): ...\n@functools.cached_property\ndef first(self): return self.note(0)",
    "def metric(self, result): ...\ndef metrics(self, result): return {}",
    "def _metric(self, result): ...",
    "metric = 'euclidean'",
    "noise = 0.1",
    "direction_names = 'north', 'south'",
    "def nodes(self, x): ...\ndef plant(self, x): ...\ndef mode(self, x): ...",
    "def print_metrics(self, result): ...\ndef plot(self, result): ...",
    "def prepare(self, rng): self.model = lambda x: x.sum()" + USING.format("self.model(x)"),
    "def model(self, x): return x.sum()" + USING.format("self.model(x)"),
    "def load_model(self): return sum\ndef prepare(self, rng): self.model = self.load_model()",
    "def present(self, x, i): return x[i]" + USING.format("self.present(x, 0)"),
    "file_names = ['a.csv']" + USING.format("len(self.file_names)"),
    "def metrics(self, result, digits=3): return {}",
    "@property\ndef notes(self): return ['mine']",
]


@pytest.mark.parametrize("body", MISTAKES)
def test_a_misspelling_stops_a_run_and_fails_the_check(body):
    with pytest.raises(ef.PluginError, match=MISTAKES[body]):
        ef.run(problem_with(body))
    with pytest.raises(CheckFailed, match=MISTAKES[body]):
        CHECKS[0](problem_with(body))


@pytest.mark.parametrize("body", HARMLESS)
def test_a_helper_or_data_is_left_alone(body):
    result = ef.run(problem_with(body), seed=1, max_generations=1)
    assert (result.faults, result.model, result.answer) == ([], None, None)


def test_a_helper_that_the_plugins_other_code_calls_is_left_alone(install):
    operator = "def score(problem, x): return problem.metric(x)\n"
    install("helped", source_of("def metric(self, x): ...") + operator)
    assert ef.run("mine", max_generations=0).evaluations > 0


def test_the_commands_name_every_misspelling(install, cli, tmp_path):
    install("sloppy", source_of("noisey = True\ndef prepare_data(self, rng): ..."))
    status, out, _ = cli("check mine")
    assert status == 1
    assert "FAIL  contract       Mine.noisey" in out
    assert "Mine.prepare_data" in out
    assert cli("run mine")[0] == 2
    assert list(tmp_path.iterdir()) == []


def test_an_inherited_method_does_not_excuse_a_misspelling():
    class Learner(SupervisedProblem[SupervisedConfig]):
        def predictor(self, result): ...
        def measure(self, result): ...

    class Sloppy(Learner):
        def panel(self, result): ...
        def setup(self, rng): ...

    check_contract(Learner())
    with pytest.raises(ef.PluginError, match=r"(?s)`panels`.*`set_up`"):
        check_contract(Sloppy())


def test_a_predictors_details_are_checked():
    @dataclass
    class Guess:
        def detail(self, X): ...

    class Learner(SupervisedProblem[SupervisedConfig]):
        predictor_type = Guess

    with pytest.raises(ef.PluginError, match=r"Guess\.detail .* `details`"):
        ef.run(Learner, data="sklearn:iris")


def test_algorithms_and_encodings_are_checked():
    class Hasty(ef.SGA):
        def finishes(self, state, search): ...

    class Near(ef.Bits):
        @property
        def neighbors(self): ...

    with pytest.raises(ef.PluginError, match="`finished`"):
        ef.minimize(np.sum, ef.Bits(9), algorithm=Hasty())
    with pytest.raises(ef.PluginError, match="`neighbours`"):
        ef.minimize(np.sum, Near(9))
