"""CMA-ES with bounds and restarts, and one-gene mutations before each restart."""

from evoframe.algorithms.base import Search
from evoframe.algorithms.cma_base import (
    MIN_SAMPLE,
    PERSISTENCE,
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
from evoframe.algorithms.cma_steady import SteadyCMA
from evoframe.algorithms.gaussian import fold
from evoframe.algorithms.screening import screened
from evoframe.algorithms.unit_cube import genomes_at
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Rounds
from evoframe.operators.scanning import scan_gene

__all__ = ["CMA", "MIN_SAMPLE"]


class CMA(SteadyCMA):
    """CMA-ES, for real numbers: it learns their scales and how they depend on each other.

    Parameters
    ----------
    sigma : float, optional
        The first step size, as a share of the range. By default 0.2, or 0.005 with `initial`.
    diagonal : bool, optional
        Learn only a scale for each variable, which is quicker. The default past 100 variables.
    restart : bool
        On convergence, restart with twice the population.
    scan : bool
        Before a restart, mutate the best candidate one variable at a time.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> ef.minimize(bowl, space, algorithm=ef.CMA(sigma=0.05), seed=1).best.round(2)
    array([2., 2., 2.])
    """

    name = "cma"

    def start(self, search: Search) -> Rounds[CMAState]:
        state = self.begin(search)
        if len(search.initial):
            state = with_outsiders(state, (yield search.improving(search.initial)), search)
        state, population = yield from _generation(state, search)
        return self._recorded(replace(state, centres=0), population, search)

    def step(self, state: CMAState, search: Search) -> Rounds[CMAState]:
        if state.scanning:
            state = yield from _scan(state, search)
        elif search.noisy:
            state = replace(state, gaussian=rounded_off(state.gaussian))
            state, samples = yield from _generation(state, search)
            state = grown_if_stalled(state, samples, search)
            centre = yield from _score_centre(state, search)
            return replace(state, population=noisy_answer(centre, samples))
        else:
            state, samples = yield from _generation(state, search)
            state = self._recorded(state, samples, search)
            if not (self.restart and has_converged(state)):
                return state
            state = self._converged(state, search)
        return state if state.scanning else self._restart(state, search)


def _generation(state: CMAState, search: Search) -> Rounds[tuple[CMAState, Population]]:
    encoding = search.encoding
    steps = screened(state, state.seen, state.gaussian.size, search)
    points = state.completed(state.gaussian.points_at(steps), encoding, search.rng)
    # After a local search, a point ranks by where it has led.
    scored = yield search.improving(genomes_at(fold(points), encoding))
    order = scored.order()
    points, scored = points.take(order, 0), scored[order]
    state = adapted(state, state.spanned(points, encoding), search)
    return state.told(scored.genomes, points, encoding), scored


def _score_centre(state: CMAState, search: Search) -> Rounds[Population]:
    genomes = genomes_at(fold(state.centre(search.encoding)), search.encoding)
    if hasattr(search.toolbox, "improve"):
        genomes = (yield search.improving(genomes)).genomes
    scored = yield genomes.repeat(centre_repeats(state.gaussian), axis=0)
    return Population(scored.genomes[:1], scored.cost.mean()[None], scored.violation.mean()[None])


def _scan(state: CMAState, search: Search) -> Rounds[CMAState]:
    encoding, best = search.encoding, state.best
    turn = state.scanned % encoding.dimension
    gene = encoding.free_genes[turn]
    tried = yield from scan_gene(best, gene, search.size, encoding=encoding, rng=search.rng)
    population = (best + tried).ranked()[: search.size]
    gained = population.key() < best.key()
    scanning = probes(best, search, PERSISTENCE) if gained else state.scanning - 1
    return replace(
        state, population=population, best=population[:1], scanning=scanning, scanned=turn + 1
    )
