"""The docs agree with the code."""

import inspect
import re
import runpy
import tomllib

import pytest

import evoframe as ef
from evoframe import encodings
from evoframe.engine.toolbox import SLOTS
from evoframe.plugin import hookspecs
from evoframe.testing import CHECKS
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SELF_CONTAINED = (
    "searching evaluations encodings plugins deap long-runs reports predicting table-problems "
    "som lvq cluster kernel epnet forecast switching"
)


def page(name):
    return (ROOT / f"docs/{name}.md").read_text("utf-8")


def public(holder):
    return [name for name in vars(holder) if not name.startswith(("_", "model_"))]


def test_the_options_page_is_current():
    written = runpy.run_path(ROOT / "docs/write_options.py")["text"]()
    assert page("options") == written, "run docs/write_options.py"


def test_every_hook_is_documented_with_its_arguments():
    for name in filter(lambda name: name.startswith("evoframe_"), vars(hookspecs)):
        arguments = ", ".join(inspect.signature(getattr(hookspecs, name)).parameters)
        assert f"`{name}({arguments})`" in page("plugins")


def test_every_optional_method_slot_and_check_is_documented():
    names = [name for name in public(ef.Problem) if inspect.isroutine(getattr(ef.Problem, name))]
    names = [name for name in names if not name.startswith(("encoding", "evaluate"))]
    names += [*SLOTS, *(check.__name__.removeprefix("check_") for check in CHECKS)]
    assert "improve" in names
    assert [name for name in names if f"| `{name}" not in page("plugins")] == []


def test_plugins_may_import_just_the_documented_modules():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    allowed = [rule for each in contracts["contracts"] for rule in each.get("allowed_imports", ())]
    paragraph = page("plugins").split("Public names")[1].split("\n\n")[0]
    listed = re.findall(r"`(?:evoframe)?([.\w]*)`", paragraph)
    assert sorted(allowed) == sorted(f"** -> evoframe{name}" for name in listed)


def test_every_encoding_is_documented_with_its_arguments():
    for name in set(encodings.__all__) - {"Encoding"}:
        fields = ", ".join(getattr(ef, name).model_fields)
        fields = re.sub("parts|branches", "**named", fields)
        assert f"`{name}({fields})`" in page("encodings")
    methods = set(public(ef.Encoding)) - {"check", "dtype"}
    assert [name for name in methods if f"`{name}" not in page("encodings")] == []


@pytest.mark.parametrize("name", SELF_CONTAINED.split())
def test_the_code_on_a_page_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)
    assert blocks
    exec("\n".join(blocks), {"__name__": "__main__"})


def test_the_readmes_code_runs(capsys):
    design, plugin = re.findall(r"^```python\n(.*?)^```", PAGES[0].read_text("utf-8"), re.S | re.M)
    exec(design, {})
    assert 6060 <= int(capsys.readouterr().out.split()[-1]) < 6060 * 1.01
    exec(plugin, names := {"__name__": "__main__"})
    (shop,) = names["evoframe_problems"]()
    assert ef.run(shop, hours=[8, 7, 6, 5, 4], seed=1).fitness == 11


def test_the_picture_of_the_peers_has_the_benchmarks_scores():
    written = {float(number) for number in re.findall(r"\b0\.\d+", page("benchmarks"))}
    for _, ours, _, theirs in runpy.run_path(ROOT / "docs/draw_peers.py")["SCORES"]:
        assert {ours, theirs} <= written


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
