"""Learning which genes belong together, from how they vary among good candidates."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Mask, Rng

MOST_GENES = 400
"""The tree costs the square of its genes, so a longer genome is mixed a stretch at a time."""


def draw_linkage(taker: Genomes, donors: Genomes, rng: Rng) -> tuple[Ints, Mask]:
    """Genes in which the donors differ from the taker, and a row for each linked group of them."""
    genes = np.flatnonzero((donors != taker).any(axis=0))
    genes = np.roll(genes, rng.integers(len(genes) + 1))[:MOST_GENES]
    if len(genes) < 3:
        return genes, np.empty((0, len(genes)), bool)
    return genes, linked_groups(donors[:, genes] == taker[:, genes], rng)


def with_donations(taker: Genomes, donors: Genomes, genes: Ints, groups: Mask, rng: Rng) -> Genomes:
    """A copy of the taker for each group, with its genes from any donor that differs there."""
    moved, offers = taker.repeat(len(groups), axis=0), donors[:, genes]
    differs = groups.astype(np.float32) @ (offers != taker[:, genes]).T.astype(np.float32) > 0
    chosen = (differs + rng.random(differs.shape)).argmax(axis=1)
    moved[:, genes] = np.where(groups, offers[chosen], moved[:, genes])
    return moved


def linked_groups(agrees: Mask, rng: Rng) -> Mask:
    """A row for each inner branch of the tree that joins the columns which vary together."""
    from scipy.cluster.hierarchy import linkage

    count = agrees.shape[1]
    distances = _unrelatedness(agrees.astype(np.float64))[np.triu_indices(count, 1)]
    tree = linkage(distances + 1e-6 * rng.random(len(distances)), "average")
    groups = np.eye(2 * count - 2, count, dtype=bool)
    for branch, (left, right) in enumerate(tree[:-1, :2].astype(np.int64).tolist(), count):
        groups[branch] = groups[left] | groups[right]
    return groups[count:]


def _unrelatedness(marks: Floats) -> Floats:
    """For each pair of 0/1 columns, the share of their joint entropy that they do not share."""
    both, each = marks.T @ marks / len(marks), marks.mean(axis=0)
    only_first = each[:, None] - both
    joint = _entropy(both, only_first, only_first.T, 1 - each - only_first)
    alone = _entropy(each, 1 - each)
    distances: Floats = np.clip(2 - (alone + alone[:, None]) / np.maximum(joint, 1e-9), 0, 1)
    return distances


def _entropy(*shares: Floats) -> Floats:
    total: Floats = -np.sum([p * np.log(np.maximum(p, 1e-12)) for p in shares], axis=0)
    return total
