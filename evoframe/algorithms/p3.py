"""Linkage learning by Goldman and Punch's parameter-less population pyramid (2014)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State, with_record
from evoframe.algorithms.linkage import draw_linkage, with_donations
from evoframe.arrays import Genomes, Ints, Mask
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators import is_new
from evoframe.operators.climbing import changed_at
from evoframe.operators.walk import TAG, Walk, random_starts, rises_of

MOST_DONORS = 200
"""A level keeps its latest so many, which bounds the time that its tree takes."""
CLIMBING = -1
UNSCORED = math.inf, math.inf


@dataclass(frozen=True)
class P3State(State):
    walk: Walk
    pyramid: tuple[Genomes, ...]
    """Local optima at the bottom, and on each level those that the one below has improved."""
    genes: Ints
    """While it climbs, the genes that it has yet to change. While it mixes, those of `groups`."""
    groups: Mask
    """The linked genes that it has yet to take from a donor on its level."""
    level: int = CLIMBING
    mark: tuple[float, float] = UNSCORED
    """Its violation and cost when this sweep or level began."""
    record: tuple[float, float] = UNSCORED
    """Those of the best so far when this start began."""
    starts: int = 0

    def log(self) -> dict[str, float]:
        return {"restarts": self.starts, "levels": len(self.pyramid)}

    @property
    def is_busy(self) -> bool:
        return bool(len(self.genes if self.level == CLIMBING else self.groups) or self.walk.merged)


class P3(InBatches[P3State]):
    """Linkage learning (P3): it climbs from many starts, and mixes genes that vary together.

    This is the parameter-less population pyramid, for discrete encodings.

    Examples
    --------
    >>> def traps(bits):  # In a block of four, each 1 costs a point, unless all are 1.
    ...     return sum(4 if ones == 4 else 3 - ones for ones in bits.reshape(-1, 4).sum(axis=1))
    >>> ef.maximize(traps, ef.Bits(16), algorithm=ef.P3(), max_evaluations=3000, seed=1).fitness
    16.0
    """

    name = "p3"
    learns_from_others = True
    rounds = 6

    def default_size(self, encoding: Encoding) -> int:
        return 16

    def patience(self, search: Search) -> int:
        return max(40 * search.encoding.neighbours, 1000) // search.size

    def begin(self, search: Search) -> P3State:
        if search.noisy or not search.encoding.discrete:
            raise UsageError(
                "p3 needs bits, choices, assignments or whole numbers, and no noise. Use ega."
            )
        none = search.empty_population()
        return P3State(none, Walk(none), (), np.empty(0, np.int64), np.empty((0, 0), bool))

    def ask(
        self, state: P3State, count: int, pending: int, search: Search
    ) -> tuple[P3State, Brood]:
        encoding, rng = search.encoding, search.rng
        while state.walk.has_started and not state.is_busy:
            state = _advanced(state, search)
        if not state.walk.has_started:
            return state, random_starts(count, state.starts, encoding, rng)
        here, room = state.walk.at.genomes, state.walk.room(count)
        genes, groups = state.genes, state.groups
        if state.level == CLIMBING:
            moved, genes = changed_at(here, genes[:room], encoding, rng), genes[room:]
        else:
            moved = with_donations(here, state.pyramid[state.level], genes, groups[:room], rng)
            moved, groups = moved[encoding.is_valid(moved)], groups[room:]
        if len(moved) < room:  # Copies cost no evaluation.
            moved = np.concatenate((moved, here.repeat(room - len(moved), axis=0)))
        walk, trials = state.walk.trying(moved, state.starts)
        return replace(state, walk=walk, genes=genes, groups=groups), trials

    def tell(self, state: P3State, scored: Population, search: Search) -> P3State:
        state = with_record(state, scored)
        if scored.traits is None and not (state.starts or state.walk.has_started):
            return replace(state, walk=Walk(state.population))
        if scored.traits is None or not (is_own := scored.traits[:, TAG] == state.starts).any():
            return state
        if not state.walk.has_started:
            return replace(state, walk=Walk(scored[is_own].best().carrying(None)))
        # Mixing takes ties. A climb does not, since it is to end.
        rises, takes_ties = np.array(rises_of(scored)), state.level != CLIMBING
        accepted = np.flatnonzero(is_own & (rises <= 0 if takes_ties else rises < 0)).tolist()
        return replace(state, walk=state.walk.after(scored, accepted, search.encoding))


def _advanced(state: P3State, search: Search) -> P3State:
    """After a sweep or a level: another sweep if it has gained, the next level, or a new start."""
    at, encoding, rng = state.walk.at, search.encoding, search.rng
    has_gained, state = at.key() < state.mark, replace(state, mark=at.key())
    if state.level == CLIMBING and has_gained:
        genes = np.resize(rng.permutation(encoding.free_genes), encoding.neighbours)
        return replace(state, genes=genes)
    level, pyramid = state.level + 1, list(state.pyramid)
    if (has_gained or not level) and all(is_new(at.genomes, each)[0] for each in pyramid):
        members = pyramid[level] if level < len(pyramid) else at.genomes[:0]
        pyramid[level : level + 1] = [np.concatenate((at.genomes, members))[:MOST_DONORS]]
    state = replace(state, pyramid=tuple(pyramid))
    if level < len(pyramid):
        genes, groups = draw_linkage(at.genomes, pyramid[level], rng)
        return replace(state, level=level, genes=genes, groups=groups)
    best = state.population  # A new one that it was told of, or given, is the next start.
    start = best if best.key() < min(state.record, at.key()) else best[:0]
    state = replace(state, walk=Walk(start), genes=state.genes[:0], level=CLIMBING)
    return replace(state, mark=UNSCORED, record=best.key(), starts=state.starts + 1)
