"""Iterated gradient descent, which `weights` puts in ega's `climb` slot as its local search."""

import numpy as np

import evoframe as ef
from evoframe.arrays import Rng
from evoframe_neural.genome import NetworkWeights

SLOT = "descend"
STEPS = 100
MIN_IMPROVEMENT = 0.005
MAX_ROUNDS = 20
MAX_FAILURES = 3
"""Stop after this many rounds in a row that improve by less than `MIN_IMPROVEMENT`."""
MAX_WASTED_WORK = 1_000_000
"""In samples × weights × failed rounds. Large problems stop sooner, to stay under it."""


def descend_and_perturb(
    start: ef.Population, trials: int, *, encoding: ef.Encoding, rng: Rng, samples: int
) -> ef.Rounds[ef.Population]:
    """Descend from the best network and from a perturbed copy, and repeat while that improves it.

    The copy has one hidden neuron reinitialised. Gradient descent alone ends in the nearest local
    minimum, often with a neuron that does nothing useful.
    """
    assert isinstance(encoding, NetworkWeights)
    patience = min(max(MAX_WASTED_WORK // (samples * encoding.length), 1), MAX_FAILURES)
    best, failures = start, 0
    for _ in range(MAX_ROUNDS):
        pair = np.concatenate((best.genomes, encoding.reinitialise_neuron(best.genomes, rng)))
        winner = (yield ef.Improve(pair, SLOT, {"steps": STEPS})).best()
        violation, cost = best.key()
        failures = 0 if winner.key() < (violation, cost * (1 - MIN_IMPROVEMENT)) else failures + 1
        if winner.key() < best.key():
            best = winner
        if failures == patience:
            break
    return best
