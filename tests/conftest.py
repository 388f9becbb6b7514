import compileall
import gc
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from support import ROOT

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("EVOFRAME_DATA", ROOT / "../shared/data")).resolve()


def pytest_configure():
    # Parallel test processes inherit this, so that their BLAS threads do not fight for cores.
    for name in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":
        os.environ.setdefault(name, "1")
    # Hundreds of tests start a Python, which may not be allowed to cache bytecode itself.
    for package in "evoframe", "plugins":
        compileall.compile_dir(ROOT / package, quiet=2)
    gc.set_threshold(100_000)  # Libraries and compiled kernels are millions of lasting objects.


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Give each process its own part of the tests, so that they compile different kernels."""
    from xdist.scheduler import WorkStealingScheduling

    return WorkStealingScheduling(config, log)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not DATA.is_dir():
        pytest.skip("needs the public data sets: point EVOFRAME_DATA at their folder")
    return DATA


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and gives its status, output and error output."""
    from evoframe.cli import main

    monkeypatch.chdir(tmp_path)

    def call(command, *more):
        status = main([*shlex.split(command), *map(str, more)])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Installs source code as a plugin, with an entry point as pip would write it."""
    from evoframe.plugin.registry import installed

    modules = []

    def write(name, source):
        site, module = tmp_path_factory.mktemp("site"), f"{name}_plugin"
        (site / f"{module}.py").write_text(source)
        info = site / f"{name}_package-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}-package\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[evoframe]\n{name} = {module}\n")
        monkeypatch.syspath_prepend(site)
        modules.append(module)
        installed.cache_clear()

    yield write
    for module in modules:
        sys.modules.pop(module, None)
    installed.cache_clear()


@pytest.fixture(autouse=True)
def _no_surrogate(request, monkeypatch):
    """Most tests have small budgets only to be quick, which `auto` takes for a costly function."""
    if not request.node.get_closest_marker("costly"):
        monkeypatch.setattr("evoframe.engine.choice.MAX_MODELLED", 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def no_rendering(monkeypatch):
    """Figures are drawn, but saved as blank images."""
    blank = '<svg xmlns="http://www.w3.org/2000/svg"></svg>'
    monkeypatch.setattr("evoframe.report.cards._svg", lambda figure: blank)


@pytest.fixture
def no_report(monkeypatch):
    """Drawing one would take most of a small run's time."""
    monkeypatch.setattr("evoframe.api.finishing.write_report", lambda *_: None)


@pytest.fixture
def no_figures(no_report, monkeypatch):
    """Nor the problem's own figures, which are saved for later reports."""
    monkeypatch.setattr("evoframe.api.finishing._cards", lambda *_: ([], []))
