"""One local search of `sqp`, which alternates finite differences and a line search."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.local_model import LocalModel, bfgs, probes, slopes_from
from evoframe.algorithms.unit_cube import genomes_at, levels_of
from evoframe.arrays import Floats, Ints
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.operators import is_new

WIDTHS = 1e-8, 1e-5, 1e-3, 3e-2
"""Finite-difference steps, as fractions of the range. Wide ones cope with rounding and ripples."""
FIRST_STEP = 0.1
"""The length of the first step in the unit cube, which sets the initial Hessian."""
MARGIN = 1e-10
"""How far inside each constraint a step aims, so that the last one is feasible."""
MAX_IDLE_STEPS = 60
"""A local search ends after this many steps without a better candidate."""
MAX_NEWTON_STEPS = 12
STARTING, PROBING, STEPPING = range(3)
"""What points are evaluated for: as starting points, finite differences or a line search."""
NextPoints: TypeAlias = tuple[int, Floats]
"""One of those purposes, and the points to evaluate for it."""


@dataclass(frozen=True)
class Descent:
    """The state of one local search."""

    places: Floats
    at: Population
    """The current point: `places` in the unit cube, and here as an evaluated candidate."""
    best: Population
    model: LocalModel | None = None
    """The gradients at the previous point, until the probes of the current one have come back."""
    curvature: Floats | None = None
    """The BFGS approximation of the Lagrangian's Hessian."""
    multipliers: Floats | None = None
    penalties: Floats | None = None
    """For each constraint, the weight of its violation in the merit function."""
    width: int = 0
    """An index into `WIDTHS`."""
    failed_widths: int = 0
    """How many of the `WIDTHS` in a row have brought no improvement."""
    is_backtracking: bool = False
    idle: int = 0
    """The steps since `best` improved."""


def request_probes(descent: Descent, search: Search) -> NextPoints:
    """The points for finite differences around the current one."""
    reals = real_genes(search)
    points = probes(descent.places[reals], WIDTHS[descent.width], descent.width > 0)
    return PROBING, _with_reals(descent.places, points, search)


def after_probes(
    descent: Descent, places: Floats, rows: Ints, arrived: Population, search: Search
) -> tuple[Descent, NextPoints | None]:
    """Update the gradients and the Hessian, and ask for a line search along the SQP step."""
    reals, both = real_genes(search), _values(descent.at + arrived, search)
    point, values = descent.places[reals], both[0]
    found = np.full((len(places), len(values)), np.nan)
    found[rows] = both[1:]
    model = LocalModel(
        point, np.nan_to_num(values, nan=-1), slopes_from(point, values, places[:, reals], found)
    )
    gradient_norm = float(np.linalg.norm(model.slopes[0]))
    # A zero gradient may be due to rounding. If it is real, a step can only reduce a violation.
    is_flat = not gradient_norm and (descent.width < 2 or not descent.at.key()[0])
    if is_flat or not np.isfinite(gradient_norm * gradient_norm):
        return descent, None
    curvature, before = descent.curvature, descent.model
    if (
        curvature is None
        or before is None
        or descent.multipliers is None
        or before.slopes.shape != model.slopes.shape
    ):
        curvature, penalties = np.eye(len(reals)) * (gradient_norm or 1) / FIRST_STEP, None
    else:
        change = np.r_[1, descent.multipliers] @ (model.slopes - before.slopes)
        curvature, penalties = bfgs(curvature, point - before.point, change), descent.penalties
    if not np.isfinite(curvature).all():
        return descent, None
    step, multipliers = model.step(curvature, _margin(search))
    needed = 1.5 * multipliers
    penalties = needed if penalties is None else np.maximum(needed, (penalties + needed) / 2)
    descent = replace(
        descent,
        model=model,
        curvature=curvature,
        multipliers=multipliers,
        penalties=penalties,
        is_backtracking=False,
    )
    return descent, _request_steps(
        descent, step, np.geomspace(1, 0.1, max(search.size // 4, 3)), search
    )


def _request_steps(
    descent: Descent, step: Floats, lengths: Floats, search: Search
) -> NextPoints | None:
    points = (descent.places[real_genes(search)] + lengths[:, None] * step).clip(0, 1)
    places = make_feasible(_with_reals(descent.places, points, search), search)
    places = places[is_new(genomes_at(places, search.encoding), descent.at.genomes)]
    return (STEPPING, places) if len(places) else None


def after_steps(
    descent: Descent, places: Floats, arrived: Population, best_so_far: Population, search: Search
) -> tuple[Descent, NextPoints | None]:
    """Move to the step with the best merit: the cost plus penalties for violated constraints."""
    combined, penalties = descent.at + arrived, np.asarray(descent.penalties)
    values = _values(combined, search)[:, : 1 + len(penalties)]
    merits = np.nan_to_num(values[:, 0] + np.fmax(values[:, 1:], 0) @ penalties, nan=np.inf)
    best = (descent.best + arrived).best()
    idle = 0 if best.key() < descent.best.key() else descent.idle + 1
    descent = replace(descent, best=best, idle=idle)
    row, gain = int(merits[1:].argmin()), merits[0] - merits[1:].min()
    violation, cost = descent.at.key()
    if not gain > 1e-14 * abs(cost):
        # Rounding may hide the gain of the last step into the feasible region.
        row, gain = int(arrived.order()[0]), 0.0
        if not (
            violation and arrived.key(row)[0] < violation / 2 and is_scored(arrived[row : row + 1])
        ):
            if descent.is_backtracking:
                return descent, None
            moves = places[:, real_genes(search)] - descent.places[real_genes(search)]
            shortest = moves[np.abs(moves).sum(axis=1).argmin()]
            descent = replace(descent, is_backtracking=True)
            return descent, _request_steps(descent, shortest, np.geomspace(0.2, 1e-3, 4), search)
    failed = 0 if gain > 1e-6 * abs(cost) else descent.failed_widths
    descent = replace(descent, places=places[row], at=arrived[row : row + 1], failed_widths=failed)
    best_violation, best_cost = best_so_far.key()
    is_hopeless = not (violation or best_violation) and gain < 1e-4 * (cost - best_cost)
    return descent, None if is_hopeless or idle > MAX_IDLE_STEPS else request_probes(
        descent, search
    )


def widen_differences(
    descent: Descent, best_so_far: Population, search: Search
) -> tuple[Descent, NextPoints | None]:
    """Retry with the next width, if this search holds the best so far or has no gradient yet."""
    has_no_model = descent.model is None
    is_best = descent.best.key() <= tolerant_key(best_so_far)
    failed = descent.failed_widths + 1
    if (
        failed >= len(WIDTHS)
        or not (has_no_model or is_best)
        or not is_scored(descent.at)
        or descent.idle > MAX_IDLE_STEPS
    ):
        return descent, None
    width = (descent.width + 1) % len(WIDTHS)
    descent = replace(
        descent,
        width=width,
        failed_widths=failed,
        curvature=descent.curvature if width == 1 else None,
    )
    return descent, request_probes(descent, search)


def make_feasible(places: Floats, search: Search) -> Floats:
    """Move the points by Newton's method until they meet the constraint functions, if it can."""
    if not search.has_constraint_functions:
        return places
    reals, places = real_genes(search), places.copy()
    for row in places:
        before = math.inf
        for _ in range(MAX_NEWTON_STEPS):
            point = row[reals]
            probed = probes(point, WIDTHS[0], False)
            genomes = genomes_at(
                _with_reals(row, np.vstack((point, probed)), search), search.encoding
            )
            found = search.constraint_values(genomes)
            excess = np.fmax(found, 0).sum()
            if not excess or abs(excess - before) < 0.05 * excess:
                break
            before = excess
            found = np.column_stack((np.zeros(len(found)), found))
            model = LocalModel(
                point,
                np.nan_to_num(found[0], nan=-1),
                slopes_from(point, found[0], probed, found[1:]),
            )
            step = model.step(np.eye(len(reals)), _margin(search))[0]
            row[reals] = (point + step).clip(0, 1)
    return places


def _margin(search: Search) -> float:
    """Points that violate a constraint function are not evaluated, so leave room for the probes."""
    return 2 * WIDTHS[0] if search.has_constraint_functions else MARGIN


def _values(scored: Population, search: Search) -> Floats:
    """A row for each candidate: its cost, or NaN if it has none, and then its constraint values."""
    cost = np.where(np.isfinite(scored.cost), scored.cost, np.nan)
    return np.column_stack((cost, search.constraint_values(scored.genomes)))


def tolerant_key(best: Population) -> tuple[float, float]:
    """The key of `best`, relaxed so that a cost which is worse only in its last digits matches."""
    violation, cost = best.key()
    return violation, cost + 1e-7 * abs(cost)


def is_scored(one: Population) -> bool:
    return math.isfinite(one.key()[1])


def real_genes(search: Search) -> Ints:
    return np.flatnonzero(levels_of(search.encoding) == 0)


def _with_reals(places: Floats, points: Floats, search: Search) -> Floats:
    whole = np.tile(places, (len(points), 1))
    whole[:, real_genes(search)] = points
    return whole
