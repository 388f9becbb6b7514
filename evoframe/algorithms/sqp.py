"""Sequential quadratic programming on finite differences, from many starts."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms.base import InBatches, Search, State
from evoframe.algorithms.local_model import LocalModel, bfgs, probes, slopes_from
from evoframe.algorithms.unit_cube import genomes_at, levels_of, places_of
from evoframe.arrays import Floats, Ints
from evoframe.core.errors import UsageError
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.encodings import Encoding
from evoframe.operators import is_new

MOST_REALS = 200
WIDTHS = 1e-8, 1e-5, 1e-3, 3e-2
"""Of the differences, as shares of the range. The wider ones see through rounding and roughness."""
FIRST_STEP = 0.1
MARGIN = 1e-10
LONGEST = 60
"""A descent ends after this many steps without a better candidate."""
WAIT = 3
"""A round is over when each worker has had this many other jobs since. Few scores come later."""
STARTING, PROBING, STEPPING = range(3)
HOPPING = 0.5
"""The share of the starts that are the best so far with a few genes changed."""
LEAST_SHARE = 0.03
"""In a portfolio and without constraints, its share halves with each fruitless descent, to this."""


@dataclass(frozen=True)
class Round:
    """Places whose scores are needed together."""

    number: int
    purpose: int
    places: Floats
    arrived: Population
    """With their rows as traits."""
    asked: int = 0
    deadline: float = math.inf
    """The evaluations after which it waits no longer."""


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
    width: int = 0
    failed_widths: int = 0
    is_backtracking: bool = False
    idle: int = 0


@dataclass(frozen=True)
class SQPState(State):
    round: Round | None = None
    descent: Descent | None = None
    polished: Population | None = None
    """The best so far when the latest descent ended."""
    fruitless: int = 0
    """The descents since one improved on it."""
    descents: int = 0
    rounds: int = 0

    def log(self) -> dict[str, float]:
        return {"restarts": self.descents}


class SQP(InBatches[SQPState]):
    """Quasi-Newton steps on local models of the cost and of each constraint, from many starts."""

    name = "sqp"
    learns_from_others = True

    def default_size(self, encoding: Encoding) -> int:
        return 4

    def patience(self, search: Search) -> int:
        return (200 + 100 * search.encoding.dimension) // search.size

    def share(self, state: SQPState, search: Search) -> float:
        is_ending = search.budget and 0 < search.budget - search.spent() < 0.1 * search.budget
        if is_ending and state.descent and state.descent.best.key() <= state.population.key():
            return 3.0
        best = state.population[:1]
        is_constrained = len(best) and search.constraint_values(best.genomes).size
        return 1.0 if is_constrained else max(0.5**state.fruitless, LEAST_SHARE)

    def room(self, state: SQPState, search: Search) -> float:
        if state.round is None or search.spent() > state.round.deadline:
            return 1
        return len(state.round.places) - state.round.asked

    def batch(self, state: SQPState, search: Search) -> int:
        return int(self.room(state, search)) if state.round else search.size

    def begin(self, search: Search) -> SQPState:
        places_of(search.initial[:0], search.encoding)  # which refuses an unfit encoding
        if not 0 < len(_reals(search)) <= MOST_REALS or search.noisy:
            raise UsageError(f"sqp needs 1 to {MOST_REALS} real numbers, and no noise. Use cma.")
        return SQPState(search.empty_population())

    def ask(
        self, state: SQPState, count: int, pending: int, search: Search
    ) -> tuple[SQPState, Brood]:
        """The round's places. While it waits for their scores, random ones."""
        if state.round is None or search.spent() > state.round.deadline:
            state = _advanced(state, search)
        assert (round_ := state.round) is not None
        rows = np.arange(round_.asked, min(round_.asked + count, len(round_.places)))
        others = search.rng.random((count - len(rows), search.encoding.dimension))
        traits = np.full((count, 2), -1.0)
        traits[: len(rows)] = np.column_stack((np.full(len(rows), round_.number), rows))
        if len(rows):
            is_out = rows[-1] + 1 == len(round_.places)
            deadline = search.spent() + count + WAIT * pending if is_out else math.inf
            state = replace(
                state, round=replace(round_, asked=int(rows[-1]) + 1, deadline=deadline)
            )
        places = np.vstack((round_.places[rows], others))
        return state, Brood(genomes_at(places, search.encoding), traits)

    def tell(self, state: SQPState, scored: Population, search: Search) -> SQPState:
        if not state.population or scored.best().key() < state.population.key():
            state = replace(state, population=scored.best().carrying(None))
        if scored.traits is None or (round_ := state.round) is None:
            return state
        own = scored.traits[:, 0] == round_.number
        arrived = round_.arrived + scored[own].carrying(scored.traits[own, 1:])
        state = replace(state, round=replace(round_, arrived=arrived))
        return _advanced(state, search) if len(arrived) >= len(round_.places) else state


def _advanced(state: SQPState, search: Search) -> SQPState:
    """With the next round, from what the last one has shown."""
    descent, round_, wanted = state.descent, state.round, None
    with np.errstate(all="ignore"):
        if round_ and len(round_.arrived):
            rows = np.asarray(round_.arrived.traits)[:, 0].astype(np.int64)
            arrived = round_.arrived.carrying(None)
            if descent is None:
                best = arrived.order()[:1]
                descent = Descent(round_.places[rows[best[0]]], arrived[best], arrived[best])
                wanted = _probing(descent, search) if _is_scored(descent.at) else None
            elif round_.purpose == PROBING:
                descent, wanted = _after_probes(descent, round_.places, rows, arrived, search)
            else:
                descent, wanted = _after_steps(descent, round_.places[rows], arrived, state, search)
        if descent and wanted is None:
            descent, wanted = _wider(descent, state, search)
        if wanted is None:
            state, descent, wanted = _next_start(state, descent, search)
    none = search.empty_population().carrying(np.empty((0, 1)))
    round_ = Round(state.rounds, *wanted, none)
    return replace(state, round=round_, descent=descent, rounds=state.rounds + 1)


Wanted = tuple[int, Floats]
"""A round's purpose and places."""


def _next_start(
    state: SQPState, ended: Descent | None, search: Search
) -> tuple[SQPState, Descent | None, Wanted]:
    """The best so far if it is another's find. Else that with a few genes changed, or any point."""
    best, polished, encoding, rng = state.population, state.polished, search.encoding, search.rng
    if ended:
        has_led = ended.best.key() <= _loosened(best) and not (
            polished and polished.key() <= _loosened(ended.best)
        )
        fruitless = 0 if has_led else state.fruitless + 1
        polished = best if has_led or (polished and polished.key() <= _loosened(best)) else polished
        state = replace(state, polished=polished, fruitless=fruitless, descents=state.descents + 1)
    if best and _is_scored(best) and not (polished and polished.key() <= _loosened(best)):
        descent = Descent(places_of(best.genomes, encoding)[0], best, best)
        return replace(state, polished=best), descent, _probing(descent, search)
    places = rng.random((search.size, encoding.dimension))
    if best and rng.random() < HOPPING:
        genes = rng.integers(encoding.dimension, size=rng.geometric(0.5))
        moved = best.genomes.copy()
        encoding.change(moved, np.zeros(len(genes), np.int64), encoding.free_genes[genes], rng)
        is_drawn = np.isin(np.arange(encoding.dimension), np.intersect1d(genes, _reals(search)))
        places = np.where(is_drawn, places, places_of(moved, encoding))
    return state, None, (STARTING, _admissible(places, search))


def _probing(descent: Descent, search: Search) -> Wanted:
    reals = _reals(search)
    points = probes(descent.places[reals], WIDTHS[descent.width], descent.width > 0)
    return PROBING, _with_reals(descent.places, points, search)


def _after_probes(
    descent: Descent, places: Floats, rows: Ints, arrived: Population, search: Search
) -> tuple[Descent, Wanted | None]:
    """The model, the curvature that it shows, and steps towards the quadratic program's answer."""
    reals, both = _reals(search), _values(descent.at + arrived, search)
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
    points = (descent.places[_reals(search)] + lengths[:, None] * step).clip(0, 1)
    places = _admissible(_with_reals(descent.places, points, search), search)
    places = places[is_new(genomes_at(places, search.encoding), descent.at.genomes)]
    return (STEPPING, places) if len(places) else None


def _after_steps(
    descent: Descent, places: Floats, arrived: Population, state: SQPState, search: Search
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
    if not gain > 1e-14 * abs(
        cost
    ):  # Rounding may hide the gain of the last step into the feasible.
        row, gain = int(arrived.order()[0]), 0.0
        if not (
            violation and arrived.key(row)[0] < violation / 2 and _is_scored(arrived[row : row + 1])
        ):
            if descent.is_backtracking:
                return descent, None
            moves = places[:, _reals(search)] - descent.places[_reals(search)]
            shortest = moves[np.abs(moves).sum(axis=1).argmin()]
            descent = replace(descent, is_backtracking=True)
            return descent, _stepping(descent, shortest, np.geomspace(0.2, 1e-3, 4), search)
    failed = 0 if gain > 1e-6 * abs(cost) else descent.failed_widths
    descent = replace(descent, places=places[row], at=arrived[row : row + 1], failed_widths=failed)
    least, lowest = state.population.key()
    is_hopeless = not (violation or least) and gain < 1e-4 * (cost - lowest)
    return descent, None if is_hopeless or idle > LONGEST else _probing(descent, search)


def _wider(descent: Descent, state: SQPState, search: Search) -> tuple[Descent, Wanted | None]:
    """Go on with the next width, if the descent leads, or has seen nothing so far."""
    is_blind = descent.model is None
    is_leading = descent.best.key() <= _loosened(state.population)
    failed = descent.failed_widths + 1
    if (
        failed >= len(WIDTHS)
        or not (is_blind or is_leading)
        or not _is_scored(descent.at)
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
    return descent, _probing(descent, search)


def _admissible(places: Floats, search: Search) -> Floats:
    """Moved to where the constraint functions let them be scored, by Newton's method."""
    if not search.has_constraint_functions:
        return places
    reals, places = _reals(search), places.copy()
    for own in places:
        for _ in range(12):
            point = own[reals]
            probed = probes(point, WIDTHS[0], False)
            genomes = genomes_at(
                _with_reals(own, np.vstack((point, probed)), search), search.encoding
            )
            found = search.constraint_values(genomes)
            if not (found > 0).any():
                break
            found = np.column_stack((np.zeros(len(found)), found))
            model = LocalModel(
                point,
                np.nan_to_num(found[0], nan=-1),
                slopes_from(point, found[0], probed, found[1:]),
            )
            step = model.step(np.eye(len(reals)), _margin(search))[0]
            if not np.abs(step).max() > 0:
                break
            own[reals] = (point + step).clip(0, 1)
    return places


def _margin(search: Search) -> float:
    """A candidate that breaks a constraint function gets no score, so the probes must all fit."""
    return 2 * WIDTHS[0] if search.has_constraint_functions else MARGIN


def _values(scored: Population, search: Search) -> Floats:
    cost = np.where(np.isfinite(scored.cost), scored.cost, np.nan)
    return np.column_stack((cost, search.constraint_values(scored.genomes)))


def _loosened(best: Population) -> tuple[float, float]:
    """A key that those reach which are as good but for the last digits."""
    violation, cost = best.key()
    return violation, cost + 1e-7 * abs(cost)


def _is_scored(one: Population) -> bool:
    return math.isfinite(one.key()[1])


def _reals(search: Search) -> Ints:
    return np.flatnonzero(levels_of(search.encoding) == 0)


def _with_reals(places: Floats, points: Floats, search: Search) -> Floats:
    whole = np.tile(places, (len(points), 1))
    whole[:, _reals(search)] = points
    return whole
