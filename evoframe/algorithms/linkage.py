"""Linkage learning: finding groups of genes that vary together among good candidates."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng

MAX_GENES = 400
"""The tree takes quadratic time, so a longer genome is mixed one stretch of genes at a time."""


def draw_linkage(recipient: Genomes, donors: Genomes, rng: Rng) -> tuple[Ints, Mask]:
    """The genes in which any donor differs from the recipient, and a mask for each linked group."""
    genes = np.flatnonzero((donors != recipient).any(axis=0))
    genes = np.roll(genes, rng.integers(len(genes) + 1))[:MAX_GENES]
    if len(genes) < 3:
        return genes, np.empty((0, len(genes)), bool)
    return genes, linked_groups(donors[:, genes] == recipient[:, genes], rng)


def donate_groups(
    recipient: Genomes, donors: Genomes, genes: Ints, groups: Mask, rng: Rng
) -> Genomes:
    """For each group, a copy of the recipient with those genes from a donor that differs there."""
    moved, donor_genes = recipient.repeat(len(groups), axis=0), donors[:, genes]
    differs = (
        groups.astype(np.float32) @ (donor_genes != recipient[:, genes]).T.astype(np.float32) > 0
    )
    chosen = (differs + rng.random(differs.shape)).argmax(axis=1)
    moved[:, genes] = np.where(groups, donor_genes[chosen], moved[:, genes])
    return moved


def linked_groups(agrees: Mask, rng: Rng) -> Mask:
    """Cluster the columns hierarchically. Returns a mask for each inner node but the root."""
    from scipy.cluster.hierarchy import linkage

    count = agrees.shape[1]
    distances = _information_distances(agrees.astype(np.float64))[np.triu_indices(count, 1)]
    tree = linkage(distances + 1e-6 * rng.random(len(distances)), "average")
    groups = np.eye(2 * count - 2, count, dtype=bool)
    for branch, (left, right) in enumerate(tree[:-1, :2].astype(np.int64).tolist(), count):
        groups[branch] = groups[left] | groups[right]
    return groups[count:]


def _information_distances(columns: Floats) -> Floats:
    """For each pair of 0/1 columns, 1 − their mutual information / their joint entropy."""
    both, each = columns.T @ columns / len(columns), columns.mean(axis=0)
    only_first = each[:, None] - both
    joint = _entropy(both, only_first, only_first.T, 1 - each - only_first)
    alone = _entropy(each, 1 - each)
    distances: Floats = np.clip(2 - (alone + alone[:, None]) / np.maximum(joint, 1e-9), 0, 1)
    return distances


def _entropy(*probabilities: Floats) -> Floats:
    total: Floats = -np.sum([p * np.log(np.maximum(p, 1e-12)) for p in probabilities], axis=0)
    return total
