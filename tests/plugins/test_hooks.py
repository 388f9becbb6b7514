"""A hook is called as it was written, or refused before the run begins."""

from types import SimpleNamespace

import pytest

import evoframe as ef


def observer(source, **options):
    names = {"seen": []}
    exec(source, names)
    return SimpleNamespace(evoframe_end=ef.hookimpl(**options)(names["end"]), seen=names["seen"])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def end(*, result): ...", "would not be given 'result'"),
        ("def end(*, result=None): ...", "would not be given 'result'"),
        ("def end(result=None): ...", "would not be given 'result'"),
        ("def end(**given): ...", "would not be given 'given'"),
        ("def end(*given): ...", "would not be given 'given'"),
        ("def end(result, *, log): ...", "cannot be called.*'log'"),
        ("async def end(result): ...", "is async"),
        ("async def end(result): yield", "is async"),
        ("def end(result): yield", "would never run"),
    ],
)
def test_a_hook_that_would_be_called_wrongly_is_refused(source, reason):
    with pytest.raises(ef.PluginError, match=reason):
        ef.minimize(lambda x: pytest.fail("it ran"), ef.Bits(8), observers=[observer(source)])


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("def end(result, /): seen.append(result)", {}),
        ("def end(result, log=seen, *, loud=False, **later): log.append(result)", {}),
        ("def end(result): seen.append(result); return (yield)", {"wrapper": True}),
    ],
)
def test_other_spellings_work(source, options):
    watcher = observer(source, **options)
    result = ef.minimize(sum, ef.Bits(8), max_generations=1, observers=[watcher])
    assert [seen.fitness for seen in watcher.seen] == [result.fitness]


def test_a_class_in_place_of_its_instance_is_refused():
    class Watcher:
        @ef.hookimpl
        def evoframe_end(self, result): ...

    with pytest.raises(ef.PluginError, match="instance"):
        ef.minimize(sum, ef.Bits(8), observers=[Watcher])


def test_a_plugin_may_yield_its_problems(install):
    install(
        "yielding",
        "import evoframe as ef\n"
        "class Toy(ef.Problem): name = 'toy'\n"
        "@ef.hookimpl\n"
        "def evoframe_problems(): yield Toy\n",
    )
    assert ef.find_problem("toy").name == "toy"
