"""One local search of `sqp`: probes for the slopes, then a line search, and so on in turns."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from evoframe.algorithms.base import Search
from evoframe.algorithms.local_model import LocalModel, bfgs, probes, slopes_from
from evoframe.algorithms.unit_cube import genomes_at, levels_of
from evoframe.arrays import Floats, Ints
from evoframe.core.population import Population
from evoframe.operators import is_new

WIDTHS = 1e-8, 1e-5, 1e-3, 3e-2
"""Of the differences, as shares of the range. The wider ones see through rounding and roughness."""
FIRST_STEP = 0.1
MARGIN = 1e-10
"""How far inside of a constraint a step aims, so that the last one is feasible."""
LONGEST = 60
"""A descent ends after this many steps without a better candidate."""
MOST_NEWTON_STEPS = 12
STARTING, PROBING, STEPPING = range(3)
Wanted: TypeAlias = tuple[int, Floats]
"""What some places are to be scored for, and those places."""


@dataclass(frozen=True)
class Descent:
    """One local search."""

    places: Floats
    at: Population
    best: Population
    model: LocalModel | None = None
    """At the previous point, until the probes of this one have come."""
    curvature: Floats | None = None
    multipliers: Floats | None = None
    penalties: Floats | None = None
    """For each constraint, what the merit charges for breaking it."""
    width: int = 0
    failed_widths: int = 0
    """How many of the `WIDTHS` in a row have gained nothing."""
    is_backtracking: bool = False
    idle: int = 0


def probing(descent: Descent, search: Search) -> Wanted:
    reals = real_genes(search)
    points = probes(descent.places[reals], WIDTHS[descent.width], descent.width > 0)
    return PROBING, _with_reals(descent.places, points, search)


def after_probes(
    descent: Descent, places: Floats, rows: Ints, arrived: Population, search: Search
) -> tuple[Descent, Wanted | None]:
    """The model, the curvature that it shows, and steps towards the quadratic program's answer."""
    reals, both = real_genes(search), _values(descent.at + arrived, search)
    point, values, found = (
        descent.places[reals],
        both[0],
        np.full((len(places), len(both[0])), np.nan),
    )
    found[rows] = both[1:]
    model = LocalModel(
        point, np.nan_to_num(values, nan=-1), slopes_from(point, values, places[:, reals], found)
    )
    steepness = float(np.linalg.norm(model.slopes[0]))
    # A cost that seems flat may have been rounded. If it truly is, only a violation can be mended.
    is_flat = not steepness and (descent.width < 2 or not descent.at.key()[0])
    if is_flat or not np.isfinite(steepness * steepness):
        return descent, None
    curvature, before = descent.curvature, descent.model
    if (
        curvature is None
        or before is None
        or descent.multipliers is None
        or before.slopes.shape != model.slopes.shape
    ):
        curvature, penalties = np.eye(len(reals)) * (steepness or 1) / FIRST_STEP, None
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
    return descent, _stepping(descent, step, np.geomspace(1, 0.1, max(search.size // 4, 3)), search)


def _stepping(descent: Descent, step: Floats, lengths: Floats, search: Search) -> Wanted | None:
    points = (descent.places[real_genes(search)] + lengths[:, None] * step).clip(0, 1)
    places = admissible(_with_reals(descent.places, points, search), search)
    places = places[is_new(genomes_at(places, search.encoding), descent.at.genomes)]
    return (STEPPING, places) if len(places) else None


def after_steps(
    descent: Descent, places: Floats, arrived: Population, record: Population, search: Search
) -> tuple[Descent, Wanted | None]:
    """Move to the step with the best merit: the cost, plus a penalty for each broken constraint."""
    everyone, penalties = descent.at + arrived, np.asarray(descent.penalties)
    values = _values(everyone, search)[:, : 1 + len(penalties)]
    merits = np.nan_to_num(values[:, 0] + np.fmax(values[:, 1:], 0) @ penalties, nan=np.inf)
    best = (descent.best + arrived).best()
    idle = 0 if best.key() < descent.best.key() else descent.idle + 1
    descent = replace(descent, best=best, idle=idle)
    row, gain = int(merits[1:].argmin()), merits[0] - merits[1:].min()
    violation, cost = descent.at.key()
    if not gain > 1e-14 * abs(cost):
        # Rounding may hide the gain of the last step into the feasible.
        row, gain = int(arrived.order()[0]), 0.0
        if not (
            violation and arrived.key(row)[0] < violation / 2 and is_scored(arrived[row : row + 1])
        ):
            if descent.is_backtracking:
                return descent, None
            moves = places[:, real_genes(search)] - descent.places[real_genes(search)]
            shortest = moves[np.abs(moves).sum(axis=1).argmin()]
            descent = replace(descent, is_backtracking=True)
            return descent, _stepping(descent, shortest, np.geomspace(0.2, 1e-3, 4), search)
    failed = 0 if gain > 1e-6 * abs(cost) else descent.failed_widths
    descent = replace(descent, places=places[row], at=arrived[row : row + 1], failed_widths=failed)
    least, lowest = record.key()
    is_hopeless = not (violation or least) and gain < 1e-4 * (cost - lowest)
    return descent, None if is_hopeless or idle > LONGEST else probing(descent, search)


def wider(descent: Descent, record: Population, search: Search) -> tuple[Descent, Wanted | None]:
    """Go on with the next width, if the descent leads, or has seen nothing so far."""
    is_blind = descent.model is None
    is_leading = descent.best.key() <= loosened(record)
    failed = descent.failed_widths + 1
    if (
        failed >= len(WIDTHS)
        or not (is_blind or is_leading)
        or not is_scored(descent.at)
        or descent.idle > LONGEST
    ):
        return descent, None
    width = (descent.width + 1) % len(WIDTHS)
    descent = replace(
        descent,
        width=width,
        failed_widths=failed,
        curvature=descent.curvature if width == 1 else None,
    )
    return descent, probing(descent, search)


def admissible(places: Floats, search: Search) -> Floats:
    """Moved to where the constraint functions let them be scored, by Newton's method."""
    if not search.has_constraint_functions:
        return places
    reals, places = real_genes(search), places.copy()
    for own in places:
        before = math.inf
        for _ in range(MOST_NEWTON_STEPS):
            point = own[reals]
            probed = probes(point, WIDTHS[0], False)
            genomes = genomes_at(
                _with_reals(own, np.vstack((point, probed)), search), search.encoding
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
            own[reals] = (point + step).clip(0, 1)
    return places


def _margin(search: Search) -> float:
    """A candidate that breaks a constraint function gets no score, so the probes must all fit."""
    return 2 * WIDTHS[0] if search.has_constraint_functions else MARGIN


def _values(scored: Population, search: Search) -> Floats:
    cost = np.where(np.isfinite(scored.cost), scored.cost, np.nan)
    return np.column_stack((cost, search.constraint_values(scored.genomes)))


def loosened(best: Population) -> tuple[float, float]:
    """A key that those reach which are as good but for the last digits."""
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
