"""What cma does differently under noise."""

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.cma_base import MAX_GROWTH, WIDE_SIGMA, CMAState, appended, window_of
from evoframe.algorithms.gaussian import Gaussian, fold, rates_for, unfold
from evoframe.arrays import Floats
from evoframe.core.frozen import replace
from evoframe.core.population import Population

REPULSION = 0.5
"""The most of the mean's step that leads away from the worst samples."""
SKEW_RATE = 0.15


def adapted(state: CMAState, ranked: Floats, search: Search) -> CMAState:
    """The state after the Gaussian's update from these points, best first."""
    gaussian, told = state.gaussian, state.gaussian.told(ranked)
    if not search.noisy:
        return replace(state, gaussian=told)
    move, skew_path = _two_sided_move(state, ranked)
    gaussian = replace(told, mean=gaussian.mean + move).narrowed(WIDE_SIGMA)
    return replace(state, gaussian=gaussian, skew_path=skew_path)


def _two_sided_move(state: CMAState, ranked: Floats) -> tuple[Floats, Floats]:
    """Towards the best samples and away from the worst, which halves the variance of the move.

    That holds while they lie opposite. Beside a steep wall they do not, and the worst only push
    the mean off the optimum. The path of their sum shows this by growing longer than by chance.
    """
    gaussian, parents, n = state.gaussian, len(ranked) // 2, ranked.shape[1]
    rates = rates_for(n, len(ranked), gaussian.shape.ndim == 1)
    weights = rates.weights[:parents]
    best, worst = weights @ ranked[:parents], weights @ ranked[::-1][:parents]
    skew = gaussian.steps_to(np.array([best, worst])).sum(axis=0)
    before = np.zeros(n) if state.skew_path is None else state.skew_path
    path = (1 - SKEW_RATE) * before + (SKEW_RATE * (2 - SKEW_RATE) * rates.mu_eff / 2) ** 0.5 * skew
    away = REPULSION * float(np.clip(2 - path @ path / n, 0, 1))
    return (1 - away) * (best - gaussian.mean) - away * (worst - gaussian.mean), path


def centre_repeats(gaussian: Gaussian) -> int:
    return gaussian.size // 32 + 2


def noisy_answer(centre: Population, others: Population) -> Population:
    """Under noise the answer is the centre, which averages luck away, unless it is infeasible."""
    return centre[:1] if centre.key()[0] <= others.key()[0] else others[:1]


def grown_if_stalled(state: CMAState, samples: Population, search: Search) -> CMAState:
    """Under noise, raise the population and step size when the median sample stops improving.

    Within a budget there is no need, since the population was chosen for it.
    """
    if search.budget and search.spent() < search.budget:
        return state
    gaussian = state.gaussian
    recent = appended(state.recent, samples.key(len(samples) // 2), window_of(gaussian))
    early, _, late = (part.sum(axis=0).tolist() for part in np.split(recent[len(recent) % 3 :], 3))
    if len(recent) == window_of(gaussian) and late >= early:
        size = min(2 * gaussian.size, MAX_GROWTH * search.size)
        gaussian, recent = replace(gaussian, size=size, sigma=1.25 * gaussian.sigma), recent[:0]
    return replace(state, gaussian=gaussian, recent=recent)


def rounded_off(gaussian: Gaussian) -> Gaussian:
    """Noise makes the covariance drift. A degenerate Gaussian restarts at the same centre."""
    if not gaussian.is_spent:
        return gaussian
    sigma = float(np.clip(gaussian.sigma * gaussian.median_axis, 1e-14, WIDE_SIGMA))
    centre = unfold(fold(gaussian.mean))
    return Gaussian.around(centre, sigma, gaussian.size, gaussian.shape.ndim == 1)
