"""Self-adaptation: of the rates, the number of offspring, and how often to climb."""

import math
from typing import Any

import numpy as np

from evoframe.arrays import Floats, Rng
from evoframe.core.population import Population
from evoframe.lazy import kernels

DRIFT = 1.5
ETA_BOUNDS = 0.02, 0.8
ETA_STEP = 1.5
BROOD_STEP = 2
NEGLIGIBLE = 1e-4


class InheritedRates(np.ndarray[Any, np.dtype[np.float64]]):
    """The rates that ega gives `mate` and `mutate`, which also carry each row's inherited kind.

    So the kinds reach a stock operator even through a user's function that wraps it.
    """

    kinds: Floats | None = None
    """From 0 to 1, where each kind owns an equal interval. A slice of the rates has none."""

    @classmethod
    def of(cls, rates: Floats, kinds: Floats) -> "InheritedRates":
        inherited = rates.view(cls)
        inherited.kinds = kinds
        return inherited

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from the rates is a plain array or number."""
        return array[()] if return_scalar else array.view(np.ndarray)


def kinds_of(rates: Floats) -> Floats | None:
    return rates.kinds if isinstance(rates, InheritedRates) else None


def inherit_rates(rates: Floats, low: Floats, high: Floats, *, rng: Rng) -> Floats:
    """The stock `adapt`: multiply or divide each rate by up to 1.5, within its bounds.

    Rates that make good children then spread with them.

    Examples
    --------
    >>> import numpy as np
    >>> low, high, rng = np.array([0.2]), np.array([0.2]), np.random.default_rng(1)
    >>> ef.operators.inherit_rates(np.array([[0.9]]), low, high, rng=rng)
    array([[0.2]])
    """
    inherited = np.array(rates, np.float64, order="C")
    inherit_in_place(inherited, np.array([low, high], np.float64), rng)
    return inherited


def inherit_in_place(rates: Floats, bounds: Floats, rng: Rng) -> None:
    """`bounds` has two rows, and a column for each of the leading columns that hold rates."""
    kernels.drift(rates, bounds.copy(), DRIFT, kernels.seed_from(rng))


def adapt_brood(brood: int, advanced: bool, least: int, most: int) -> int:
    """Fewer offspring while the population advances, and more while it stands still.

    A generation that changes nothing might as well have been larger, and large ones cost less time
    per child.
    """
    return max(brood // BROOD_STEP, least) if advanced else min(brood * BROOD_STEP, most)


def has_advanced(before: Population, after: Population, first_cost: float) -> bool:
    """Whether the best or the median gained over 0.01% of its value, or of the gain so far."""
    count = min(len(before), len(after))
    for row in 0, count // 2:
        violation, cost = before.key(row)
        negligible = (
            NEGLIGIBLE * min(abs(cost), abs(first_cost - cost)) if math.isfinite(cost) else 0
        )
        if after.key(row) < (violation, cost - negligible):
            return True
    return False


def adapt_eta(eta: float, climbing_gain: float, breeding_gain: float) -> float:
    """Climb more often if climbing gained more per evaluation than breeding, else less often."""
    eta = eta * ETA_STEP if climbing_gain > breeding_gain else eta / ETA_STEP
    return min(max(eta, ETA_BOUNDS[0]), ETA_BOUNDS[1])


def gain(before: Population, after: Population) -> float:
    """How much better the first row has become: in violation while it had any, else in cost."""
    (old_violation, old_cost), (violation, cost) = before.key(), after.key()
    change = old_cost - cost if old_violation == violation else old_violation - violation
    return max(change, 0.0) if math.isfinite(change) else float(change > 0)
