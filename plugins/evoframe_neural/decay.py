"""Choose the weight decay by cross-validation on the training samples.

No one value serves: a clean curve wants a thousandth of the decay that a noisy table does.
"""

import numpy as np

from evoframe.arrays import Floats, Mask, Rng
from evoframe.compiled import spread
from evoframe.learn import NormName, Samples, folds
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.objective import Objective

# A strength is the decay times the number of distinct samples: a prior, which more data outweighs.
STRENGTHS = (0.003, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
USUAL_STRENGTH = 0.3
WEAK_STRENGTH = 0.03
FOLDS, SMALL_TABLE_FOLDS = 3, 8
# Up to this many samples × weights, rows are too precious to train without a third of them.
SMALL_WORK = 100_000
STEPS = 50
# Past this many samples × weights, the choice would take over a second and matter little.
MOST_WORK = 5_000_000
TRUTH_TABLE = 64


def choose_decay(
    network: Network, samples: Samples, targets: Floats, norm: NormName, rng: Rng
) -> float:
    """The decay whose networks, trained by descent, do best on the samples left out."""
    inputs, count, work = samples.X, samples.distinct, len(samples) * network.n_weights
    if work > MOST_WORK:
        return USUAL_STRENGTH / count
    # In a table such as parity's, no row foretells another, yet every row is to be learnt.
    binary = count <= TRUTH_TABLE and all(len(np.unique(column)) <= 2 for column in inputs.T)
    if count < 2 * FOLDS or binary:
        return STRENGTHS[0] / count
    if samples.validation is None:
        small = samples.classes and count * network.n_weights <= SMALL_WORK
        parts = min(SMALL_TABLE_FOLDS, count // 2) if small else FOLDS
        fold = folds(samples.strata, parts, rng, samples.copies)
        if not fold.any():  # the rows are all of one group
            return USUAL_STRENGTH / count
        left_out = [fold == number for number in np.unique(fold)]
    else:
        left_out = [samples.validation]
    starts = NetworkWeights(network).sample(len(left_out), rng)
    errors = np.empty((len(left_out), len(STRENGTHS)))

    def validate(part: slice) -> None:
        for fold in range(len(left_out))[part]:
            start = starts[fold : fold + 1]
            errors[fold] = _errors(network, samples, targets, norm, left_out[fold], start)

    # Larger work is spread within each fold's own calls, and spreading may not nest.
    spread(validate, len(left_out), work * STEPS * errors.size if work <= SMALL_WORK else 0)
    return STRENGTHS[int(errors.sum(axis=0).argmin())] / count


def _errors(
    network: Network,
    samples: Samples,
    targets: Floats,
    norm: NormName,
    left_out: Mask,
    weights: Floats,
) -> Floats:
    """The total error of the samples left out, as one network takes each strength in turn."""
    training = samples[~left_out]
    kept = training.X, targets[~left_out]
    if norm == "mae":  # from a random start it drives logistic outputs to 0, and stays there
        weights = Objective(network, *kept, "mse").descend(weights, STEPS, LARGEST_WEIGHT)
    path = []
    for strength in STRENGTHS:
        objective = Objective(network, *kept, norm, strength / training.distinct)
        weights = objective.descend(weights, STEPS, LARGEST_WEIGHT)
        path.append(weights[0])
    check = Objective(network, samples.X[left_out], targets[left_out], norm)
    return check.scores(np.array(path)) * check.samples
