"""`help` is enough to use a public name: it gives the parameters, and an example that works."""

import doctest
import inspect
import re

import pytest

import evoframe as ef
import evoframe_cluster
import evoframe_kernel
import evoframe_kohonen
import evoframe_neural
from evoframe import operators, report, tables

PLUGINS = evoframe_cluster, evoframe_kernel, evoframe_kohonen, evoframe_neural
ESTIMATORS = {
    name: getattr(plugin, name)
    for plugin in PLUGINS
    for name in plugin.__all__
    if hasattr(getattr(plugin, name), "get_params")
}
SLOTS = "Select", "Mate", "Mutate", "Survive", "Climb", "Adapt", "LocalSearch"
MODULES = ef, ef.deap, report, tables
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
PUBLIC |= ESTIMATORS | {name: getattr(operators, name) for name in SLOTS}
NEED_NO_EXAMPLE = {"EvaluationError", "EvoframeError", "Interrupted", "PluginError", "ReadOptions"}
DEFINED = {name for name, it in PUBLIC.items() if inspect.isclass(it) or inspect.isfunction(it)}
CONFIGS = {name for name in DEFINED if hasattr(PUBLIC[name], "model_fields")}


@pytest.mark.parametrize("name", sorted(DEFINED - NEED_NO_EXAMPLE))
def test_the_example_holds(name, tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    names = {"ef": ef, "__name__": "__main__", name: PUBLIC[name]}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


def words_on_parameters(documented):
    return set(re.findall(r"\w+", documented.__doc__.partition("Parameters")[2].split(">>>")[0]))


@pytest.mark.parametrize("name", sorted(CONFIGS - NEED_NO_EXAMPLE))
def test_every_option_is_explained(name):
    documented = ef.minimize if name == "RunOptions" else PUBLIC[name]
    assert set(PUBLIC[name].model_fields) <= words_on_parameters(documented)


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
def test_every_parameter_of_an_estimator_is_explained(estimator):
    assert set(estimator().get_params()) <= words_on_parameters(estimator)
