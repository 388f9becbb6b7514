"""A binary column gives the same distances however its values are written."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from evoframe.tables import Inputs, read_table

FLAG = [0, 1, 1, None, 0, 0, 0, 0]


def matrix(spelling, scale, missing="fill"):
    flag = [None if value is None else spelling[value] for value in FLAG]
    table = read_table(pd.DataFrame({"x": [3, 1, 4, 1, 5, 9, 2, 6], "flag": flag}))
    return Inputs.fit(table.columns, np.arange(8), scale, missing=missing).transform(table)


@pytest.mark.parametrize("spelling", [(0, 1), (2, 1), (True, False), ("m", "f")])
@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
@pytest.mark.parametrize("missing", ["fill", "half"])
def test_distances_do_not_depend_on_the_spelling(spelling, scale, missing):
    words = matrix(("no", "yes"), scale, missing)
    assert_allclose(pdist(matrix(spelling, scale, missing)), pdist(words), atol=1e-12)


def test_a_flag_varies_less_than_a_measurement():
    measurement, flag = matrix((0, 1), "standard").var(axis=0)
    assert flag <= measurement / 2
