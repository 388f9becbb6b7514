"""How the search tunes its own rates."""

import math

import numpy as np

from evoframe.arrays import Floats, Rng
from evoframe.population import Population

DRIFT = 0.25
ETA_BOUNDS = 0.02, 0.8
ETA_STEP = 1.5


def inherit_rates(rates: Floats, low: Floats, high: Floats, *, rng: Rng) -> Floats:
    """Each rate times a log-normal factor. Rates that make good children spread with them."""
    changed = rates * np.exp(rng.normal(0, DRIFT, rates.shape))
    return np.minimum(np.maximum(changed, low), high)


def adapt_eta(eta: float, climbing_gain: float, breeding_gain: float) -> float:
    """Climb more often if climbing gained more per evaluation than breeding, else less often."""
    eta = eta * ETA_STEP if climbing_gain > breeding_gain else eta / ETA_STEP
    return min(max(eta, ETA_BOUNDS[0]), ETA_BOUNDS[1])


def gain(before: Population, after: Population) -> float:
    """How much better the first row has become: in violation while it had any, else in cost."""
    (old_violation, old_cost), (violation, cost) = before.key(), after.key()
    change = old_cost - cost if old_violation == violation else old_violation - violation
    return max(change, 0.0) if math.isfinite(change) else float(change > 0)
