"""Linkage learning by Goldman and Punch's parameter-less population pyramid (2014)."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State, with_record
from evoframe.algorithms.linkage import donate_groups, draw_linkage
from evoframe.arrays import Genomes, Ints, Mask
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators import is_new
from evoframe.operators.climbing import changed_at
from evoframe.operators.walk import TAG, Walk, random_starts, rises_of

MAX_DONORS = 200
"""A level keeps only its latest candidates, which bounds the time to build its linkage tree."""
CLIMBING = -1
"""The `level` during the hill climb, which comes before the mixing with the pyramid's levels."""
UNSCORED = math.inf, math.inf


@dataclass(frozen=True)
class P3State(State):
    walk: Walk
    """The current candidate."""
    pyramid: tuple[Genomes, ...]
    """Local optima at the bottom, and on each level the candidates that the one below improved."""
    genes: Ints
    """While climbing, the genes that are still to be changed. While mixing, those of `groups`."""
    groups: Mask
    """The groups of linked genes that are still to be taken from a donor on the current level."""
    level: int = CLIMBING
    mark: tuple[float, float] = UNSCORED
    """The current candidate's violation and cost when this sweep or level began."""
    record: tuple[float, float] = UNSCORED
    """The violation and cost of the best so far at the latest restart."""
    starts: int = 0
    """The number of restarts. Trials carry it, so that late ones can be ignored."""

    def log(self) -> dict[str, float]:
        return {"restarts": self.starts, "levels": len(self.pyramid)}

    @property
    def is_busy(self) -> bool:
        return bool(len(self.genes if self.level == CLIMBING else self.groups) or self.walk.merged)


class P3(InBatches[P3State]):
    """Linkage learning (P3): multi-start hill climbing that recombines groups of linked genes.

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
            state = _advance(state, search)
        if not state.walk.has_started:
            return state, random_starts(count, state.starts, encoding, rng)
        here, room = state.walk.at.genomes, state.walk.room(count)
        genes, groups = state.genes, state.groups
        if state.level == CLIMBING:
            moved, genes = changed_at(here, genes[:room], encoding, rng), genes[room:]
        else:
            moved = donate_groups(here, state.pyramid[state.level], genes, groups[:room], rng)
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
        # Mixing accepts ties. A climb does not, or it might never end.
        deltas, takes_ties = np.array(rises_of(scored)), state.level != CLIMBING
        accepted = np.flatnonzero(is_own & (deltas <= 0 if takes_ties else deltas < 0)).tolist()
        return replace(state, walk=state.walk.after(scored, accepted, search.encoding))


def _advance(state: P3State, search: Search) -> P3State:
    """Sweep again after an improving sweep. Otherwise go to the next level, or restart."""
    at, encoding, rng = state.walk.at, search.encoding, search.rng
    has_improved, state = at.key() < state.mark, replace(state, mark=at.key())
    if state.level == CLIMBING and has_improved:
        genes = np.resize(rng.permutation(encoding.free_genes), encoding.neighbours)
        return replace(state, genes=genes)
    level, pyramid = state.level + 1, list(state.pyramid)
    if (has_improved or not level) and all(is_new(at.genomes, each)[0] for each in pyramid):
        members = pyramid[level] if level < len(pyramid) else at.genomes[:0]
        pyramid[level : level + 1] = [np.concatenate((at.genomes, members))[:MAX_DONORS]]
    state = replace(state, pyramid=tuple(pyramid))
    if level < len(pyramid):
        genes, groups = draw_linkage(at.genomes, pyramid[level], rng)
        return replace(state, level=level, genes=genes, groups=groups)
    best = state.population  # If a new best has come from elsewhere, restart from that.
    start = best if best.key() < min(state.record, at.key()) else best[:0]
    state = replace(state, walk=Walk(start), genes=state.genes[:0], level=CLIMBING)
    return replace(state, mark=UNSCORED, record=best.key(), starts=state.starts + 1)
