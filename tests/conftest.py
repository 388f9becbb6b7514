import os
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
def rng():
    return np.random.default_rng(0)
