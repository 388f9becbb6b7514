"""Choose EPNet's weight decay by cross-validation."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Mask, Rng
from evoframe.learn import Samples, folds
from evoframe_neural.epnet.genome import Architectures

if TYPE_CHECKING:
    from evoframe_neural.epnet.training import Task

# A strength is the decay times the number of distinct rows: a prior, which more data outweighs.
USUAL = 0.3
WEAKER = 0.1, 0.01, 0.001
STRONGER = 1.0, 3.0, 10.0, 30.0
HIDDEN = 4
EPOCHS = 300
MOMENTUM = 0.95
MOST_WORK = 5_000_000
"""In rows × connections. Past it, the choice would take long and matter little."""


def choose_strength(
    samples: Samples,
    held: Mask,
    task: Callable[[Samples, float], Task],
    encoding: Architectures,
    rng: Rng,
) -> float:
    """The validation rows are one fold, and the training rows make two more.

    A fully linked network learns at the usual strength, and then goes from there by steps to
    the weakest and to the strongest. In a single sweep, the last would just have trained longest.
    """
    if not held.any():
        return WEAKER[-1]
    if len(samples) * encoding.links_with(HIDDEN) > MOST_WORK:
        return USUAL
    fold = np.where(held, 2, folds(samples.strata + held * len(samples), 2, rng, samples.copies))
    errors = dict.fromkeys((USUAL, *STRONGER, *WEAKER), 0.0)
    for left_out in (fold == number for number in np.unique(fold)):
        kept, check = samples[~left_out], task(samples[left_out], 0.0)
        untrained = encoding.random_graph(min(HIDDEN, encoding.max_hidden), 1, rng)
        usual = task(kept, USUAL).train(untrained, 3 * EPOCHS, MOMENTUM)
        for path in (USUAL, *STRONGER), WEAKER:
            graph = usual
            for strength in path:
                graph = task(kept, strength).train(graph, EPOCHS, MOMENTUM)
                errors[strength] += check.error(graph) * len(check.X)
    return min(errors, key=errors.__getitem__)
