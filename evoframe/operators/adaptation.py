"""How the search tunes its own rates."""

import math

from evoframe.arrays import Floats, Rng
from evoframe.core.population import Population
from evoframe.lazy import kernels

DRIFT = 1.5
ETA_BOUNDS = 0.02, 0.8
ETA_STEP = 1.5
BROOD_STEP = 2
TRIFLE = 1e-4


def inherit_rates(rates: Floats, low: Floats, high: Floats, *, rng: Rng) -> Floats:
    """Each rate times a small random factor. Rates that make good children spread with them."""
    return kernels.drift(rates, low, high, DRIFT, kernels.seed_from(rng))


def adapt_brood(brood: int, advanced: bool, least: int, most: int) -> int:
    """Breed fewer while the population advances, and more while it stands still.

    A brood that changes nothing might as well have been larger, and large ones cost less a head.
    """
    return max(brood // BROOD_STEP, least) if advanced else min(brood * BROOD_STEP, most)


def has_advanced(before: Population, after: Population, first_cost: float) -> bool:
    """Whether the best or the median gained more than a trifle of its value, or of the way come."""
    count = min(len(before), len(after))
    for row in 0, count // 2:
        violation, cost = before.key(row)
        trifle = TRIFLE * min(abs(cost), abs(first_cost - cost)) if math.isfinite(cost) else 0
        if after.key(row) < (violation, cost - trifle):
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
