"""Pre-selection for cma: a quadratic surrogate of its latest samples picks some of the next."""

from collections.abc import Callable

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.gaussian import fold
from evoframe.algorithms.mixed import MixedState
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Floats
from evoframe.core.population import Population

MAX_GENES, MAX_EVALUATIONS = 20, 500
"""With more genes, or more evaluations per gene, the model costs more time than it saves."""
MIN_POINTS, MAX_POINTS = 1.1, 2
"""How many samples the model is fitted to, per coefficient."""
TRIALS, CHOSEN = 200, 0.25
"""The model ranks this many trials, and the best of them make up this fraction of the samples."""
BEST_WEIGHT = 20
"""In the fit, the best sample's error counts this many times as much as the worst one's."""


def screens(search: Search) -> bool:
    """Whether this search uses pre-selection."""
    genes = search.encoding.dimension
    is_short = 0 < (search.budget or 0) <= MAX_EVALUATIONS * genes
    return is_short and genes <= MAX_GENES and not search.noisy


def remembered(seen: Population | None, samples: Population, search: Search) -> Population | None:
    """The latest samples, for the model. None after a misleading violation or failure."""
    if not screens(search) or samples.violation.any() or not np.abs(samples.cost).max() < 1e100:
        return None
    most = max(MAX_POINTS * _coefficients(search.encoding.dimension), 2 * len(samples))
    return (samples + seen if seen else samples)[:most]


def screened(state: MixedState, seen: Population | None, count: int, search: Search) -> Floats:
    """Steps for the Gaussian. The first are those with the lowest predicted cost."""
    gaussian, encoding = state.gaussian, search.encoding
    steps, needed = gaussian.draw(count, search.rng), _coefficients(len(gaussian.mean))
    if not seen or len(seen) < MIN_POINTS * needed:
        return steps
    seen = seen[: max(MAX_POINTS * needed, 2 * count)].ranked()
    model = _fit_quadratic(state.spanned(places_of(seen.genomes, encoding), encoding), seen.cost)
    trials = search.rng.standard_normal((max(TRIALS, count), steps.shape[1]))
    points = state.completed(gaussian.points_at(trials), encoding, None)
    # Judge them as they would be evaluated, with their integers rounded.
    places = places_of(genomes_at(fold(points), encoding), encoding)
    chosen = model(state.spanned(places, encoding)).argsort()[: round(CHOSEN * count)]
    steps[: len(chosen)] = trials[chosen]
    return steps


def _fit_quadratic(places: Floats, costs: Floats) -> Callable[[Floats], Floats]:
    """Fit by weighted least squares to points sorted best first, in their principal axes."""
    _, spreads, axes = np.linalg.svd(places - places[0], full_matrices=False)
    varied = spreads > 1e-7 * spreads[0]
    whitening = axes[varied].T / spreads[varied] * len(places) ** 0.5
    first, second = np.triu_indices(whitening.shape[1] + 1)

    def terms(others: Floats) -> Floats:
        offsets = np.column_stack((np.ones(len(others)), (others - places[0]) @ whitening))
        return offsets[:, first] * offsets[:, second]

    weights = np.linspace(BEST_WEIGHT, 1, len(costs))
    weighted = terms(places) * weights[:, None]
    normal = weighted.T @ weighted
    # The ridge term copes with collinear columns: a bit equals its own square.
    normal += 1e-7 * normal[0, 0] * np.eye(len(normal))
    coefficients = np.linalg.solve(normal, weighted.T @ ((costs - costs[0]) * weights))
    return lambda others: terms(others) @ coefficients


def _coefficients(genes: int) -> int:
    return (genes + 1) * (genes + 2) // 2
