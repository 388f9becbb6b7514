"""Gradient descent as ega's climber."""

import numpy as np

import evoframe as ef
from evoframe.arrays import Rng
from evoframe_neural.genome import NetworkWeights

SLOT = "descend"
STEPS = 100
MOST_ROUNDS = 12
MOST_FAILURES = 3
LEAST_GAIN = 0.005


def descend_and_renew(
    start: ef.Population, trials: int, *, encoding: ef.Encoding, rng: Rng
) -> ef.Rounds[ef.Population]:
    """Descend from the best network, and from a copy with one neuron renewed, while that pays.

    Descent alone ends in the nearest minimum, often with a neuron that does nothing useful.
    """
    assert isinstance(encoding, NetworkWeights)
    best, failures = start, 0
    for _ in range(MOST_ROUNDS):
        pair = np.concatenate((best.genomes, encoding.renew_neuron(best.genomes, rng)))
        winner = (yield ef.Improve(pair, SLOT, {"steps": STEPS})).best()
        violation, cost = best.key()
        failures = 0 if winner.key() < (violation, cost * (1 - LEAST_GAIN)) else failures + 1
        if winner.key() < best.key():
            best = winner
        if failures == MOST_FAILURES:
            break
    return best
