"""The problem `weights`: train a multilayer perceptron of fixed shape on a table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import (
    Norm,
    NormName,
    Samples,
    Scored,
    SupervisedProblem,
    check_norm,
    score_by,
    scores_on,
)
from evoframe.report import Panel
from evoframe_neural import climbing
from evoframe_neural.conditioning import scaling_notes, standardise_if_needed
from evoframe_neural.config import WeightsConfig
from evoframe_neural.drawing import perceptron_panels
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.names import ActivationName
from evoframe_neural.network import Network
from evoframe_neural.perceptron import Perceptron, target_scaler

if TYPE_CHECKING:
    from evoframe_neural.objective import Objective

MAX_WEIGHTS = 1_000_000
WARM_UP_POWERS = (4.0, 16.0, 64.0, 256.0)
"""The p-norms of the warm-up stages that lead to `sae`, the maximum error."""
SMOOTH_SAE_POWER = 1024.0
"""`sae` is not differentiable, so gradient descent uses this p-norm instead."""


class Weights(SupervisedProblem[WeightsConfig]):
    """Evolve a neural network's weights, to classify a table's rows or predict a quantity.

    The problem `weights`. See docs/weights.md for the method.

    Parameters
    ----------
    config : Config, optional
        All options as one object, in place of keywords.
    samples : evoframe.learn.Samples, optional
        Arrays to train on instead of a table. They are not split into training and test rows.
    **options
        The table's options, such as `data` and `target`, and the network's: `hidden`, `activation`,
        `output_activation`, `norm`, `decay` and `descent`. docs/options.md lists them all.

    Examples
    --------
    >>> problem = Weights(data="sklearn:iris", hidden=3)
    >>> result = ef.run(problem, max_evaluations=100, seed=1)
    >>> result.metrics["network"], result.metrics["test_accuracy"] > 0.85
    ('4-3-3', True)
    """

    name = "weights"
    predictor_type = Perceptron

    network: Network
    objective: Objective
    decay: float
    _warm_up_norm: NormName | float | None = None
    """In a warm-up stage, the norm that is minimised instead of the user's."""

    def set_up(self, rng: Rng) -> None:
        from evoframe_neural.objective import Objective

        self.network, norm = self._network(), self._warm_up_norm or self.norm
        self._encoding = NetworkWeights(self.network)
        samples, self._input_scaler = standardise_if_needed(self)
        X, targets = samples.X, samples.targets
        self._true_targets, self._scaler = targets, None
        if not self.samples.classes:
            self._scaler = target_scaler(targets, self.network.activations[-1])
            targets = self._scaler.scale(targets)
        self.decay = self._decay(samples, targets, rng)
        self._custom_norm = norm if callable(norm) else None
        # A custom norm uses only the objective's outputs, so any compiled norm will do.
        compiled = "mse" if callable(norm) else norm
        self.objective = self._smooth = Objective(self.network, X, targets, compiled, self.decay)
        if norm == "sae":
            self._smooth = Objective(self.network, X, targets, SMOOTH_SAE_POWER, self.decay)

    @property
    def norm(self) -> NormName | Norm:
        """The norm that the user asked for, with "auto" resolved."""
        return self._default_norm if self.config.norm == "auto" else self.config.norm

    def encoding(self) -> NetworkWeights:
        return self._encoding

    def evaluate(self, weights: Floats) -> Floats:
        if self._custom_norm is None:
            return self.objective.scores(weights)
        penalties = self.decay * np.square(weights[:, ~self.network.biases()]).sum(axis=1)
        scores: Floats = penalties + [self._score_by(self._custom_norm, row) for row in weights]
        return scores

    def descend(self, weights: Floats, seeds: Ints, steps: int) -> tuple[Floats, Floats]:
        """The local search in the toolbox slot `descend`: L-BFGS from each row of weights."""
        improved = self.encoding().repair(self._smooth.descend(weights, steps, LARGEST_WEIGHT))
        return improved, self.evaluate(improved)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Callable[..., Any]]:
        if self._uses_descent and isinstance(algorithm, ef.EGA) and not algorithm.classic:
            climb = partial(climbing.descend_and_perturb, samples=len(self.samples))
            return {"climb": climb, climbing.SLOT: self.descend}
        return {}

    def defaults(self) -> dict[str, Any]:
        if self._uses_descent:
            return {"population": 20, "patience": 80, "tolerance": 2e-3, "max_generations": 2000}
        if self._custom_norm is not None:
            return {"max_evaluations": 10_000 if self._warm_up_norms() else 30_000}
        return {"tolerance": 1e-3, "max_evaluations": 50_000 if self._warm_up_norm else 150_000}

    def plan(self, stages: ef.Stages) -> ef.Result:
        return self.train(stages, **stages.asked)

    def train(
        self, stages: ef.Stages, share: float = 1.0, title: str = "", **options: Any
    ) -> ef.Result:
        """Run the search, after warm-up stages on easier norms if this norm needs them.

        Another problem's plan may call this. `share` is the fraction of the remaining budget to
        use, `title` goes before the stages' labels, and `options` are run options for every stage.
        """
        initial = list(options.get("initial", ()))
        early = {name: value for name, value in options.items() if name != "stop_at"}
        warm_ups = self._warm_up_norms()
        for done, norm in enumerate(warm_ups):
            if share * stages.evaluations_left < 2:
                break
            easier = self.variant()
            easier._warm_up_norm = norm
            part = share / (len(warm_ups) - done + 1 if done else 2)
            label = norm if isinstance(norm, str) else f"{norm:g}-norm"
            found = stages.search(easier, share=part, label=f"{title} {label}".strip(), **early)
            early["initial"] = [found.best, *found.population[:-1]]
            # A warm-up stage may discard the user's initial networks, so add them to the last.
            options["initial"] = [found.best, *initial, *found.population[: -1 - len(initial)]]
            share = (share - part) / (1 - part)  # as a fraction of the budget that is now left
        label = self.norm if isinstance(self.norm, str) else "own norm"
        return stages.search(self, share=share, label=f"{title} {label}".strip(), **options)

    def predictor(self, result: ef.Result) -> Perceptron:
        X, perceptron = self.samples.X, self._perceptron(result.best)
        limits = np.array([X.min(axis=0), X.max(axis=0)]) if self.samples.classes else None
        return replace(perceptron, limits=limits, inputs=self._input_scaler)

    def calibration_scores(self, result: ef.Result, predictor: Any, rng: Rng) -> Scored | None:
        """Only log_loss trains the outputs to be probabilities. Other norms need calibration."""
        return None if self.norm == "log_loss" else scores_on(predictor, self.samples)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        return super().measure(result) | self.describe(result.model.predictor)

    def describe(self, perceptron: Perceptron) -> dict[str, Any]:
        return {"network": str(perceptron.network), "decay": self.decay}

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result) + scaling_notes(self._input_scaler, self.terms.names)
        if self.norm == "sae" and self.samples.classes and result.fitness > 0.49:
            notes.append(
                "No network was found that gets every training row right, and short of that sae "
                "cannot tell a good classifier from a bad one. Use more neurons or another norm."
            )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        yield from super().panels(result)
        yield from self.network_panels(result.model.predictor, result, self.target_name)

    def network_panels(
        self, perceptron: Perceptron, search: ef.Result, target: str
    ) -> Iterator[Panel]:
        return perceptron_panels(perceptron, self.terms.names, self.samples.classes or [target])

    @property
    def _default_norm(self) -> NormName:
        return "log_loss" if self.samples.classes else "mse"

    @property
    def _softmax(self) -> bool:
        """Whether outputs go through a softmax: for log_loss, and by default for a custom norm."""
        automatic = callable(self.norm) and self.config.output_activation == "auto"
        return bool(self.samples.classes) and (self.norm == "log_loss" or automatic)

    @property
    def _uses_descent(self) -> bool:
        return self.config.descent and self.network.differentiable and self._custom_norm is None

    def _warm_up_norms(self) -> tuple[NormName | float, ...]:
        """From a random start, some norms get stuck at a network that ignores its inputs."""
        if self.norm == "sae":
            return "mse", *WARM_UP_POWERS
        if self.norm in ("mae", "mee"):
            return ("mse",)
        if callable(self.norm) and self.config.descent:
            return ("log_loss" if self._softmax else "mse",)
        return ()

    def _network(self) -> Network:
        config, classes = self.config, len(self.samples.classes)
        check_norm(self.norm, self.samples.classes)
        if not config.hidden:
            self.refuse_unused("without a hidden layer", "activation")
        default: ActivationName = "logistic" if classes and not self._softmax else "linear"
        output = default if config.output_activation == "auto" else config.output_activation
        hidden = (config.activation * len(config.hidden))[: len(config.hidden)]
        sizes = self.samples.X.shape[1], *config.hidden, classes or 1
        network = Network(sizes, (*hidden, output))
        if network.n_weights > MAX_WEIGHTS:
            raise ef.UsageError(
                f"A {network} network has {network.n_weights:,} weights, too large for memory: "
                f"the limit is {MAX_WEIGHTS:,}. Use fewer hidden neurons or inputs."
            )
        return network

    def _decay(self, samples: Samples, targets: Floats, rng: Rng) -> float:
        from evoframe_neural.decay import WEAK_STRENGTH, choose_decay

        norm = self._warm_up_norm or self.norm
        if self.config.decay is not None:
            return self.config.decay
        if not isinstance(norm, str) or norm == "sae":
            return 0.0  # the user wants exactly this norm minimised, with no penalty added
        if not (self.config.descent and self.network.differentiable):
            return WEAK_STRENGTH / samples.distinct
        return choose_decay(self.network, samples, targets, norm, rng)

    def _perceptron(self, weights: Floats) -> Perceptron:
        return Perceptron(self.network, weights, self._scaler, self._softmax)

    def _score_by(self, norm: Norm, weights: Floats) -> float:
        outputs = self._perceptron(weights).decode(self.objective.outputs(weights[None])[0])
        return score_by(norm, self._true_targets, outputs)
