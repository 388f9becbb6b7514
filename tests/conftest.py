import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EVOFRAME_DATA", ROOT / "../shared/data")).resolve()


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
def rng():
    return np.random.default_rng(0)
