"""The problem `epnet`: a network that learns a table, in a shape that is evolved too."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.learn import Samples, Scaler, SupervisedProblem
from evoframe.report import Panel
from evoframe_neural.epnet import mutations
from evoframe_neural.epnet.algorithm import EPNet
from evoframe_neural.epnet.config import ArchitectureConfig
from evoframe_neural.epnet.genome import Architectures
from evoframe_neural.epnet.graph import Graph
from evoframe_neural.epnet.importance import importance
from evoframe_neural.epnet.predictor import EvolvedNetwork

if TYPE_CHECKING:
    from evoframe_neural.epnet.training import Task

VALIDATION_SIZE = 0.3
FEWEST_TO_SPLIT = 20
MOST_LINKS = 500_000
STRENGTHS = 0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0
"""A strength is the decay times the number of rows: a prior, which more data outweighs."""
TRIAL_HIDDEN = 4
TRIAL_EPOCHS = 300
USUAL_WORK = 1e9
"""In rows × connections × evaluations."""
USUAL_EVALUATIONS = 200, 4000


class Architecture(SupervisedProblem[ArchitectureConfig]):
    """Evolve a small neural network's nodes and connections as well as its weights, by EPNet."""

    name = "epnet"
    usual_algorithm = "epnet"
    predictor_type = EvolvedNetwork

    def set_up(self, rng: Rng) -> None:
        self._encoding = self._architectures()
        self._scaler = None if self.samples.classes else Scaler.fit(self.samples.targets)
        training, validation = self._split(rng)
        self._validation = self._task(validation)
        if self.config.decay is None:
            self._strength = self._best_strength(training, rng)
        else:
            self._strength = self.config.decay * len(self.samples)
        self._training = self._task(training, self._strength)

    @property
    def decay(self) -> float:
        return self._strength / len(self.samples)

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
        task = self._training
        return importance(graph, task.X, task.targets, task.classes)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Callable[..., Any]]:
        structural: dict[str, Callable[..., Genomes]] = {
            "delete_nodes": partial(mutations.delete_nodes, most=self.config.most_deleted),
            "delete_connections": partial(mutations.delete_connections, importance=self.importance),
            "add_connections": partial(mutations.add_connections, importance=self.importance),
            "split_node": mutations.split_node,
        }
        if isinstance(algorithm, EPNet):
            return {"train": self.backpropagate, "evolve_weights": self.evolve_weights} | structural
        return {
            "mate": mutations.no_crossover,
            "mutate": partial(mutations.any_of, list(structural.values())),
            "improve": partial(self.backpropagate, epochs=EPNet().epochs),
        }

    def defaults(self) -> dict[str, Any]:
        genome = self._encoding
        links = (genome.inputs + TRIAL_HIDDEN + 1) * (TRIAL_HIDDEN + genome.outputs)
        affordable = np.clip(USUAL_WORK / (len(self._training.X) * links), *USUAL_EVALUATIONS)
        limits = {"max_evaluations": int(affordable), "tolerance": 5e-3}
        return {"algorithm": "epnet", "population": 20} | limits

    def predictor(self, result: ef.Result) -> EvolvedNetwork:
        """The best network, after a last training on the validation rows as well."""
        task, config = self._task(self.samples, self._strength), self.config
        graph = task.train(self._encoding.graph(result.best), config.final_epochs, config.momentum)
        return EvolvedNetwork(graph, self._scaler)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        graph = result.model.predictor.network
        size = {"hidden_nodes": graph.hidden, "connections": graph.connections}
        return super().measure(result) | size | {"decay": self.decay}

    def _architectures(self) -> Architectures:
        config, classes = self.config, len(self.samples.classes)
        inputs, outputs = self.samples.X.shape[1], classes if classes > 2 else 1
        nodes = config.max_hidden + outputs
        if (links := nodes * (1 + inputs + nodes)) > MOST_LINKS:
            raise ef.UsageError(
                f"A {inputs}-{config.max_hidden}-{outputs} network has room for {links:,} links, "
                f"too large for memory: the limit is {MOST_LINKS:,}. "
                "Lower --max-hidden, or use fewer inputs."
            )
        ranges = {"start_hidden": config.start_hidden, "start_density": config.start_density}
        return Architectures(inputs=inputs, outputs=outputs, max_hidden=config.max_hidden, **ranges)

    def _split(self, rng: Rng) -> tuple[Samples, Samples]:
        """The rows that train, and those that judge. They may be the same."""
        samples, share = self.samples, self.config.validation_size
        if share is None:
            share = 0 if len(samples) < FEWEST_TO_SPLIT or _truth_table(samples.X) else VALIDATION_SIZE
        training, validation = samples.for_validation(share, rng)
        return training, validation if len(validation) else training

    def _task(self, samples: Samples, strength: float = 0.0) -> Task:
        from evoframe_neural.epnet.training import Task

        targets = samples.targets[:, -self._encoding.outputs :]
        targets = self._scaler.scale(targets) if self._scaler else targets
        return Task(samples.X, targets, bool(samples.classes), strength / len(samples))

    def _best_strength(self, training: Samples, rng: Rng) -> float:
        """One fully linked network takes each strength in turn, and is validated."""
        graph = self._encoding.random_graph(min(TRIAL_HIDDEN, self.config.max_hidden), 1.0, rng)
        errors = []
        for strength in STRENGTHS:
            graph = self._task(training, strength).train(graph, TRIAL_EPOCHS, self.config.momentum)
            errors.append(self._validation.error(graph))
        return STRENGTHS[int(np.argmin(errors))]

    def _fitness(self, graph: Graph) -> float:
        """A connection must raise the validation rows' log-likelihood by `parsimony`."""
        error = self._validation.error(graph)
        charge = self.config.parsimony * graph.connections / len(self._validation.X)
        return error + charge if self.samples.classes else error * (1 + 2 * charge)

    def _scored(self, graphs: list[Graph]) -> tuple[Genomes, Floats]:
        return self._encoding.genomes(graphs), np.array([self._fitness(graph) for graph in graphs])


def _truth_table(X: Floats) -> bool:
    """Whether the rows are all the combinations of two-valued inputs, each once."""
    two_valued = len(X) == 2 ** X.shape[1] and all(len(np.unique(column)) == 2 for column in X.T)
    return two_valued and len(np.unique(X, axis=0)) == len(X)
