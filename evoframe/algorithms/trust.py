"""A trust region on quadratic models, after Conn, Scheinberg and Vicente (2009), chapter 10."""

import math
from dataclasses import dataclass

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.quadratic import Quadratics, solve_subproblem
from evoframe.algorithms.surrogate import (
    MAX_VALUE,
    Surrogate,
    SurrogateState,
    are_scored,
    first_untried,
    has_plateaus,
    known_violation,
    mark_tried,
    opening_length,
)
from evoframe.algorithms.unit_cube import categorical_of, genomes_at, levels_of, places_of
from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.errors import UsageError
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators.outliers import are_penalised

FIRST_RADIUS, MAX_RADIUS, MIN_RADIUS = 0.15, 0.5, 1e-9
GROWTH, SHRINKING = 2.0, 0.75
MANY_LEVELS = 40
"""An integer with at least this many values is searched as a real number."""
POINTS_PER_COEFFICIENT = 1.6
"""How many of the nearest points the model is fitted to, per coefficient of a quadratic."""
SPREAD = 0.7
"""How far the other candidates lie from the model's step, as a fraction of its length."""
SHAPE_RATE, MAX_ELONGATION = 0.3, 1e4
"""How fast the region takes the shape of the model's contours, and its greatest axis ratio."""
WAIT = 0.35
"""In a portfolio it waits for this fraction of the budget, or of `opening_length` if shorter."""
SHARE, HALF_LIFE = 3.0, 3
"""Its weight in a portfolio, and the number of failed steps that halves it."""


@dataclass(frozen=True)
class TrustState(SurrogateState):
    axes: Floats
    """The region's shape: the columns are its semi-axes at a radius of 1."""
    radius: float = FIRST_RADIUS
    failures: int = 0
    """How many steps in a row have brought no improvement."""


class TrustRegion(Surrogate[TrustState]):
    """A trust-region method on quadratic models, for smooth and expensive functions.

    Parameters
    ----------
    hand_over : bool
        In a portfolio, stop early and leave the rest of the budget to the other algorithms.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> result = ef.minimize(bowl, space, algorithm=ef.TrustRegion(), max_evaluations=40, seed=1)
    >>> result.best.round(1)
    array([2., 2., 2.])
    """

    name = "trust"

    def begin(self, search: Search) -> TrustState:
        if search.noisy:
            raise UsageError("trust needs exact scores. In a noisy run, use bayes or cma.")
        none = search.empty_population()
        axes = np.eye(places_of(none.genomes, search.encoding).shape[1])
        return TrustState(none, none, none.genomes, axes)

    def share(self, state: TrustState, search: Search) -> float:
        horizon = min(search.budget or np.inf, opening_length(search))
        if not state.archive or search.spent() < WAIT * horizon:
            return 0.0
        if has_plateaus(state.archive):  # A quadratic cannot model them.
            return 0.0
        weight: float = SHARE * 0.5 ** min(state.failures / HALF_LIFE, 6)
        return weight if _continuous_genes(state, search).any() else 0.0

    def ask(
        self, state: TrustState, count: int, pending: int, search: Search
    ) -> tuple[TrustState, Brood]:
        encoding, rng = search.encoding, search.rng
        lengths, genomes = np.zeros((count, 1)), [state.tried[:0]]
        if not (state.archive and state.archive.violation[0] < np.inf):
            return state, Brood(encoding.sample(count, rng), lengths)
        centre, continuous = (
            places_of(state.archive.genomes[:1], encoding),
            _continuous_genes(state, search),
        )
        state, step = _step(state, continuous, search)
        axes = state.axes[:, continuous]
        length = state.radius if step is None else max(math.hypot(*step), state.radius / 10)
        for row in range(count):
            scatter = rng.normal(size=(16, axes.shape[1]))
            scatter *= length / np.linalg.norm(scatter, axis=1, keepdims=True).clip(1e-9)
            steps = scatter if step is None else step + SPREAD * scatter
            if step is not None and not row:
                # Shorter steps are fallbacks, in case a constraint function rejects the full one.
                steps = np.vstack((np.outer([1, 0.99, 0.9, 0.5], step), steps))
            places = (centre + steps @ axes.T).clip(0, 1)
            options = encoding.canonical(
                np.concatenate((genomes_at(places, encoding), encoding.sample(16, rng)))
            )
            if (row or step is None) and rng.random() > continuous.mean():
                options[:16] = _mutate_discrete(options[:16], continuous, search)
            options = options[known_violation(options, search).argsort(kind="stable")]
            genomes.append(first_untried(options, state))
            state = mark_tried(state, genomes[-1])
        lengths[0] = 0 if step is None else length
        return state, Brood(np.concatenate(genomes), lengths)

    def tell(self, state: TrustState, scored: Population, search: Search) -> TrustState:
        before, state = state.archive[:1], super().tell(state, scored, search)
        radius, failures = state.radius, state.failures
        length = 0.0 if scored.traits is None else float(scored.traits.max(initial=0))
        if before and state.archive.key() < before.key():
            ends = places_of((before + state.archive[:1]).genomes, search.encoding)
            moved = float(np.linalg.norm(np.linalg.solve(state.axes, ends[1] - ends[0])))
            if scored.traits is None:
                radius = max(radius, min(moved, FIRST_RADIUS))
            else:
                radius = max(GROWTH * moved, SHRINKING * radius)
            failures = 0
        elif length:
            radius, failures = SHRINKING * min(radius, GROWTH * length), failures + 1
        if radius < MIN_RADIUS:
            return replace(state, axes=np.eye(len(state.axes)), radius=MAX_RADIUS)
        return replace(state, radius=min(radius, MAX_RADIUS), failures=failures)


def _continuous_genes(state: TrustState, search: Search) -> Mask:
    """The genes that can be treated as real numbers, and that the best candidate uses."""
    encoding, levels = search.encoding, levels_of(search.encoding)
    real = ~categorical_of(encoding) & ((levels == 0) | (levels >= MANY_LEVELS))
    centre = places_of(state.archive.genomes[:1], encoding)
    moved = places_of(genomes_at(np.where(real, 0.1, centre), encoding), encoding)
    return np.asarray(real & (moved[0] != 0.5))


def _mutate_discrete(genomes: Genomes, continuous: Mask, search: Search) -> Genomes:
    """Change each genome in one of the genes that the model does not move."""
    encoding, genomes = search.encoding, genomes.copy()
    genes = search.rng.choice(encoding.free_genes[~continuous], len(genomes))
    encoding.change(genomes, np.arange(len(genomes)), genes, search.rng)
    return encoding.canonical(genomes)


def _step(state: TrustState, continuous: Mask, search: Search) -> tuple[TrustState, Floats | None]:
    """The state with its region reshaped, and the step along its axes: None without enough data."""
    archive, size = state.archive, int(continuous.sum())
    places = places_of(archive.genomes, search.encoding)
    axes = state.axes[np.ix_(continuous, continuous)]
    if state.axes[np.ix_(continuous, ~continuous)].any():  # The best has moved to another branch.
        axes = np.eye(size)
    usable = are_scored(archive) & (places == places[0])[:, ~continuous].all(axis=1)
    constraints = search.constraint_values(archive.genomes)
    values = np.column_stack((archive.cost, constraints[:, np.isfinite(constraints[0])]))
    usable &= ~np.isnan(values).any(axis=1) & ~are_penalised(archive.cost[:, None])
    step = None
    if size and usable[0] and usable.sum() > size:
        centre, values = places[0, continuous], values[usable].clip(-MAX_VALUE, MAX_VALUE)
        offsets = np.linalg.solve(axes, (places[usable][:, continuous] - centre).T).T
        count = int(POINTS_PER_COEFFICIENT * (size + 1) * (size + 2) / 2) + 2
        nearest = np.linalg.norm(offsets, axis=1).argsort(kind="stable")[:count]
        models = Quadratics.fit(offsets[nearest], values[nearest])
        old_axes, axes = axes, _reshape_region(axes, models.hessians[0])
        models = models.along(np.linalg.solve(old_axes, axes))
        step = solve_subproblem(models, state.radius, axes, centre)
    whole = np.eye(len(continuous))
    whole[np.ix_(continuous, continuous)] = axes
    return replace(state, axes=whole), step


def _reshape_region(axes: Floats, hessian: Floats) -> Floats:
    """Axes of the same volume, in which the model's contours are closer to spheres."""
    curvatures, directions = np.linalg.eigh(hessian)
    curvatures = np.abs(curvatures) / (np.abs(curvatures).max() or 1) + MAX_ELONGATION**-2
    directions, lengths, _ = np.linalg.svd(axes @ directions * curvatures ** (-SHAPE_RATE / 2))
    logs = np.log(lengths.clip(lengths[0] / MAX_ELONGATION))
    return np.asarray(directions * np.exp(logs - logs.mean()))
