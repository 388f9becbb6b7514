"""Trying one gene all over its range. Where genes add up, that finds the deepest basin."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Rounds

LEAST_VALUES, MOST_CHOICES = 48, 1000
DIPS = 4


def scan_gene(
    start: Population, gene: int, trials: int, *, encoding: Encoding, rng: Rng
) -> Rounds[Population]:
    """Score `start` with other values of a gene, denser near its own, and then the best dips."""
    scored = yield across_range(start, gene, max(trials, LEAST_VALUES), encoding, rng)
    bottoms = in_dips(start, gene, scored, encoding)
    return scored + (yield bottoms) if len(bottoms) else scored


def across_range(start: Population, gene: int, count: int, encoding: Encoding, rng: Rng) -> Genomes:
    """Copies of `start` with `count` values of the gene, or with each of its choices."""
    if encoding.categorical[gene] and (levels := encoding.levels[gene]) <= MOST_CHOICES:
        return _with_values(start, gene, (np.arange(levels) + 0.5) / levels, encoding)
    own = encoding.to_unit(start.genomes)[0, gene]
    spread = 2 * (np.arange(count) + rng.random()) / count - 1
    values = own + np.abs(spread) ** 1.5 * np.where(spread < 0, -own, 1 - own)
    return _with_values(start, gene, values, encoding)


def in_dips(start: Population, gene: int, scored: Population, encoding: Encoding) -> Genomes:
    """Copies of `start` with the gene at the bottoms of the dips that `scored` shows."""
    values, rows = np.unique(encoding.to_unit(scored.genomes)[:, gene], return_index=True)
    cost = np.where(scored.violation > 0, np.inf, scored.cost)[rows]
    own = encoding.to_unit(start.genomes)[0, gene]
    return _with_values(start, gene, _bottoms(values, cost, own), encoding)


def _with_values(start: Population, gene: int, values: Floats, encoding: Encoding) -> Genomes:
    """Other genes stay exactly as they are, unless they depend on this one, as shares do."""
    places = encoding.to_unit(start.genomes).repeat(len(values) + 1, axis=0)
    places[1:, gene] = values
    genomes = encoding.from_unit(places)
    return np.where(genomes[1:] == genomes[0], start.genomes, genomes[1:])


def _bottoms(values: Floats, cost: Floats, own: float) -> Floats:
    """Where parabolas put the bottoms of the lowest dips, the gene's own dip aside."""
    left, middle, right = values[:-2], values[1:-1], values[2:]
    with np.errstate(all="ignore"):
        fall, rise = cost[:-2] - cost[1:-1], cost[2:] - cost[1:-1]
        before, after = left - middle, right - middle
        shift = (fall * after**2 - rise * before**2) / (2 * (fall * after - rise * before))
    dips = (fall > 0) & (rise >= 0) & np.isfinite(shift) & ((own < left) | (own > right))
    lowest: Floats = (middle + shift)[dips][cost[1:-1][dips].argsort()[:DIPS]]
    return lowest
