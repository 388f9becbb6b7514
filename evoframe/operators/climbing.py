"""Local search around the best candidate."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe.arrays import Genomes, Rng
from evoframe.population import Improve, Population, Rounds

if TYPE_CHECKING:
    from evoframe.encodings import Encoding
    from evoframe.operators.slots import Climb

MOST_ROUNDS = 8


def hill_climb(
    start: Population, trials: int, *, encoding: Encoding, rng: Rng
) -> Rounds[Population]:
    """Change one gene at a time and keep what is no worse, while that brings a gain.

    A round's trials are scored together. The next round starts from all their kept changes at
    once, and scores that guess as its first row.
    """
    best, guess = start, None
    length = start.genomes.shape[1]
    order = rng.choice(length, min(length, trials * MOST_ROUNDS), replace=False)
    for done in range(MOST_ROUNDS):
        base = best.genomes if guess is None else guess
        tried = base.repeat(trials, axis=0)
        rows = np.arange(guess is not None, trials)
        encoding.change(tried, rows, order[(done * trials + rows) % len(order)], rng)
        scored = yield tried

        before, winner = best.key(), scored.best()
        if winner.key() <= before:
            best = winner
        if guess is None and winner.key() >= before:
            break
        bar = before if guess is None else scored.key()
        guess = _merge(base, scored, bar, encoding) if bar <= before else None
    return best


def _merge(
    base: Genomes, scored: Population, bar: tuple[float, float], encoding: Encoding
) -> Genomes | None:
    """The base with every change that beat the bar, if there are several and they fit together."""
    violation, cost = bar
    better = (scored.violation < violation) | (scored.violation == violation) & (scored.cost < cost)
    if np.count_nonzero(better) < 2:
        return None
    kept = scored[better].ranked().genomes
    rows, genes = np.divmod(np.flatnonzero(kept != base), base.shape[1])
    # Of changes that touch the same gene, only the best is taken.
    first = np.full(base.shape[1], len(kept))
    np.minimum.at(first, genes, rows)
    taken = (np.bincount(rows, first[genes] != rows) == 0)[rows]
    merged = base.copy()
    merged[0, genes[taken]] = kept[rows[taken], genes[taken]]
    return merged if encoding.is_valid(merged)[0] else None


def climb_by(slot: str, **settings: Any) -> Climb:
    """A climber that sends the best candidate to the local search in the toolbox's `slot`."""
    return partial(_improve, slot=slot, settings=settings)


def _improve(
    start: Population,
    trials: int,
    *,
    encoding: Encoding,
    rng: Rng,
    slot: str,
    settings: dict[str, Any],
) -> Rounds[Population]:
    improved = yield Improve(start.genomes, slot, settings)
    return improved if improved.key() <= start.key() else start
