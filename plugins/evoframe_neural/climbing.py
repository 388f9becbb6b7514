"""Gradient descent as ega's climber."""

import numpy as np

import evoframe as ef
from evoframe.arrays import Rng
from evoframe_neural.genome import NetworkWeights

SLOT = "descend"
STEPS = 100
LEAST_GAIN = 0.005
MOST_ROUNDS = 20
MOST_FAILURES = 3
"""Rounds in a row without a real gain. Fewer are allowed where they would pass `MOST_WASTE`."""
MOST_WASTE = 1_000_000
"""In samples × weights × rounds."""


def descend_and_perturb(
    start: ef.Population, trials: int, *, encoding: ef.Encoding, rng: Rng, samples: int
) -> ef.Rounds[ef.Population]:
    """Descend from the best network, and from a copy with one neuron renewed, while that pays.

    Descent alone ends in the nearest minimum, often with a neuron that does nothing useful.
    """
    assert isinstance(encoding, NetworkWeights)
    patience = min(max(MOST_WASTE // (samples * encoding.length), 1), MOST_FAILURES)
    best, failures = start, 0
    for _ in range(MOST_ROUNDS):
        pair = np.concatenate((best.genomes, encoding.reinitialise_neuron(best.genomes, rng)))
        winner = (yield ef.Improve(pair, SLOT, {"steps": STEPS})).best()
        violation, cost = best.key()
        failures = 0 if winner.key() < (violation, cost * (1 - LEAST_GAIN)) else failures + 1
        if winner.key() < best.key():
            best = winner
        if failures == patience:
            break
    return best
