"""The options, state and restarts of cma, which its generational and steady forms share."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import Search, State, SteadyState
from evoframe.algorithms.gaussian import Gaussian, fold, unfold, usual_size
from evoframe.algorithms.steady.scan import Scan
from evoframe.algorithms.unit_cube import places_of
from evoframe.algorithms.warm_start import fitted
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.encodings import Encoding

MOST_COUPLED = 100
"""Past this many numbers, a full covariance matrix costs more than it teaches."""
LEAST_SAMPLE, MOST_GROWTH = 4, 64
PROBES = 4
"""A scan is over when this many genes have gained nothing, or after a gain, `PERSISTENCE`."""
PERSISTENCE = 10
WIDE_SIGMA, NEAR_SIGMA, POLISHING_SIGMA = 0.2, 0.005, 0.001
STAGNANT = 8
"""It restarts when it is no better than this many windows of generations ago."""


@dataclass(frozen=True)
class CMAState(State):
    gaussian: Gaussian
    best: Population
    """The best so far, over all restarts."""
    recent: Floats
    """The violation and cost of the best in each of the latest generations since the restart."""
    restarts: int = 0
    converged_best: Population | None = None
    """The best so far when the Gaussian last converged."""
    scanning: int = 0
    """How many more genes may fail before the scan is over. 0 while the Gaussian searches."""
    scanned: int = 0
    # The rest is for `ask` and `tell`.
    steps: Floats | None = None
    """Drawn at right angles to each other, and yet to be used."""
    arrived: Population | None = None
    """The samples for the next update, with their points as traits."""
    under_way: int = 0
    """How many genomes were being scored after the latest `ask`."""
    scan: Scan | None = None
    centres: int = 0
    """Under noise, how many more times the centre is to be scored."""

    def log(self) -> dict[str, float]:
        gaussian = self.gaussian
        return {"sigma": gaussian.reach, "offspring": gaussian.size, "restarts": self.restarts}


class BaseCMA(SteadyState[CMAState]):
    keeps_survivors = False

    sigma: float | None = Field(
        None,
        gt=1e-12,
        le=1,
        description="The first step as a share of the range; else 0.2, or 0.005 from initial",
    )
    diagonal: bool | None = Field(
        None, description="Learn the scales alone, which is quicker; the default past 100 numbers"
    )
    restart: bool = Field(True, description="When converged, start afresh with twice as many")
    scan: bool = Field(True, description="Before a restart, mutate the best one gene at a time")

    def begin(self, search: Search) -> CMAState:
        if search.size < LEAST_SAMPLE:
            raise UsageError(f"cma needs a population of at least {LEAST_SAMPLE}.")
        initial = places_of(search.initial, search.encoding)  # which refuses an unfit encoding
        none = search.empty_population()
        known = search.known[search.known.violation < np.inf] if search.known else none
        middle = np.full(search.encoding.dimension, 0.5)
        gaussian = self._gaussian(middle, WIDE_SIGMA, search.size)
        if len(known) >= LEAST_SAMPLE:
            gaussian = fitted(gaussian, places_of(known.genomes, search.encoding))
        elif len(initial):
            gaussian = self._gaussian(initial[0], NEAR_SIGMA, search.size)
        gaussian = replace(gaussian, sigma=self.sigma or gaussian.sigma)
        return CMAState(none, gaussian, known[:1], np.empty((0, 2)), centres=int(search.noisy))

    def finished(self, state: CMAState, search: Search) -> bool:
        if self.restart:
            return False
        return state.gaussian.is_spent if search.noisy else has_converged(state)

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def default_size(self, encoding: Encoding) -> int:
        return usual_size(encoding.dimension)

    def patience(self, search: Search) -> int:
        return 20 + (1000 + 200 * min(search.encoding.dimension, MOST_COUPLED)) // search.size

    def _converged(self, state: CMAState, search: Search) -> CMAState:
        """With a scan due, if the best is a new one."""
        is_new = state.converged_best is None or state.best.key() < state.converged_best.key()
        scanning = probes(state.best, search, PROBES) * (self.scan and is_new)
        return replace(state, converged_best=state.best, scanning=scanning)

    def _restart(self, state: CMAState, search: Search) -> CMAState:
        """A small Gaussian at the best if the scan has moved it, or else a larger one anywhere."""
        assert state.converged_best is not None
        if state.best.key() < state.converged_best.key():
            centre = places_of(state.best.genomes, search.encoding)[0]
            gaussian = self._gaussian(centre, POLISHING_SIGMA, search.size)
        else:
            size = _grown_size(state.gaussian, search)
            centre = search.rng.uniform(0.1, 0.9, search.encoding.dimension)
            gaussian = self._gaussian(centre, self.sigma or WIDE_SIGMA, size)
        state = replace(state, gaussian=gaussian, recent=state.recent[:0], arrived=None)
        return replace(state, restarts=state.restarts + 1)

    def _gaussian(self, centre: Floats, sigma: float, size: int) -> Gaussian:
        length = len(centre)
        diagonal = length > MOST_COUPLED if self.diagonal is None else self.diagonal
        return Gaussian.around(
            unfold(centre), sigma, max(size, LEAST_SAMPLE), diagonal and length > 1
        )


def recorded(state: CMAState, samples: Population, search: Search) -> CMAState:
    """With the ranked samples of the latest update as the population."""
    gaussian, best = state.gaussian, (state.best + samples[:1]).best()
    if (
        search.known
        and len(search.known) < LEAST_SAMPLE
        and (state.restarts, gaussian.age) == (0, 1)
        and best.key() < samples.key()
    ):  # So few known scores tell nothing, until they prove better than the first samples.
        gaussian = _moved_to(best, gaussian, search)
    recent = np.concatenate((state.recent, [samples.key()]))[-STAGNANT * _window(gaussian) :]
    return replace(state, population=samples, gaussian=gaussian, best=best, recent=recent)


def _moved_to(best: Population, gaussian: Gaussian, search: Search) -> Gaussian:
    return replace(gaussian, mean=unfold(places_of(best.genomes, search.encoding)[0]))


def with_outsiders(state: CMAState, scored: Population, search: Search) -> CMAState:
    """After scores that are not of its own samples. It moves to one that is the best so far."""
    best = scored.best()
    if best.key()[0] == np.inf or (state.best and state.best.key() <= best.key()):
        return state
    if search.noisy and state.gaussian.age:
        return state
    return replace(state, best=best, gaussian=_moved_to(best, state.gaussian, search))


def centre_repeats(gaussian: Gaussian) -> int:
    return gaussian.size // 8 + 1


def noisy_answer(centre: Population, others: Population) -> Population:
    """Under noise the answer is the centre, which averages luck away, unless it is infeasible."""
    return centre[:1] if centre.key()[0] <= others.key()[0] else others[:1]


def grown_if_stalled(state: CMAState, samples: Population, search: Search) -> CMAState:
    """Under noise, when the median sample has stopped improving, there are more and wider ones."""
    gaussian = state.gaussian
    recent = np.concatenate((state.recent, [samples.key(len(samples) // 2)]))[-_window(gaussian) :]
    early, _, late = (part.sum(axis=0).tolist() for part in np.split(recent[len(recent) % 3 :], 3))
    if len(recent) == _window(gaussian) and late >= early:
        size = _grown_size(gaussian, search)
        gaussian, recent = replace(gaussian, size=size, sigma=2 * gaussian.sigma), recent[:0]
    return replace(state, gaussian=gaussian, recent=recent)


def rounded_off(gaussian: Gaussian) -> Gaussian:
    """Noise drives the shape astray. One that can go no further starts anew at the same centre."""
    if not gaussian.is_spent:
        return gaussian
    sigma = float(np.clip(gaussian.sigma * np.median(gaussian.axes[0]), 1e-14, WIDE_SIGMA))
    centre = unfold(fold(gaussian.mean))
    return Gaussian.around(centre, sigma, gaussian.size, gaussian.shape.ndim == 1)


def probes(best: Population, search: Search, usual: int) -> int:
    """The Gaussian stops trying choices, whole numbers and shares of 0: then scan every gene."""
    encoding = search.encoding
    has_zeros = not best.genomes[:, encoding.free_genes].all()
    is_partial = not (has_zeros or 0 < encoding.real_share < 1)
    return min(usual, encoding.dimension) if is_partial else encoding.dimension


def _grown_size(gaussian: Gaussian, search: Search) -> int:
    return min(2 * gaussian.size, MOST_GROWTH * search.size)


def _window(gaussian: Gaussian) -> int:
    return 10 + 10 * min(len(gaussian.mean), MOST_COUPLED) // gaussian.size


def has_converged(state: CMAState) -> bool:
    """Whether the samples have stopped improving, or gain too little to catch the best so far."""
    if state.gaussian.is_spent:
        return True
    window = _window(state.gaussian)
    column = 0 if state.recent[-window:, 0].any() else 1
    bests = state.recent[:, column]
    recent = bests[-window:]
    if len(recent) < window or not np.isfinite(recent).all():
        return False
    if len(bests) == STAGNANT * window and np.median(recent) >= np.median(bests[:window]):
        return True
    behind = recent.min() - state.best.key()[column]
    return bool(np.ptp(recent) <= max(1e-12 * abs(recent[-1]), 0.05 * behind))
