"""`help` is enough to use a public name: it gives the parameters, and an example that works."""

import doctest
import inspect
import re

import pytest

import evoframe as ef

PUBLIC = {name: getattr(module, name) for module in (ef, ef.deap) for name in module.__all__}
NEED_NO_EXAMPLE = {"EvaluationError", "EvoframeError", "Interrupted", "PluginError"}
DEFINED = {name for name, it in PUBLIC.items() if inspect.isclass(it) or inspect.isfunction(it)}
CONFIGS = {name for name in DEFINED if hasattr(PUBLIC[name], "model_fields")}


@pytest.mark.parametrize("name", sorted(DEFINED - NEED_NO_EXAMPLE))
def test_the_example_holds(name, tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    names = {"ef": ef, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("name", sorted(CONFIGS))
def test_every_option_is_explained(name):
    documented = ef.minimize if name == "RunOptions" else PUBLIC[name]
    parameters = documented.__doc__.partition("Parameters")[2].partition("Examples")[0]
    assert set(PUBLIC[name].model_fields) <= set(re.findall(r"\w+", parameters))
