"""Choose EPNet's weight decay by cross-validation."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Mask, Rng
from evoframe.learn import Samples, folds
from evoframe_neural.epnet.genome import Architectures

if TYPE_CHECKING:
    from evoframe_neural.epnet.training import GraphObjective

# Strength = decay × the number of distinct rows, so it acts as a prior that more data outweighs.
DEFAULT = 0.3
WEAKER = 0.1, 0.01, 0.001
STRONGER = 1.0, 3.0, 10.0, 30.0
HIDDEN = 4
EPOCHS = 300
MOMENTUM = 0.95
MAX_WORK = 5_000_000
"""In rows × connections. Above it, cross-validation would take long and matter little."""


def choose_strength(
    samples: Samples,
    is_validation: Mask,
    objective: Callable[[Samples, float], GraphObjective],
    encoding: Architectures,
    rng: Rng,
) -> float:
    """The best strength in three folds: the validation rows, and two halves of the training rows.

    A fully connected network is trained at the default strength. Two warm-started paths lead from
    there, to the weakest strength and to the strongest. A single path would favour its last
    strength, just because that network had trained longest.
    """
    if not is_validation.any():
        return WEAKER[-1]
    if len(samples) * encoding.max_connections(HIDDEN) > MAX_WORK:
        return DEFAULT
    halves = folds(samples.strata + is_validation * len(samples), 2, rng, samples.copies)
    fold = np.where(is_validation, 2, halves)
    errors = dict.fromkeys((DEFAULT, *STRONGER, *WEAKER), 0.0)
    for held_out in (fold == number for number in np.unique(fold)):
        training, validation = samples[~held_out], objective(samples[held_out], 0.0)
        untrained = encoding.random_graph(min(HIDDEN, encoding.max_hidden), 1, rng)
        trained = objective(training, DEFAULT).train(untrained, 3 * EPOCHS, MOMENTUM)
        for path in (DEFAULT, *STRONGER), WEAKER:
            graph = trained
            for strength in path:
                graph = objective(training, strength).train(graph, EPOCHS, MOMENTUM)
                errors[strength] += validation.error(graph) * len(validation.X)
    return min(errors, key=errors.__getitem__)
