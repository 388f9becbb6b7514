"""The problem `epnet`: evolve both the architecture and the weights of a network for a table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe.learn import Samples, Scaler, SupervisedProblem, check_norm, hold_out
from evoframe.report import Panel
from evoframe_neural.conditioning import scaling_notes, standardise_if_needed
from evoframe_neural.epnet import mutations
from evoframe_neural.epnet.algorithm import EPNet
from evoframe_neural.epnet.config import ArchitectureConfig
from evoframe_neural.epnet.decay import choose_strength
from evoframe_neural.epnet.drawing import graph_panels
from evoframe_neural.epnet.genome import Architectures
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.epnet.importance import importance
from evoframe_neural.epnet.panels import evolution_panels
from evoframe_neural.epnet.predictor import EvolvedNetwork

if TYPE_CHECKING:
    from evoframe_neural.epnet.training import GraphObjective

VALIDATION_SIZE = 0.3
MIN_ROWS_TO_SPLIT = 20
MAX_LINKS = 500_000
NODE_COST = 10
"""In the size penalty, a hidden node counts as this many connections, besides its own."""
TYPICAL_HIDDEN = 4
DEFAULT_WORK = 2e8
"""The default budget, in rows × connections × evaluations."""
DEFAULT_EVALUATIONS = 300, 4000
"""The range to which that budget is clipped."""


class Architecture(SupervisedProblem[ArchitectureConfig]):
    """Evolve a small neural network's nodes and connections as well as its weights, by EPNet.

    The problem `epnet`. See docs/epnet.md for the method.

    Parameters
    ----------
    config : Config, optional
        All options as one object, in place of keywords.
    samples : evoframe.learn.Samples, optional
        Arrays to train on instead of a table. No test rows are split off.
    **options
        The table's options, such as `data` and `target`, and the network's, such as `max_hidden`
        and `parsimony`. docs/options.md lists them all.

    Examples
    --------
    >>> problem = Architecture(data="sklearn:iris", max_hidden=2)
    >>> metrics = ef.run(problem, max_evaluations=60, seed=1).metrics
    >>> metrics["hidden_nodes"] <= 2, metrics["test_accuracy"] > 0.85
    (True, True)
    """

    name = "epnet"
    usual_algorithm = "epnet"
    predictor_type = EvolvedNetwork

    def set_up(self, rng: Rng) -> None:
        if self.samples.validation is not None:
            self.refuse_unused("where validation rows are given", "validation_size")
        self.samples = _drop_copied_validation(self.samples)
        self._encoding = self._architectures()
        self._scaler = None if self.samples.classes else Scaler.fit(self.samples.targets)
        self._rows, self._input_scaler = standardise_if_needed(self)
        self._centre = self._rows.X.mean(axis=0)  # backpropagation is slow on uncentred inputs
        is_validation = self._validation_rows(rng)
        training, self._norm = self._rows[~is_validation], self._choose_norm(is_validation)
        self._validation = self._objective(
            self._rows[is_validation] if is_validation.any() else training
        )
        if self.config.decay is None:
            self._strength = choose_strength(
                self._rows, is_validation, self._objective, self._encoding, rng
            )
        else:
            self._strength = self.config.decay * self.samples.distinct
        self._training = self._objective(training, self._strength)

    @property
    def decay(self) -> float:
        return self._strength / self.samples.distinct

    def encoding(self) -> Architectures:
        return self._encoding

    def evaluate(self, genomes: Genomes) -> Floats:
        return np.array([self._fitness(self._encoding.graph(genome)) for genome in genomes])

    def backpropagate(self, genomes: Genomes, seeds: Ints, epochs: int) -> tuple[Genomes, Floats]:
        """The local search in the slot `train`."""
        graphs, momentum = map(self._encoding.graph, genomes), self.config.momentum
        return self._scored([self._training.train(graph, epochs, momentum) for graph in graphs])

    def evolve_weights(self, genomes: Genomes, seeds: Ints, trials: int) -> tuple[Genomes, Floats]:
        """The local search in the slot `evolve_weights`."""
        starts = zip(map(self._encoding.graph, genomes), seeds.tolist(), strict=True)
        return self._scored([self._training.evolve(graph, trials, seed) for graph, seed in starts])

    def importance(self, graph: Graph) -> Floats:
        objective = self._training
        return importance(graph, objective.X, objective.targets, objective.classes)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Callable[..., Any]]:
        structural: dict[str, Callable[..., Genomes]] = {
            "delete_nodes": partial(mutations.delete_nodes, most=self.config.max_deleted),
            "delete_connections": partial(mutations.delete_connections, importance=self.importance),
            "add_connections": partial(mutations.add_connections, importance=self.importance),
            "split_node": mutations.split_node,
        }
        if isinstance(algorithm, EPNet):
            return {"train": self.backpropagate, "evolve_weights": self.evolve_weights} | structural
        return {
            "mate": mutations.no_crossover,
            "mutate": partial(mutations.mutate_randomly, list(structural.values())),
            "improve": partial(self.backpropagate, epochs=EPNet().epochs),
        }

    def defaults(self) -> dict[str, Any]:
        links = self._encoding.max_connections(TYPICAL_HIDDEN)
        affordable = np.clip(DEFAULT_WORK / (len(self._training.X) * links), *DEFAULT_EVALUATIONS)
        limits = {"max_evaluations": int(affordable), "tolerance": 1e-2}
        return {"algorithm": "epnet", "population": 20} | limits

    def train(self, stages: ef.Stages, share: float, title: str, **options: Any) -> ef.Result:
        """Run the search as a stage of another problem's plan, like `Weights.train`."""
        return stages.search(self, share=share, label=title, **options)

    def predictor(self, result: ef.Result) -> EvolvedNetwork:
        """The best network, after a final training that includes the validation rows."""
        objective, config = self._objective(self._rows, self._strength), self.config
        graph = objective.train(
            self._encoding.graph(result.best), config.final_epochs, config.momentum
        )
        return EvolvedNetwork(graph.shifted(self._centre), self._scaler, self._input_scaler)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        return super().measure(result) | self.describe(result.model.predictor)

    def describe(self, predictor: EvolvedNetwork) -> dict[str, Any]:
        graph = predictor.network
        return {"hidden_nodes": graph.hidden, "connections": graph.connections, "decay": self.decay}

    def notes(self, result: ef.Result) -> list[str]:
        return super().notes(result) + scaling_notes(self._input_scaler, self.terms.names)

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        yield from super().panels(result)
        search = result.stages[-1] if result.stages else result
        yield from self.network_panels(result.model.predictor, search, self.target_name)

    def network_panels(
        self, predictor: EvolvedNetwork, search: ef.Result, target: str
    ) -> Iterator[Panel]:
        graph, classes = predictor.network, self.samples.classes
        outputs = [f"{target} = {classes[1]}"] if len(classes) == 2 else classes or [target]
        yield from graph_panels(graph, self.terms.names, outputs)
        yield from evolution_panels(search.history)

    def _architectures(self) -> Architectures:
        config, classes = self.config, len(self.samples.classes)
        inputs, outputs = self.samples.X.shape[1], classes if classes > 2 else 1
        if config.start_hidden[0] > config.max_hidden:
            self.refuse_unused(f"above max_hidden={config.max_hidden}", "start_hidden")
        if not config.max_hidden:
            self.refuse_unused("without hidden nodes", "max_deleted")
        nodes = config.max_hidden + outputs
        if (links := nodes * (1 + inputs + nodes)) > MAX_LINKS:
            raise ef.UsageError(
                f"A {inputs}-{config.max_hidden}-{outputs} network has room for {links:,} links, "
                f"too large for memory: the limit is {MAX_LINKS:,}. "
                "Lower --max-hidden, or use fewer inputs."
            )
        ranges = {"start_hidden": config.start_hidden, "start_density": config.start_density}
        return Architectures(inputs=inputs, outputs=outputs, max_hidden=config.max_hidden, **ranges)

    def _validation_rows(self, rng: Rng) -> Mask:
        """The mask of validation rows. If it is empty, the training rows are used to validate."""
        samples, share = self.samples, self.config.validation_size
        if samples.validation is not None:
            return samples.validation
        if share is None:
            all_needed = samples.distinct < MIN_ROWS_TO_SPLIT or _is_truth_table(samples.X)
            share = 0 if all_needed else VALIDATION_SIZE
        return hold_out(samples.strata, round(share * len(samples)), rng, samples.copies)

    def _choose_norm(self, is_validation: Mask) -> str:
        """Squared error tolerates outliers, which is unwanted where every row must be learnt."""
        norm, classes = self.config.norm, self.samples.classes
        check_norm(norm, classes)
        if norm == "auto":
            return "log_loss" if classes and not is_validation.any() else "mse"
        return norm

    def _objective(self, samples: Samples, strength: float = 0.0) -> GraphObjective:
        from evoframe_neural.epnet.training import GraphObjective

        targets = samples.targets[:, -self._encoding.outputs :]
        targets = self._scaler.scale(targets) if self._scaler else targets
        X, decay = samples.X - self._centre, strength / samples.distinct
        return GraphObjective(X, targets, bool(samples.classes), decay, self._norm)

    def _fitness(self, graph: Graph) -> float:
        """Error plus a size penalty, which in regression is relative, as errors have any scale."""
        weight = self.config.training_weight
        error = (1 - weight) * self._validation.error(graph) + weight * self._training.error(graph)
        size = graph.connections + NODE_COST * graph.hidden
        penalty = self.config.parsimony * size / self.samples.distinct
        return error + penalty if self.samples.classes else error * (1 + 2 * penalty)

    def _scored(self, graphs: list[Graph]) -> tuple[Genomes, Floats]:
        return self._encoding.genomes(graphs), np.array([self._fitness(graph) for graph in graphs])


def _drop_copied_validation(samples: Samples) -> Samples:
    """Drop validation rows that just repeat the training rows."""
    if samples.validation is None:
        return samples
    training, validation = samples[~samples.validation], samples[samples.validation]
    copied = np.array_equal(training.X, validation.X) and np.array_equal(training.y, validation.y)
    return training if copied else samples


def _is_truth_table(X: Floats) -> bool:
    """Whether the rows are all the combinations of two-valued inputs, each once."""
    two_valued = len(X) == 2 ** X.shape[1] and all(len(np.unique(column)) == 2 for column in X.T)
    return two_valued and len(np.unique(X, axis=0)) == len(X)
