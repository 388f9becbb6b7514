"""Structural mutations. One that is not possible leaves the genome unchanged."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng
from evoframe_neural.epnet.genome import Architectures
from evoframe_neural.epnet.graph import Graph

Importance: TypeAlias = Callable[[Graph], Floats]

MAX_CHANGES = 3
"""The most links that a mutation adds or deletes, or a tenth of the links if that is more."""


def delete_nodes(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, most: int = MAX_CHANGES
) -> Genomes:
    """Delete from one to `most` random hidden nodes."""

    def mutate(graph: Graph) -> Graph:
        kept = rng.permutation(graph.hidden)[_random_count(min(most, graph.hidden), rng) :]
        smaller = graph.with_hidden(np.sort(kept))
        return smaller.with_links(smaller.links)

    return _map_graphs(mutate, genomes, encoding)


def delete_connections(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, importance: Importance
) -> Genomes:
    """Delete a few random connections, favouring unimportant ones. Biases are never deleted."""

    def mutate(graph: Graph) -> Graph:
        deletable = graph.links & (np.arange(graph.links.shape[1]) > 0)
        return _toggle_links(graph, deletable, importance(graph), rng)

    return _map_graphs(mutate, genomes, encoding)


def add_connections(
    genomes: Genomes, *, encoding: Architectures, rng: Rng, importance: Importance
) -> Genomes:
    """Add a few random connections of weight zero, favouring important ones."""

    def mutate(graph: Graph) -> Graph:
        return _toggle_links(graph, graph.possible & ~graph.links, -importance(graph), rng)

    return _map_graphs(mutate, genomes, encoding)


def split_node(genomes: Genomes, *, encoding: Architectures, rng: Rng) -> Genomes:
    """Split a random hidden node in two, without changing the network's outputs."""

    def mutate(graph: Graph) -> Graph:
        if graph.hidden == encoding.max_hidden:
            return graph
        if not graph.hidden:
            return _with_first_node(graph, encoding.random_graph(1, 1.0, rng))
        node, a = rng.integers(graph.hidden), rng.uniform(-1, 1)
        split = graph.with_hidden(np.insert(np.arange(graph.hidden), node, node))
        split.weights[:, graph.first + node + np.arange(2)] *= 1 + a, -a
        return split

    return _map_graphs(mutate, genomes, encoding)


def mutate_randomly(
    mutations: Sequence[Callable[..., Genomes]], genomes: Genomes, rates: Floats, **tools: Any
) -> Genomes:
    """`mutate` for algorithms other than epnet: one random mutation per genome with rate > 0."""
    mutants, chosen = genomes.copy(), tools["rng"].integers(len(mutations), size=len(genomes))
    for number, mutation in enumerate(mutations):
        rows = (chosen == number) & (rates > 0)
        mutants[rows] = mutation(genomes[rows], **tools)
    return mutants


def no_crossover(mothers: Genomes, fathers: Genomes, rates: Floats, **tools: Any) -> Genomes:
    """`mate` for algorithms other than epnet. It copies: two networks' nodes do not correspond."""
    return np.concatenate((mothers, fathers))


def _map_graphs(
    mutate: Callable[[Graph], Graph], genomes: Genomes, encoding: Architectures
) -> Genomes:
    return encoding.genomes(mutate(encoding.graph(genome)) for genome in genomes)


def _random_count(most: int, rng: Rng) -> int:
    return int(rng.integers(1, most + 1)) if most else 0


def _toggle_links(graph: Graph, among: Mask, scores: Floats, rng: Rng) -> Graph:
    """Toggle a few of the links in `among`. The k-th lowest score is drawn with weight 1/k."""
    ranked: Ints = np.flatnonzero(among)[scores[among].argsort(kind="stable")]
    count = _random_count(min(max(MAX_CHANGES, graph.connections // 10), len(ranked)), rng)
    arrival_times = rng.exponential(np.arange(1, len(ranked) + 1))
    links = graph.links.copy()
    links.flat[ranked[arrival_times.argsort()[:count]]] ^= True
    return graph.with_links(links)


def _with_first_node(graph: Graph, donor: Graph) -> Graph:
    """Give a network without hidden nodes the donor's node, with outgoing weights of zero."""
    links, weights = donor.links.copy(), np.zeros(donor.links.shape)
    old = np.arange(links.shape[1]) != graph.first
    links[1:, old], weights[1:, old], weights[0] = graph.links, graph.weights, donor.weights[0]
    return replace(graph, links=links, weights=weights)
