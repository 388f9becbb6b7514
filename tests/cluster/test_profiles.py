"""What sets each group apart."""

import numpy as np
import pandas as pd

from evoframe.learn import Samples, Terms
from evoframe.tables import Inputs, read_table
from evoframe_cluster.profiles import Profiles


def test_a_binary_column_is_listed_once_with_the_groups_own_value():
    table = read_table(pd.DataFrame({"f": ["no", "yes"] * 4, "size": [1.5, 2, 2, 3.5] * 2}))
    inputs = Inputs.fit(table.columns, np.arange(8), "standard")
    samples = Samples(inputs.transform(table))
    profiles = Profiles.of(samples, np.arange(8) % 2, Terms.of(inputs, samples))
    assert profiles.traits(0) == ["↑ f=no 100% (all: 50%)", "↓ size 1.750 (all: 2.250)"]
    assert profiles.traits(1)[0] == "↑ f=yes 100% (all: 50%)"
