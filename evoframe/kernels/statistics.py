"""A generation's statistics for the history."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.compiled import kernel


@kernel(allocates=False)
def summarise(cost: Floats, violation: Floats) -> tuple[float, float, float, float]:
    """The least, mean, greatest and standard deviation of the finite, feasible costs."""
    count, least, greatest, total, squares = 0, np.inf, -np.inf, 0.0, 0.0
    for i in range(len(cost)):
        if violation[i] == 0 and np.isfinite(cost[i]):
            count, total = count + 1, total + cost[i]
            least, greatest = min(least, cost[i]), max(greatest, cost[i])
    if count == 0:
        return np.nan, np.nan, np.nan, np.nan
    for i in range(len(cost)):
        if violation[i] == 0 and np.isfinite(cost[i]):
            squares += (cost[i] - total / count) ** 2
    return least, total / count, greatest, np.sqrt(squares / count)
