"""Coordinate scans: trying one gene across its range, which suits separable problems."""

import numpy as np

from evoframe.arrays import Floats, Genomes, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Rounds

MIN_VALUES, MAX_CHOICES = 48, 1000
MAX_MINIMA = 4


def scan_gene(
    start: Population, gene: int, trials: int, *, encoding: Encoding, rng: Rng
) -> Rounds[Population]:
    """Evaluate `start` across one gene's range, and then at the best local minima found."""
    scored = yield across_range(start, gene, max(trials, MIN_VALUES), encoding, rng)
    minima = at_local_minima(start, gene, scored, encoding)
    return scored + (yield minima) if len(minima) else scored


def across_range(start: Population, gene: int, count: int, encoding: Encoding, rng: Rng) -> Genomes:
    """Copies of `start` with `count` values of the gene, denser near its own, or each choice."""
    if encoding.categorical[gene] and (levels := encoding.levels[gene]) <= MAX_CHOICES:
        return _with_values(start, gene, (np.arange(levels) + 0.5) / levels, encoding)
    current = encoding.to_unit(start.genomes)[0, gene]
    spread = 2 * (np.arange(count) + rng.random()) / count - 1
    values = current + np.abs(spread) ** 1.5 * np.where(spread < 0, -current, 1 - current)
    return _with_values(start, gene, values, encoding)


def at_local_minima(
    start: Population, gene: int, scored: Population, encoding: Encoding
) -> Genomes:
    """Copies of `start` with the gene at the local minima that are interpolated from `scored`."""
    values, rows = np.unique(encoding.to_unit(scored.genomes)[:, gene], return_index=True)
    cost = np.where(scored.violation > 0, np.inf, scored.cost)[rows]
    current = encoding.to_unit(start.genomes)[0, gene]
    return _with_values(start, gene, _interpolated_minima(values, cost, current), encoding)


def _with_values(start: Population, gene: int, values: Floats, encoding: Encoding) -> Genomes:
    """Other genes stay exactly as they are, unless they depend on this one, as shares do."""
    places = encoding.to_unit(start.genomes).repeat(len(values) + 1, axis=0)
    places[1:, gene] = values
    genomes = encoding.from_unit(places)
    return np.where(genomes[1:] == genomes[0], start.genomes, genomes[1:])


def _interpolated_minima(values: Floats, cost: Floats, current: float) -> Floats:
    """The lowest local minima, by parabolic interpolation, except the one around `current`."""
    left, middle, right = values[:-2], values[1:-1], values[2:]
    with np.errstate(all="ignore"):
        fall, rise = cost[:-2] - cost[1:-1], cost[2:] - cost[1:-1]
        before, after = left - middle, right - middle
        shift = (fall * after**2 - rise * before**2) / (2 * (fall * after - rise * before))
    is_minimum = (
        (fall > 0) & (rise >= 0) & np.isfinite(shift) & ((current < left) | (current > right))
    )
    lowest: Floats = (middle + shift)[is_minimum][cost[1:-1][is_minimum].argsort()[:MAX_MINIMA]]
    return lowest
