"""The state of a local search that has many neighbours of its candidate scored at a time.

Each trial carries the candidate that it was made from. So an accepted change is not lost if the
search has moved on: it is merged with the other such changes, and they are tried together.
"""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.lazy import kernels

TAG, VIOLATION, COST, ORIGIN = range(4)
"""A trial's traits: a tag for the algorithm's use, and the score and genes of its origin."""


@dataclass(frozen=True)
class Walk:
    at: Population
    """Empty until a start has been scored."""
    merged: Population | None = None
    """The candidate with all accepted changes, and its cost if their effects add up."""

    @property
    def has_started(self) -> bool:
        return len(self.at) > 0 and self.at.key()[0] < np.inf

    def room(self, count: int) -> int:
        """How many of `count` trials are left beside the merged one."""
        return count - (self.merged is not None)

    def trying(self, moved: Genomes, tags: Ints | int, waits: bool = False) -> tuple["Walk", Brood]:
        """The changed copies of the present candidate as trials, and last the merged one.

        If the walk `waits` for all their scores, they need not carry its genes.
        """
        at, merged = self.at, self.merged
        genomes = moved if merged is None else np.concatenate((moved, merged.genomes))
        origin = at.genomes[:, : 0 if waits else None]
        traits = np.empty((len(genomes), ORIGIN + origin.shape[1]))
        traits[:, TAG], traits[:, VIOLATION:ORIGIN], traits[:, ORIGIN:] = tags, at.key(), origin
        if merged is not None:  # A rise that was accepted once is not tested again.
            traits[-1, COST] = max(merged.key()[1], at.key()[1])
        return self if merged is None else Walk(at), Brood(genomes, traits)

    def after(self, trials: Population, accepted: list[int], encoding: Encoding) -> "Walk":
        """Move to the best of the accepted rows, and merge the others' changes."""
        if not accepted:
            return self
        assert trials.traits is not None
        # The merged trial is the last, and wins ties.
        rows = np.array(accepted[::-1])
        if len(rows) > 1:
            rows = rows[np.lexsort((trials.cost[rows], trials.violation[rows]))]
        at, merged = self.at, self.merged or self.at
        traits, changed = trials.traits.take(rows, axis=0), trials.genomes.take(rows, axis=0)
        origins = (
            traits[:, ORIGIN:] if traits.shape[1] > ORIGIN else at.genomes.repeat(len(rows), 0)
        )
        origins, costs = origins.astype(changed.dtype, copy=False), trials.cost.take(rows).tolist()
        first = rows.item(0)
        if trials.key(first) <= at.key() or origins[0].tobytes() == at.genomes.tobytes():
            # What the walk has gained since that trial set out is one more change to merge.
            changed[0], costs[0] = merged.genomes[0], merged.key()[1]
            best = slice(first, first + 1)
            at = merged = Population(
                trials.genomes[best], trials.cost[best], trials.violation[best]
            )
        genomes, applied = merged.genomes.copy(), np.zeros(len(rows), bool)
        kernels.merge_changes(genomes, origins, changed, applied)
        if genomes.tobytes() == at.genomes.tobytes() or not encoding.is_valid(genomes)[0]:
            return Walk(at)
        steps = zip(costs, traits[:, COST].tolist(), applied.tolist(), strict=True)
        rise = sum(cost - before for cost, before, is_applied in steps if is_applied)
        return Walk(at, Population(genomes, np.array([merged.key()[1] + rise]), at.violation))


def random_starts(count: int, tag: int, encoding: Encoding, rng: Rng) -> Brood:
    """Random trials, which have no origin."""
    traits = np.full((count, ORIGIN + encoding.length), np.nan)
    traits[:, TAG] = tag
    return Brood(encoding.sample(count, rng), traits)


def rises_of(trials: Population) -> list[float]:
    """How much worse each is than its origin: infinitely, if by violation, or if it is a start."""
    rises: list[float] = _rises(trials).tolist()
    return rises


def no_worse(trials: Population) -> list[int]:
    """The rows that a climber accepts."""
    rows: list[int] = (_rises(trials) <= 0).nonzero()[0].tolist()
    return rows


def _rises(trials: Population) -> Floats:
    assert trials.traits is not None
    rises, before = np.empty(len(trials.cost)), trials.traits[:, VIOLATION:ORIGIN].copy()
    kernels.write_rises(trials.violation.copy(), trials.cost.copy(), before, rises)
    return rises
