"""A trust region on quadratic models, after Conn, Scheinberg and Vicente (2009), chapter 10."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.quadratic import Quadratics, least_in_ball
from evoframe.algorithms.surrogate import (
    LARGEST,
    Surrogate,
    SurrogateState,
    are_scored,
    first_untried,
    has_plateaus,
    having_tried,
    known_violation,
    opening,
)
from evoframe.algorithms.unit_cube import categorical_of, genomes_at, levels_of, places_of
from evoframe.arrays import Floats, Genomes, Mask
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators.pareto import are_marked

FIRST_RADIUS, LARGEST_RADIUS, LEAST_RADIUS = 0.15, 0.5, 1e-9
GROWTH, SHRINKING = 2.0, 0.75
MANY_LEVELS = 40
"""An integer with so many values is searched as a real number."""
POINTS = 1.6
"""The model's points, for each coefficient of a quadratic."""
SPREAD = 0.7
"""How far from the model's step the other candidates lie, as a share of its length."""
LEARNING, ELONGATION = 0.3, 1e4
"""How fast the region takes the shape of the model's contours, and how thin it may get."""
WAIT = 0.35
"""The share of the budget, or of the opening, that a portfolio's other members have first."""
SHARE, FADE = 3.0, 3
"""Its claim on a portfolio's evaluations, which halves with every three failures."""


@dataclass(frozen=True)
class TrustState(SurrogateState):
    axes: Floats
    """The region's shape: the columns are its half axes at a radius of 1."""
    radius: float = FIRST_RADIUS
    failures: int = 0
    """The steps in a row that have gained nothing."""


class TrustRegion(Surrogate[TrustState]):
    """Steps to the least of a quadratic model around the best, for smooth and costly functions.

    Parameters
    ----------
    hand_over : bool
        In a portfolio, finish once the other members would do better.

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
        horizon = min(search.budget or np.inf, opening(search))
        if not state.archive or search.spent() < WAIT * horizon:
            return 0.0
        if has_plateaus(state.archive):  # A quadratic is no guide there.
            return 0.0
        claim: float = SHARE * 0.5 ** min(state.failures / FADE, 6)
        return claim if _movable(state, search).any() else 0.0

    def ask(
        self, state: TrustState, count: int, pending: int, search: Search
    ) -> tuple[TrustState, Brood]:
        encoding, rng = search.encoding, search.rng
        lengths, genomes = np.zeros((count, 1)), [state.tried[:0]]
        if not (state.archive and state.archive.violation[0] < np.inf):
            return state, Brood(encoding.sample(count, rng), lengths)
        centre, movable = places_of(state.archive.genomes[:1], encoding), _movable(state, search)
        state, step = _step(state, movable, search)
        axes = state.axes[:, movable]
        length = state.radius if step is None else max(math.hypot(*step), state.radius / 10)
        for row in range(count):
            turns = rng.normal(size=(16, axes.shape[1]))
            turns *= length / np.linalg.norm(turns, axis=1, keepdims=True).clip(1e-9)
            steps = turns if step is None else step + SPREAD * turns
            if step is not None and not row:
                # Shorter ones stand by, should a constraint that is a function turn it away.
                steps = np.vstack((np.outer([1, 0.99, 0.9, 0.5], step), steps))
            places = (centre + steps @ axes.T).clip(0, 1)
            options = encoding.canonical(
                np.concatenate((genomes_at(places, encoding), encoding.sample(16, rng)))
            )
            if (row or step is None) and rng.random() > movable.mean():
                options[:16] = _with_coarse_changes(options[:16], movable, search)
            options = options[known_violation(options, search).argsort(kind="stable")]
            genomes.append(first_untried(options, state))
            state = having_tried(state, genomes[-1])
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
        if radius < LEAST_RADIUS:
            return replace(state, axes=np.eye(len(state.axes)), radius=LARGEST_RADIUS)
        return replace(state, radius=min(radius, LARGEST_RADIUS), failures=failures)


def _movable(state: TrustState, search: Search) -> Mask:
    """The genes that are like real numbers, and in the best candidate's branches."""
    encoding, levels = search.encoding, levels_of(search.encoding)
    real = ~categorical_of(encoding) & ((levels == 0) | (levels >= MANY_LEVELS))
    centre = places_of(state.archive.genomes[:1], encoding)
    moved = places_of(genomes_at(np.where(real, 0.1, centre), encoding), encoding)
    return np.asarray(real & (moved[0] != 0.5))


def _with_coarse_changes(genomes: Genomes, movable: Mask, search: Search) -> Genomes:
    """Each with a change in one of the genes that the model does not move."""
    encoding, genomes = search.encoding, genomes.copy()
    genes = search.rng.choice(encoding.free_genes[~movable], len(genomes))
    encoding.change(genomes, np.arange(len(genomes)), genes, search.rng)
    return encoding.canonical(genomes)


def _step(state: TrustState, movable: Mask, search: Search) -> tuple[TrustState, Floats | None]:
    """The state with its region reshaped, and the step along its axes, if a model can be had."""
    archive, size = state.archive, int(movable.sum())
    places = places_of(archive.genomes, search.encoding)
    axes = state.axes[np.ix_(movable, movable)]
    if state.axes[np.ix_(movable, ~movable)].any():  # The best has moved to another branch.
        axes = np.eye(size)
    usable = are_scored(archive) & (places == places[0])[:, ~movable].all(axis=1)
    limits = search.constraint_values(archive.genomes)
    values = np.column_stack((archive.cost, limits[:, np.isfinite(limits[0])]))
    usable &= ~np.isnan(values).any(axis=1) & ~are_marked(archive.cost[:, None])
    step = None
    if size and usable[0] and usable.sum() > size:
        centre, values = places[0, movable], values[usable].clip(-LARGEST, LARGEST)
        offsets = np.linalg.solve(axes, (places[usable][:, movable] - centre).T).T
        count = int(POINTS * (size + 1) * (size + 2) / 2) + 2
        nearest = np.linalg.norm(offsets, axis=1).argsort(kind="stable")[:count]
        models = Quadratics.through(offsets[nearest], values[nearest])
        former, axes = axes, _reshaped(axes, models.hessians[0])
        models = models.along(np.linalg.solve(former, axes))
        step = least_in_ball(models, state.radius, axes, centre)
    whole = np.eye(len(movable))
    whole[np.ix_(movable, movable)] = axes
    return replace(state, axes=whole), step


def _reshaped(axes: Floats, hessian: Floats) -> Floats:
    """Axes of the same volume, along which the model's contours are rounder."""
    curvatures, directions = np.linalg.eigh(hessian)
    curvatures = np.abs(curvatures) / (np.abs(curvatures).max() or 1) + ELONGATION**-2
    directions, lengths, _ = np.linalg.svd(axes @ directions * curvatures ** (-LEARNING / 2))
    logs = np.log(lengths.clip(lengths[0] / ELONGATION))
    return np.asarray(directions * np.exp(logs - logs.mean()))
