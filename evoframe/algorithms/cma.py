"""CMA-ES with bounds and restarts, and one-gene mutations before each restart."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from evoframe.algorithms.base import Algorithm, Search, State
from evoframe.algorithms.gaussian import Gaussian, fold, unfold, usual_size
from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Rounds
from evoframe.encodings import Encoding
from evoframe.operators.scanning import scan_gene

MOST_COUPLED = 100
"""Past this many numbers, a full covariance matrix costs more than it teaches."""
LARGEST_UPDATE = 20_000_000
"""The numbers that cmaes may hold to update a full matrix: one matrix for each candidate."""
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

    def log(self) -> dict[str, float]:
        gaussian = self.gaussian
        return {"sigma": gaussian.reach, "offspring": gaussian.size, "restarts": self.restarts}


class CMA(Algorithm[CMAState]):
    """CMA-ES, for real numbers: it learns their scales and how they depend on each other."""

    name = "cma"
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

    def start(self, search: Search) -> Rounds[CMAState]:
        if search.size < LEAST_SAMPLE:
            raise UsageError(f"cma needs a population of at least {LEAST_SAMPLE}.")
        centre, given = np.full(search.encoding.length, 0.5), None
        if len(search.encoding.to_unit(search.initial)):  # which refuses an unfit encoding
            given = yield search.improving(search.initial)
            centre = search.encoding.to_unit(given.best().genomes)[0]
        sigma = self.sigma or (NEAR_SIGMA if given else WIDE_SIGMA)
        gaussian = self._gaussian(centre, sigma, search.size)
        gaussian, population = yield from _generation(gaussian, search)
        best = (given + population if given else population).best()
        return CMAState(population, gaussian, best, np.array([population.key()]))

    def step(self, state: CMAState, search: Search) -> Rounds[CMAState]:
        if state.scanning:
            state = yield from _scan(state, search)
            return state if state.scanning else self._restart(state, search)
        gaussian = _rounded_off(state.gaussian) if search.noisy else state.gaussian
        gaussian, population = yield from _generation(gaussian, search)
        if search.noisy:
            return (yield from _under_noise(state, gaussian, population, search))
        best = population[:1] if population.key() < state.best.key() else state.best
        recent = np.concatenate((state.recent, [population.key()]))[-STAGNANT * _window(gaussian) :]
        state = replace(state, population=population, gaussian=gaussian, best=best, recent=recent)
        if not (self.restart and _has_converged(state)):
            return state
        is_new = state.converged_best is None or best.key() < state.converged_best.key()
        state = replace(
            state, converged_best=best, scanning=_probes(search, PROBES) * (self.scan and is_new)
        )
        return state if state.scanning else self._restart(state, search)

    def finished(self, state: CMAState, search: Search) -> bool:
        if self.restart:
            return False
        return state.gaussian.is_spent if search.noisy else _has_converged(state)

    def slots(self, search: Search) -> set[str]:
        return {*self.operators(), "improve"}

    def default_size(self, encoding: Encoding) -> int:
        return usual_size(encoding.length)

    def patience(self, search: Search) -> int:
        return 20 + (1000 + 200 * min(search.encoding.length, MOST_COUPLED)) // search.size

    def _restart(self, state: CMAState, search: Search) -> CMAState:
        """A small Gaussian at the best if the scan has moved it, or else a larger one anywhere."""
        assert state.converged_best is not None
        if state.best.key() < state.converged_best.key():
            centre = search.encoding.to_unit(state.best.genomes)[0]
            gaussian = self._gaussian(centre, POLISHING_SIGMA, search.size)
        else:
            size = _grown_size(state.gaussian, search)
            centre = search.rng.uniform(0.1, 0.9, search.encoding.length)
            gaussian = self._gaussian(centre, self.sigma or WIDE_SIGMA, size)
        return replace(
            state, gaussian=gaussian, recent=state.recent[:0], restarts=state.restarts + 1
        )

    def _gaussian(self, centre: Floats, sigma: float, size: int) -> Gaussian:
        length = len(centre)
        costly = length > MOST_COUPLED or size * length**2 > LARGEST_UPDATE
        diagonal = costly if self.diagonal is None else self.diagonal
        return Gaussian.around(
            unfold(centre), sigma, max(size, LEAST_SAMPLE), diagonal and length > 1
        )


def _generation(gaussian: Gaussian, search: Search) -> Rounds[tuple[Gaussian, Population]]:
    points = gaussian.sample(search.rng)
    # After a local search, a point ranks by where it has led.
    scored = yield search.improving(search.encoding.from_unit(fold(points)))
    order = scored.order()
    return gaussian.told(points[order]), scored[order]


def _under_noise(
    state: CMAState, gaussian: Gaussian, sampled: Population, search: Search
) -> Rounds[CMAState]:
    """The answer is the centre, which averages the luck away. When it stalls, sample more."""
    repeats = gaussian.size // 8 + 1
    genomes = search.encoding.from_unit(fold(gaussian.mean[None]))
    if hasattr(search.toolbox, "improve"):
        genomes = (yield search.improving(genomes)).genomes
    scored = yield genomes.repeat(repeats, axis=0)
    centre = Population(scored.genomes[:1], scored.cost.mean()[None], scored.violation.mean()[None])
    recent = np.concatenate((state.recent, [sampled.key(len(sampled) // 2)]))[-_window(gaussian) :]
    early, _, late = (part.sum(axis=0).tolist() for part in np.split(recent[len(recent) % 3 :], 3))
    if len(recent) == _window(gaussian) and late >= early:
        size = _grown_size(gaussian, search)
        gaussian, recent = replace(gaussian, size=size, sigma=2 * gaussian.sigma), recent[:0]
    population = centre if centre.key()[0] <= sampled.key()[0] else sampled[:1]  # on a constraint
    return replace(state, population=population, gaussian=gaussian, recent=recent)


def _rounded_off(gaussian: Gaussian) -> Gaussian:
    """Noise drives the shape astray. One that can go no further starts anew at the same centre."""
    if not gaussian.is_spent:
        return gaussian
    sigma = float(np.clip(gaussian.sigma * np.median(gaussian.axes[0]), 1e-14, WIDE_SIGMA))
    centre = unfold(fold(gaussian.mean))
    return Gaussian.around(centre, sigma, gaussian.size, gaussian.shape.ndim == 1)


def _scan(state: CMAState, search: Search) -> Rounds[CMAState]:
    encoding, best = search.encoding, state.best
    gene = state.scanned % encoding.length
    tried = yield from scan_gene(best, gene, search.size, encoding=encoding, rng=search.rng)
    population = (best + tried).ranked()[: search.size]
    gained = population.key() < best.key()
    scanning = _probes(search, PERSISTENCE) if gained else state.scanning - 1
    return replace(
        state, population=population, best=population[:1], scanning=scanning, scanned=gene + 1
    )


def _probes(search: Search, usual: int) -> int:
    """The Gaussian soon stops trying choices and whole numbers, so with those, scan every gene."""
    length = search.encoding.length
    return length if 0 < search.encoding.real_share < 1 else min(usual, length)


def _grown_size(gaussian: Gaussian, search: Search) -> int:
    return min(2 * gaussian.size, MOST_GROWTH * search.size)


def _window(gaussian: Gaussian) -> int:
    return 10 + 10 * min(len(gaussian.mean), MOST_COUPLED) // gaussian.size


def _has_converged(state: CMAState) -> bool:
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
