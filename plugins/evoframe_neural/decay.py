"""Choose the weight decay by cross-validation on the training samples.

No single value suits all data: a clean curve needs a thousandth of the decay of a noisy table.
"""

import numpy as np

from evoframe.arrays import Floats, Mask, Rng
from evoframe.compiled import spread
from evoframe.learn import NormName, Samples, folds
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.objective import Objective

# Strength = decay × the number of distinct samples, so it acts as a prior that more data outweighs.
STRENGTHS = (0.003, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
DEFAULT_STRENGTH = 0.3
WEAK_STRENGTH = 0.03
FOLDS, SMALL_TABLE_FOLDS = 3, 8
# Up to this many samples × weights, a classifier gets more folds, so that each trains on more rows.
SMALL_WORK = 100_000
STEPS = 50
# Above this many samples × weights, cross-validation would take over a second and matter little.
MAX_WORK = 5_000_000
MAX_TRUTH_TABLE_ROWS = 64


def choose_decay(
    network: Network, samples: Samples, targets: Floats, norm: NormName, rng: Rng
) -> float:
    """The decay with the lowest validation error, for networks trained by gradient descent."""
    inputs, count, work = samples.X, samples.distinct, len(samples) * network.n_weights
    if work > MAX_WORK:
        return DEFAULT_STRENGTH / count
    # In a truth table such as parity, held-out rows cannot be predicted, yet all must be learnt.
    few_rows = count <= MAX_TRUTH_TABLE_ROWS
    binary = few_rows and all(len(np.unique(column)) <= 2 for column in inputs.T)
    if count < 2 * FOLDS or binary:
        return STRENGTHS[0] / count
    if samples.validation is None:
        small = samples.classes and count * network.n_weights <= SMALL_WORK
        parts = min(SMALL_TABLE_FOLDS, count // 2) if small else FOLDS
        fold = folds(samples.strata, parts, rng, samples.copies)
        if not fold.any():  # all rows belong to one group
            return DEFAULT_STRENGTH / count
        held_out = [fold == number for number in np.unique(fold)]
    else:
        held_out = [samples.validation]
    starts = NetworkWeights(network).sample(len(held_out), rng)
    errors = np.empty((len(held_out), len(STRENGTHS)))

    def validate(part: slice) -> None:
        for fold in range(len(held_out))[part]:
            start = starts[fold : fold + 1]
            errors[fold] = _fold_errors(network, samples, targets, norm, held_out[fold], start)

    # Large problems already use threads within each fold, and `spread` cannot be nested.
    spread(validate, len(held_out), work * STEPS * errors.size if work <= SMALL_WORK else 0)
    return STRENGTHS[int(errors.sum(axis=0).argmin())] / count


def _fold_errors(
    network: Network,
    samples: Samples,
    targets: Floats,
    norm: NormName,
    held_out: Mask,
    weights: Floats,
) -> Floats:
    """The total held-out error for each strength, warm-starting each fit from the one before."""
    training = samples[~held_out]
    data = training.X, targets[~held_out]
    if norm == "mae":  # from a random start, mae drives logistic outputs to 0 and gets stuck
        weights = Objective(network, *data, "mse").descend(weights, STEPS, LARGEST_WEIGHT)
    path = []
    for strength in STRENGTHS:
        objective = Objective(network, *data, norm, strength / training.distinct)
        weights = objective.descend(weights, STEPS, LARGEST_WEIGHT)
        path.append(weights[0])
    validation = Objective(network, samples.X[held_out], targets[held_out], norm)
    return validation.scores(np.array(path)) * validation.samples
