"""The options, state and restarts of cma, which its generational and steady forms share."""

import math
from dataclasses import dataclass
from statistics import median

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import Search, SteadyState
from evoframe.algorithms.gaussian import Gaussian, usual_size
from evoframe.algorithms.mixed import MixedState, coarse, even_chances, is_mixed, ordered
from evoframe.algorithms.scan import Scan
from evoframe.algorithms.screening import remembered, screens
from evoframe.algorithms.unit_cube import levels_of, places_of
from evoframe.algorithms.warm_start import warmed
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.encodings import Encoding

MAX_COUPLED = 100
"""Past this many numbers, a full covariance matrix costs more than it teaches."""
MIN_SAMPLE, MAX_GROWTH = 4, 64
PROBES = 4
"""A coordinate scan ends when this many genes gain nothing, or `PERSISTENCE` after a gain."""
PERSISTENCE = 10
WIDE_SIGMA, NEAR_SIGMA, POLISHING_SIGMA = 0.2, 0.005, 0.001
SETTLED, SETTLED_GENES = 4, 32
"""Coarse genes are fixed once the best sample has kept them for this many generations, and
for this many summed over the genes."""
NOISY_SIZE, NOISY_FACTOR = 1.4, 2
"""Under noise, the population is 1.4 √(budget per gene), or with no budget twice the usual."""
SCREENED_FACTOR = 1.7
"""Whole numbers freeze later in a larger first population, and screening makes up for the cost."""
SMALL_RESTARTS = 0.75
"""After the first large restart, the share with the first population and a smaller step (BIPOP)."""
LEARNING_TIME = 50
"""About the evaluations, for each entry of the covariance matrix, that learning it takes."""
FIRST_SHARE, LATER_SHARE = 8.0, 4.0
"""Its weight in a portfolio with the budget for that: before its first restart, and after."""
STAGNANT = 8
"""It restarts when it is no better than this many windows of generations ago."""


@dataclass(frozen=True, kw_only=True)
class CMAState(MixedState):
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
    unchanged: int = 0
    """For how many generations the best sample has had the same coarse genes."""
    largest: int = 0
    """The largest population of a restart so far."""
    seen: Population | None = None
    """The latest samples, newest first, where a model screens the next ones."""
    # The rest is for `ask` and `tell`.
    steps: Floats | None = None
    """Orthogonal steps that have been drawn but not used yet."""
    arrived: Population | None = None
    """The samples for the next update, with their points as traits."""
    under_way: int = 0
    """How many genomes were being scored after the latest `ask`."""
    scan: Scan | None = None
    centres: int = 0
    """Under noise, how many more times the centre is to be scored."""
    skew_path: Floats | None = None
    """Under noise, how far the best and the worst samples have been from lying opposite."""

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
    restart: bool = Field(True, description="On convergence, restart with twice the population")
    scan: bool = Field(True, description="Before a restart, mutate the best one gene at a time")

    def begin(self, search: Search) -> CMAState:
        if search.size < MIN_SAMPLE:
            raise UsageError(f"cma needs a population of at least {MIN_SAMPLE}.")
        encoding, none = search.encoding, search.empty_population()
        places_of(search.initial, encoding)  # which refuses an unfit encoding
        known = search.known[search.known.violation < np.inf] if search.known else none
        state = CMAState(
            none,
            gaussian=self._gaussian(WIDE_SIGMA, self._first_size(search), encoding),
            categorical=even_chances(encoding),
            best=known[:1],
            recent=np.empty((0, 2)),
            centres=int(search.noisy),
        )
        if len(known) >= MIN_SAMPLE:
            state = warmed(state, places_of(known.genomes, encoding), encoding)
        elif len(search.initial):
            state = replace(state, gaussian=replace(state.gaussian, sigma=NEAR_SIGMA))
            state = state.moved_to(search.initial[:1], encoding, 1)
        sigma = self.sigma or state.gaussian.sigma
        return replace(state, gaussian=replace(state.gaussian, sigma=sigma))

    def finished(self, state: CMAState, search: Search) -> bool:
        if self.restart:
            return False
        return state.gaussian.is_spent if search.noisy else has_converged(state)

    def share(self, state: CMAState, search: Search) -> float:
        """It may gain nothing for a long time while it learns the covariance, and still win."""
        needed = LEARNING_TIME * search.encoding.dimension**2
        if (search.budget or math.inf) < needed or search.is_constrained(state.population):
            return 1.0
        return LATER_SHARE if state.restarts else FIRST_SHARE

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def default_size(self, encoding: Encoding) -> int:
        return usual_size(encoding.dimension)

    def patience(self, search: Search) -> int:
        return 20 + (1000 + 200 * min(search.encoding.dimension, MAX_COUPLED)) // search.size

    def _first_size(self, search: Search) -> int:
        """Under noise, a larger budget goes half into more samples and half into more updates."""
        if search.size != self.default_size(search.encoding):
            return search.size
        if not search.noisy:
            is_screened = screens(search) and levels_of(search.encoding).any()
            return int(search.size * (SCREENED_FACTOR if is_screened else 1))
        if search.budget is None:
            return NOISY_FACTOR * search.size
        size = int(NOISY_SIZE * math.sqrt(search.budget / search.encoding.dimension))
        return min(max(size, search.size), MAX_GROWTH * search.size)

    def _converged(self, state: CMAState, search: Search) -> CMAState:
        """The state after convergence, with a coordinate scan due if the best is new."""
        is_new = state.converged_best is None or state.best.key() < state.converged_best.key()
        scanning = probes(state.best, search, PROBES) * (self.scan and is_new)
        return replace(state, converged_best=state.best, scanning=scanning)

    def _restart(self, state: CMAState, search: Search) -> CMAState:
        """A small Gaussian at the best if the scan has moved it, or else a new one anywhere."""
        assert state.converged_best is not None
        encoding, polishes = search.encoding, state.best.key() < state.converged_best.key()
        if polishes:
            gaussian = self._gaussian(POLISHING_SIGMA, search.size, encoding)
        elif state.largest and search.rng.random() < SMALL_RESTARTS:
            sigma = (self.sigma or WIDE_SIGMA) / 100 ** search.rng.random()
            gaussian = self._gaussian(sigma, search.size, encoding)
        else:
            size = min(2 * max(state.largest, search.size), MAX_GROWTH * search.size)
            state = replace(state, largest=size)
            gaussian = self._gaussian(self.sigma or WIDE_SIGMA, size, encoding)
        if not polishes:
            gaussian = replace(gaussian, mean=search.rng.uniform(0.1, 0.9, len(gaussian.mean)))
        state = replace(state, gaussian=gaussian, categorical=even_chances(encoding), held=None)
        if not polishes:
            return _afresh(state)
        state = state.moved_to(state.best.genomes, encoding, 1)
        return self._held(state, state.best, search) if is_mixed(encoding) else _afresh(state)

    def _recorded(self, state: CMAState, samples: Population, search: Search) -> CMAState:
        """Record the ranked samples, and fix the coarse genes if they have settled."""
        encoding, before = search.encoding, state.population
        state = _with_samples(state, samples, search)
        if state.held is not None or not (self.restart and before and is_mixed(encoding)):
            return state
        genes = encoding.free_genes[coarse(encoding)]
        is_same = np.array_equal(samples.genomes[0, genes], before.genomes[0, genes])
        state = replace(state, unchanged=is_same * (state.unchanged + 1))
        if state.unchanged < max(SETTLED, SETTLED_GENES / len(genes)):
            return state
        return self._held(state, samples[:1], search)

    def _held(self, state: CMAState, best: Population, search: Search) -> CMAState:
        """Fix the coarse genes. The rest need a smaller population, unless the user chose one."""
        encoding, size = search.encoding, search.size
        if size <= self.default_size(encoding):
            size = min(size, usual_size(int(np.count_nonzero(~coarse(encoding)))))
        return _afresh(state.holding(best.genomes, encoding, size))

    def _gaussian(self, sigma: float, size: int, encoding: Encoding) -> Gaussian:
        """An isotropic Gaussian in the middle of the space."""
        length = int(ordered(encoding).sum())
        diagonal = length > MAX_COUPLED if self.diagonal is None else self.diagonal
        return Gaussian.around(np.full(length, 0.5), sigma, size, diagonal and length > 1)


def _afresh(state: CMAState) -> CMAState:
    """Count a restart, and forget the previous Gaussian's samples."""
    state = replace(state, recent=state.recent[:0], unchanged=0, steps=None, arrived=None)
    return replace(state, seen=None, restarts=state.restarts + 1)


def _with_samples(state: CMAState, samples: Population, search: Search) -> CMAState:
    gaussian, best = state.gaussian, state.best
    best = best if best and best.key() <= samples.key() else samples[:1]
    if (
        search.known
        and len(search.known) < MIN_SAMPLE
        and (state.restarts, gaussian.age) == (0, 1)
        and best.key() < samples.key()
    ):  # So few known scores tell nothing, until they prove better than the first samples.
        state = state.moved_to(best.genomes, search.encoding)
    recent = appended(state.recent, samples.key(), STAGNANT * window_of(gaussian))
    seen = remembered(state.seen, samples, search)
    return replace(state, population=samples, best=best, recent=recent, seen=seen)


def appended(recent: Floats, key: tuple[float, float], most: int) -> Floats:
    """The last `most` rows, with this violation and cost as the newest."""
    earlier = recent[1 - most :]
    rows = np.empty((len(earlier) + 1, 2))
    rows[:-1], (rows[-1, 0], rows[-1, 1]) = earlier, key
    return rows


def with_outsiders(state: CMAState, scored: Population, search: Search) -> CMAState:
    """Take in scores of other candidates than its samples, and move to a new best among them."""
    best = scored.best()
    if best.key()[0] == np.inf or (state.best and state.best.key() <= best.key()):
        return state
    if search.noisy and state.gaussian.age:
        return state
    return replace(state, best=best).moved_to(best.genomes, search.encoding)


def probes(best: Population, search: Search, usual: int) -> int:
    """How many genes to scan: all, if some are discrete or 0, as the Gaussian freezes those."""
    encoding = search.encoding
    has_zeros = not best.genomes[:, encoding.free_genes].all()
    is_partial = not (has_zeros or levels_of(encoding).any())
    return min(usual, encoding.dimension) if is_partial else encoding.dimension


def window_of(gaussian: Gaussian) -> int:
    return 10 + 10 * min(len(gaussian.mean), MAX_COUPLED) // gaussian.size


def has_converged(state: CMAState) -> bool:
    """Whether the samples have stopped improving, or gain too little to catch the best so far."""
    if state.gaussian.is_spent:
        return True
    window = window_of(state.gaussian)
    if len(state.recent) < window:
        return False
    violations, costs = state.recent[-window:].T.tolist()
    column, recent = (0, violations) if any(violations) else (1, costs)
    least, greatest = min(recent), max(recent)
    if not (math.isfinite(least) and math.isfinite(greatest)):
        return False
    is_full = len(state.recent) == STAGNANT * window
    if is_full and median(recent) >= median(state.recent[:window, column].tolist()):
        return True
    behind = least - state.best.key()[column]
    return bool(greatest - least <= max(1e-12 * abs(recent[-1]), 0.05 * behind))
