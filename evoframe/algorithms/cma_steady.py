"""Steady-state cma: it updates whenever enough samples have come back."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.cma_base import (
    MIN_SAMPLE,
    PERSISTENCE,
    WIDE_SIGMA,
    BaseCMA,
    CMAState,
    has_converged,
    probes,
    with_outsiders,
)
from evoframe.algorithms.cma_noise import (
    adapted,
    centre_repeats,
    grown_if_stalled,
    noisy_answer,
    rounded_off,
)
from evoframe.algorithms.gaussian import fold, unfold
from evoframe.algorithms.mixed import unordered
from evoframe.algorithms.scan import MERGES, Scan
from evoframe.algorithms.screening import screened
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Floats
from evoframe.core.encoding import Encoding
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood

PENDING_SHARE = 1 / 3
"""An update waits for this share of the samples under way, so that few are many updates old."""
MAX_SCANNED = 100
"""The genes that a scan takes at once, since all their trials are held in the state."""
SCAN, CENTRE = -1, -2
"""A sample's traits are the restarts so far, its point and its step. Others begin with these."""


class SteadyCMA(BaseCMA):
    def ask(
        self, state: CMAState, count: int, pending: int, search: Search
    ) -> tuple[CMAState, Brood]:
        state = self._advance_scan(state, pending, search)
        gaussian, scan, trials = state.gaussian, state.scan, search.initial[:0]
        if scan:
            scan, trials = scan.take(count)
        centres = min(state.centres, 1)
        wanted = count - len(trials)
        steps = np.empty((0, len(gaussian.mean))) if state.steps is None else state.steps
        if len(steps) < wanted:
            more = screened(state, state.seen, max(wanted - len(steps), gaussian.size), search)
            steps = np.concatenate((steps, more))
        encoding, sources = search.encoding, np.full(wanted, state.restarts)
        points = state.completed(gaussian.points_at(steps[:wanted]), encoding, search.rng)
        if centres:
            points[:1], sources[:1] = state.centre(encoding), CENTRE
        genomes = np.concatenate((genomes_at(fold(points), encoding), trials))
        traits = np.full((count, 1 + 2 * encoding.dimension), float(SCAN))
        moves = gaussian.moves_to(state.spanned(points, encoding))
        own = np.column_stack((sources, points, moves))
        traits[:wanted, : own.shape[1]] = own
        state = replace(state, steps=steps[wanted:], scan=scan, centres=state.centres - centres)
        return replace(state, under_way=pending + count), Brood(genomes, traits)

    def tell(self, state: CMAState, scored: Population, search: Search) -> CMAState:
        traits, scored = scored.traits, scored.carrying(None)
        if not len(state.population):
            state = replace(state, population=scored.ranked()[: search.size])
        if traits is None:
            state = with_outsiders(state, scored, search)
            points = unfold(places_of(scored.genomes, search.encoding))
            remoteness = state.gaussian.remoteness(state.spanned(points, search.encoding))
            usable = (remoteness <= 1) & (state.under_way > 0)
        else:
            state = _with_own(state, scored, traits[:, 0])
            points = _brought_forward(traits[:, 1:], state, search.encoding)
            usable = traits[:, 0] == state.restarts
        arrived = scored.carrying(points)[usable]
        arrived = state.arrived + arrived if state.arrived else arrived
        # Where scores come in groups, the update is after the group that ends nearest to its size.
        wanted = max(state.gaussian.size, PENDING_SHARE * state.under_way) - usable.sum() // 2
        if len(arrived) < max(wanted, MIN_SAMPLE):
            return replace(state, arrived=arrived)
        return self._update(replace(state, arrived=None), arrived.ranked(), search)

    def _update(self, state: CMAState, arrived: Population, search: Search) -> CMAState:
        """A generation's update, from samples that may have been drawn a few updates ago."""
        assert arrived.traits is not None
        gaussian, samples = state.gaussian, arrived.carrying(None)
        points = gaussian.clipped(state.spanned(arrived.traits, search.encoding))
        state = adapted(state, points, search)
        # Large updates widen it fast.
        state = replace(state, gaussian=state.gaussian.narrowed(max(self.sigma or 0, WIDE_SIGMA)))
        state = state.told(samples.genomes, arrived.traits, search.encoding)
        if search.noisy:
            state = grown_if_stalled(state, samples, search)
            gaussian = rounded_off(state.gaussian) if self.restart else state.gaussian
            population = noisy_answer(state.population, samples)
            return replace(
                state, gaussian=gaussian, population=population, centres=centre_repeats(gaussian)
            )
        state = self._recorded(state, samples, search)
        if not (self.restart and has_converged(state)):
            return state
        state = self._converged(state, search)
        return (self._begin_scan if state.scanning else self._restart)(state, search)

    def _begin_scan(self, state: CMAState, search: Search) -> CMAState:
        """The restart does not wait for the scan: it takes the workers that the scan leaves."""
        state = self._restart(replace(state, converged_best=state.best), search)
        return _with_scan(replace(state, scanning=0), state.best, state.scanning, search)

    def _advance_scan(self, state: CMAState, pending: int, search: Search) -> CMAState:
        """Start the scan's next round if one is over, and after a gain, scan the next genes."""
        if state.scanning:  # as `step` has left it
            return self._begin_scan(state, search)
        scan = state.scan
        if scan is None or not scan.round_is_over(pending):
            return state
        if scan.round < MERGES:
            return replace(state, scan=scan.next_round(search))
        best, state = scan.best, replace(state, scan=None)
        if best.key() < scan.start.key():
            return _with_scan(state, best, probes(best, search, PERSISTENCE), search)
        assert state.converged_best is not None
        return self._restart(state, search) if best.key() < state.converged_best.key() else state


def _brought_forward(traits: Floats, state: CMAState, encoding: Encoding) -> Floats:
    """Halfway between where late samples lay, and where their steps would lead now.

    The first alone pulls the mean back and shrinks the steps. The second ignores what was scored.
    """
    points, moves = traits[:, : encoding.dimension].copy(), traits[:, encoding.dimension :]
    gaussian, genes = state.gaussian, state.genes(encoding)
    now = gaussian.mean + gaussian.sigma * gaussian.scales * moves[:, : len(gaussian.mean)]
    halfway = (points[:, genes] + now) / 2
    points[:, genes] = np.where(unordered(encoding)[genes], points[:, genes], halfway)
    return points


def _with_own(state: CMAState, scored: Population, sources: Floats) -> CMAState:
    """Take in scores that it asked for: a new best, the scan's trials, and the centre's."""
    if not state.best or scored.best().key() < state.best.key():
        state = replace(state, best=scored.best())
    if state.scan and (sources == SCAN).any():
        tried = state.scan.tried + scored[sources == SCAN]
        state = replace(state, scan=replace(state.scan, tried=tried))
    for row in np.flatnonzero(sources == CENTRE).tolist():
        centre = _averaged(scored[row : row + 1], state.population[:1])
        state = replace(state, population=noisy_answer(centre, state.population))
    return state


def _with_scan(state: CMAState, start: Population, count: int, search: Search) -> CMAState:
    turns = (state.scanned + np.arange(min(count, MAX_SCANNED))) % search.encoding.dimension
    scan = Scan.of(start, search.encoding.free_genes[turns], search)
    return replace(state, scan=scan, scanned=int(turns[-1]) + 1)


def _averaged(new: Population, old: Population) -> Population:
    """The new score, in a mean with the old ones if they are of the same genome."""
    if old.repeats is None or not np.array_equal(new.genomes, old.genomes):
        return new
    repeats = old.repeats + 1
    cost = (old.cost * old.repeats + new.cost) / repeats
    violation = (old.violation * old.repeats + new.violation) / repeats
    return Population(new.genomes, cost, violation, repeats=repeats)
