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
from evoframe import compiled, lazy, learn, operators, report, tables, testing
from evoframe.learn import estimators
from evoframe_neural import epnet, forecast

PLUGINS = evoframe_cluster, evoframe_kernel, evoframe_kohonen, evoframe_neural
ESTIMATORS = {
    name: getattr(plugin, name)
    for plugin in PLUGINS
    for name in plugin.__all__
    if hasattr(getattr(plugin, name), "get_params")
}
MODULES = ef, ef.deap, compiled, estimators, lazy, learn, operators, report, tables, testing
MODULES += epnet, forecast, *PLUGINS
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
NEED_NO_EXAMPLE = {"EvaluationError", "EvoframeError", "Interrupted", "PluginError", "Toolbox"}
DEFINED = {name for name, it in PUBLIC.items() if inspect.isclass(it) or inspect.isfunction(it)}
CONFIGS = {name for name in DEFINED if hasattr(PUBLIC[name], "model_fields")}


@pytest.mark.parametrize("name", sorted(DEFINED - NEED_NO_EXAMPLE))
def test_the_example_holds(name, tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    names = {"ef": ef, "__name__": "__main__", name: PUBLIC[name]}
    own, *of_methods = doctest.DocTestFinder(exclude_empty=False).find(PUBLIC[name], globs=names)
    assert own.examples
    for example in own, *of_methods:
        assert not doctest.DocTestRunner().run(example).failed


def words_on_parameters(documented):
    return set(re.findall(r"\w+", documented.__doc__.partition("Parameters")[2].split(">>>")[0]))


@pytest.mark.parametrize("name", sorted(CONFIGS - NEED_NO_EXAMPLE))
def test_every_option_is_explained(name):
    documented = ef.minimize if name == "RunOptions" else PUBLIC[name]
    is_made_by_a_problem = name in ("MapCoordinates", "NetworkWeights", "Prototypes")
    inherited = PUBLIC[name].__base__.model_fields if is_made_by_a_problem else {}
    assert PUBLIC[name].model_fields.keys() - inherited.keys() <= words_on_parameters(documented)


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
def test_every_parameter_of_an_estimator_is_explained(estimator):
    assert set(estimator().get_params()) <= words_on_parameters(estimator)
