"""The mutations of an architecture. One that cannot be made leaves the genome as it was."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe_neural.epnet.genome import Architectures
from evoframe_neural.epnet.graph import Graph

Importance: TypeAlias = Callable[[Graph], Floats]

FEW = 3
"""Or a tenth of a network's connections, where that is more."""


def delete_nodes(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, most: int = FEW
) -> Genomes:
    """Delete from one to `most` random hidden nodes."""

    def mutate(graph: Graph) -> Graph:
        kept = rng.permutation(graph.hidden)[_up_to(min(most, graph.hidden), rng) :]
        smaller = graph.with_hidden(np.sort(kept))
        return smaller.relinked(smaller.links)

    return _each(mutate, genomes, encoding)


def delete_connections(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, importance: Importance
) -> Genomes:
    """Delete a few connections, the less important the likelier. Biases stay."""

    def mutate(graph: Graph) -> Graph:
        but_biases = graph.links & (np.arange(graph.links.shape[1]) > 0)
        return _flipped(graph, but_biases, importance(graph), rng)

    return _each(mutate, genomes, encoding)


def add_connections(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, importance: Importance
) -> Genomes:
    """Add a few connections of weight zero, the more important the likelier."""

    def mutate(graph: Graph) -> Graph:
        return _flipped(graph, graph.possible & ~graph.links, -importance(graph), rng)

    return _each(mutate, genomes, encoding)


def split_node(genomes: Genomes, *, encoding: Architectures, rng: Rng) -> Genomes:
    """Split a random hidden node in two. The outputs stay as they were."""

    def mutate(graph: Graph) -> Graph:
        if graph.hidden == encoding.max_hidden:
            return graph
        if not graph.hidden:
            return _with_first_node(graph, encoding.random_graph(1, 1.0, rng))
        node, share = rng.integers(graph.hidden), rng.uniform(-1, 1)
        twins = graph.with_hidden(np.insert(np.arange(graph.hidden), node, node))
        twins.weights[:, graph.first + node + np.arange(2)] *= 1 + share, -share
        return twins

    return _each(mutate, genomes, encoding)


def any_of(
    mutations: Sequence[Callable[..., Genomes]], genomes: Genomes, rates: Floats, **tools: Any
) -> Genomes:
    """`mutate` for the other algorithms: a random mutation of each genome whose rate is not 0."""
    mutants, chosen = genomes.copy(), tools["rng"].integers(len(mutations), size=len(genomes))
    for number, mutation in enumerate(mutations):
        rows = (chosen == number) & (rates > 0)
        mutants[rows] = mutation(genomes[rows], **tools)
    return mutants


def no_crossover(mothers: Genomes, fathers: Genomes, rates: Floats, **tools: Any) -> Genomes:
    """`mate` for the other algorithms. Two networks' nodes do not correspond."""
    return np.concatenate((mothers, fathers))


def _each(mutate: Callable[[Graph], Graph], genomes: Genomes, encoding: Architectures) -> Genomes:
    return encoding.genomes(mutate(encoding.graph(genome)) for genome in genomes)


def _up_to(most: int, rng: Rng) -> int:
    return int(rng.integers(1, most + 1)) if most else 0


def _flipped(graph: Graph, among: Mask, scores: Floats, rng: Rng) -> Graph:
    """A few of these links switched. The chance of the k-th lowest score is as 1/k."""
    ranked: Ints = np.flatnonzero(among)[scores[among].argsort(kind="stable")]
    count = _up_to(min(max(FEW, graph.connections // 10), len(ranked)), rng)
    waits = rng.exponential(np.arange(1, len(ranked) + 1))
    links = graph.links.copy()
    links.flat[ranked[waits.argsort()[:count]]] ^= True
    return graph.relinked(links)


def _with_first_node(graph: Graph, donor: Graph) -> Graph:
    """With no node to split, a network takes the donor's, and gives it no weight yet."""
    links, weights = donor.links.copy(), np.zeros(donor.links.shape)
    old = np.arange(links.shape[1]) != graph.first
    links[1:, old], weights[1:, old], weights[0] = graph.links, graph.weights, donor.weights[0]
    return replace(graph, links=links, weights=weights)
