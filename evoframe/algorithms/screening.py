"""Pre-selection for cma: a quadratic fitted to its latest samples chooses some of the next ones."""

from collections.abc import Callable

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.gaussian import fold
from evoframe.algorithms.mixed import MixedState
from evoframe.algorithms.unit_cube import genomes_at, places_of
from evoframe.arrays import Floats
from evoframe.core.population import Population

MOST_GENES, MOST_EVALUATIONS = 20, 500
"""Past so many genes, or evaluations for each, the model costs more time than it saves."""
LEAST_POINTS, MOST_POINTS = 1.1, 2
"""The samples that the model is fitted to, for each of its coefficients."""
TRIALS, CHOSEN = 200, 0.25
"""The model ranks so many trials, and the best of them make up this share of the samples."""
BEST_WEIGHT = 20
"""The best sample's error counts this many times the worst one's."""


def screens(search: Search) -> bool:
    genes = search.encoding.dimension
    is_short = 0 < (search.budget or 0) <= MOST_EVALUATIONS * genes
    return is_short and genes <= MOST_GENES and not search.noisy


def remembered(seen: Population | None, samples: Population, search: Search) -> Population | None:
    """The latest samples. Beside a broken constraint or a failure, a cost is no guide."""
    if not screens(search) or samples.violation.any() or not np.abs(samples.cost).max() < 1e100:
        return None
    most = max(MOST_POINTS * _coefficients(search.encoding.dimension), 2 * len(samples))
    return (samples + seen if seen else samples)[:most]


def screened(state: MixedState, seen: Population | None, count: int, search: Search) -> Floats:
    """Steps for the Gaussian, of which the first are those that the model expects most of."""
    gaussian, encoding = state.gaussian, search.encoding
    steps, needed = gaussian.draw(count, search.rng), _coefficients(len(gaussian.mean))
    if not seen or len(seen) < LEAST_POINTS * needed:
        return steps
    seen = seen[: max(MOST_POINTS * needed, 2 * count)].ranked()
    model = _fitted(state.spanned(places_of(seen.genomes, encoding), encoding), seen.cost)
    trials = search.rng.standard_normal((max(TRIALS, count), steps.shape[1]))
    points = state.completed(gaussian.points_at(trials), encoding, None)
    # They are judged as they would be evaluated, with their whole numbers rounded.
    places = places_of(genomes_at(fold(points), encoding), encoding)
    chosen = model(state.spanned(places, encoding)).argsort()[: round(CHOSEN * count)]
    steps[: len(chosen)] = trials[chosen]
    return steps


def _fitted(places: Floats, costs: Floats) -> Callable[[Floats], Floats]:
    """By weighted least squares, to places that are ranked, along the axes of their spread."""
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
    normal += 1e-7 * normal[0, 0] * np.eye(len(normal))  # A bit equals its own square.
    coefficients = np.linalg.solve(normal, weighted.T @ ((costs - costs[0]) * weights))
    return lambda others: terms(others) @ coefficients


def _coefficients(genes: int) -> int:
    return (genes + 1) * (genes + 2) // 2
