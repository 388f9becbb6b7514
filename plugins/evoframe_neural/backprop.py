"""Backpropagation with momentum: the baseline that evolution is measured against."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

import evoframe as ef
from evoframe.arrays import Floats
from evoframe_neural.weights import Weights


@dataclass(frozen=True)
class BackpropState(ef.State):
    """The population is the single network that is being trained."""

    change: Floats
    """The last change of the weights, Δw(n − 1)."""


class Backprop(ef.Algorithm[BackpropState]):
    """Train one network of the problem `weights` by gradient descent, one epoch per generation.

    Each step is Δw(n) = α Δw(n − 1) − η ∇E. The norm and the activations must be differentiable.

    Parameters
    ----------
    learning_rate : float, default 0.03
        η: the step size along the mean gradient.
    momentum : float, default 0.9
        α: the fraction of the last step that is kept.
    batch_size : int, default 32
        The rows in a mini-batch; 1 for online learning.

    Examples
    --------
    >>> options = {"algorithm": Backprop(learning_rate=0.1), "max_generations": 30, "seed": 1}
    >>> ef.run("weights", data="sklearn:iris", **options).metrics["test_accuracy"] > 0.85
    True
    """

    name = "backprop"
    keeps_survivors = False

    learning_rate: float = Field(
        0.03, gt=0, allow_inf_nan=False, description="η: the step size along the mean gradient"
    )
    momentum: float = Field(0.9, ge=0, lt=1, description="α: the fraction of the last step kept")
    batch_size: PositiveInt = Field(
        32, description="The rows in a mini-batch; 1 for online learning"
    )

    def start(self, search: ef.Search) -> ef.Rounds[BackpropState]:
        _trainable(search.problem)
        network = yield search.first_genomes()[: max(len(search.initial), 1)]
        return BackpropState(network.best(), np.zeros(search.encoding.length))

    def step(self, state: BackpropState, search: ef.Search) -> ef.Rounds[BackpropState]:
        objective = _trainable(search.problem).objective
        weights, change = state.population.genomes[0], state.change
        batches = math.ceil(objective.samples / self.batch_size)
        for rows in np.array_split(search.rng.permutation(objective.samples), batches):
            gradient = np.nan_to_num(objective.gradient(weights, rows))
            change = self.momentum * change - self.learning_rate * gradient
            weights = search.encoding.repair(weights + change)
        network = yield weights[None]
        return BackpropState(network, change)


def _trainable(problem: object) -> Weights:
    if not isinstance(problem, Weights):
        raise ef.UsageError("backprop trains the networks of the problem weights, and no other.")
    if problem.norm == "sae" or callable(problem.norm):
        cause = "the norm sae" if problem.norm == "sae" else "a norm of your own"
    elif not problem.network.differentiable:
        cause = "the activation step"
    else:
        return problem
    raise ef.UsageError(f"backprop cannot differentiate {cause}. Use ega, which needs no gradient.")
