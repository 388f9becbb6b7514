"""Bayesian optimisation: Jones, Schonlau and Welch's efficient global optimisation (1998)."""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.algorithms import acquisition
from evoframe.algorithms.base import Search
from evoframe.algorithms.gaussian_process import GaussianProcess, fitted_settings, usual_settings
from evoframe.algorithms.surrogate import (
    LARGEST,
    MOST_POINTS,
    MOST_TRIED,
    Surrogate,
    SurrogateState,
    are_scored,
    first_untried,
    having_tried,
    known_violation,
    opening,
)
from evoframe.algorithms.unit_cube import categorical_of, genomes_at, places_of
from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators import is_new
from evoframe.operators.pareto import finite_costs

REFIT = 0.15
"""A model's settings are fitted again when the scores have grown by this share."""
MOST_LIMITS = 6
"""Constraints that are modelled apart. Any more share a model of their greatest value."""
MOST_PENDING = 64
BOLD, MARG, SURE = 0.4, 1.0, 0.25
ROUNDS, CHILDREN, PARENTS = 7, 100, 10
"""The evolution that searches the acquisition function."""


@dataclass(frozen=True)
class BayesState(SurrogateState):
    pending: Genomes
    settings: Floats
    """A row for each model: those of the objectives, and then those of the constraints."""
    fitted_at: Ints
    """For each model, how many scores had been told when its settings were fitted."""
    told: int = 0


class Bayes(Surrogate[BayesState]):
    """Bayesian optimisation, for costly functions: a Gaussian process chooses each candidate."""

    name = "bayes"
    several_objectives = None

    def begin(self, search: Search) -> BayesState:
        none = search.empty_population()
        settings = np.empty((0, places_of(none.genomes, search.encoding).shape[1] + 1))
        return BayesState(none, none, none.genomes, none.genomes, settings, np.empty(0, np.int64))

    def batch(self, state: BayesState, search: Search) -> int:
        return max(search.size, _design_size(search) - state.told)

    def ask(
        self, state: BayesState, count: int, pending: int, search: Search
    ) -> tuple[BayesState, Brood]:
        waiting = state.pending[max(len(state.pending) - min(pending, MOST_PENDING), 0) :]
        objectives: list[GaussianProcess] = []
        limits: list[GaussianProcess] = []
        if are_scored(state.archive).sum() >= 2 and state.told + pending >= _design_size(search):
            state, objectives, limits = _modelled(state, search)
        for _ in range(count):
            promise = _promise(state.archive, waiting[-MOST_PENDING:], objectives, limits, search)
            ranked = _evolved(promise, state.archive, search)
            genome = first_untried(ranked, state)
            state, waiting = having_tried(state, genome), np.concatenate((waiting, genome))
        return replace(state, pending=waiting), Brood(waiting[len(waiting) - count :])

    def tell(self, state: BayesState, scored: Population, search: Search) -> BayesState:
        state = replace(
            super().tell(state, scored, search),
            pending=state.pending[is_new(state.pending, scored.genomes)],
            told=state.told + int(np.count_nonzero(are_scored(scored) | _have_failed(scored))),
        )
        if search.noisy and state.archive.costs is None and are_scored(state.archive).sum() >= 2:
            # The best single score is just the luckiest, so the model ranks them.
            state, (model,), _ = _modelled(state, search)
            living = state.archive[are_scored(state.archive)]
            living = replace(living, cost=model.warp.inverse(model.predict(model.places)[0]))
            state = replace(state, population=living.ranked()[: search.size])
        return state

    def thinned(self, ranked: Population, search: Search) -> Population:
        """The best, and those farthest from any better one: they show where not to look."""
        from scipy.spatial.distance import cdist

        places = places_of(ranked.genomes[:MOST_TRIED], search.encoding)
        gaps = np.where(np.tri(len(places), k=-1), cdist(places, places), np.inf).min(axis=1)
        gaps[~(are_scored(ranked) | _have_failed(ranked))[:MOST_TRIED]] = 0
        gaps[: MOST_POINTS // 3] = np.inf
        return ranked[np.sort(np.argsort(-gaps, kind="stable")[:MOST_POINTS])]


def _design_size(search: Search) -> int:
    """How many candidates are spread out before the first model."""
    size = search.encoding.dimension // 2 + 5
    return max(min(size, (search.budget or MOST_POINTS) // 3), 2)


def _have_failed(population: Population) -> Mask:
    return ~are_scored(population) & np.isin(population.violation, (0, np.inf))


def _modelled(
    state: BayesState, search: Search
) -> tuple[BayesState, list[GaussianProcess], list[GaussianProcess]]:
    """The models of the objectives and of the constraints. The one that is most due is refitted."""
    archive, categorical = state.archive, categorical_of(search.encoding)
    places, scored = places_of(archive.genomes, search.encoding), are_scored(archive)
    costs = finite_costs(archive[scored]).clip(-LARGEST, LARGEST)
    data = [(places[scored], column, float(column.min())) for column in costs.T]
    if (failed := _have_failed(archive)).any():
        data.append((places[scored | failed], np.where(failed, 1.0, -1.0)[scored | failed], 0.0))
    for column in _broken_constraints(archive[scored], search).T:
        data.append((places[scored][~np.isnan(column)], column[~np.isnan(column)], 0.0))

    missing = max(len(data) - len(state.settings), 0)
    settings = np.vstack((state.settings, *[usual_settings(places.shape[1])] * missing))
    fitted_at = np.append(state.fitted_at, np.zeros(missing, np.int64))
    due = fitted_at[: len(data)].argmin()
    if state.told - fitted_at[due] >= REFIT * min(state.told, MOST_POINTS):
        own, values, origin = data[due]
        warp = GaussianProcess.of(own, values, origin, categorical, settings[due]).warp
        settings[due] = fitted_settings(own, warp(values), categorical, settings[due])
        fitted_at[due] = state.told
    models = [GaussianProcess.of(*each, categorical, settings[n]) for n, each in enumerate(data)]
    if failed.any():
        # A step fits a smooth model badly, which leaves it far too doubtful on both sides.
        edge = models[costs.shape[1]]
        models[costs.shape[1]] = replace(edge, deviation=SURE * edge.deviation)
    state = replace(state, settings=settings, fitted_at=fitted_at)
    return state, models[: costs.shape[1]], models[costs.shape[1] :]


def _broken_constraints(scored: Population, search: Search) -> Floats:
    """The values of those that an evaluation has broken. A function's are checked, not modelled."""
    if not scored.violation.any():
        return np.empty((len(scored), 0))
    values = search.constraint_values(scored.genomes).clip(-LARGEST, LARGEST)
    values = values[:, (values > 0).any(axis=0)]
    if values.shape[1] > MOST_LIMITS:
        rest = values[:, MOST_LIMITS - 1 :]
        greatest = np.fmax.reduce(rest / np.nanmean(np.abs(rest), axis=0), axis=1)
        values = np.column_stack((values[:, : MOST_LIMITS - 1], greatest))
    return values


def _promise(
    archive: Population,
    pending: Genomes,
    objectives: list[GaussianProcess],
    limits: list[GaussianProcess],
    search: Search,
) -> acquisition.Acquisition:
    """What a place promises, if the pending candidates score as the models predict."""
    places, waiting = (places_of(each, search.encoding) for each in (archive.genomes, pending))
    if not objectives:
        return acquisition.spread(np.concatenate((places, waiting)))
    feasible = places[are_scored(archive) & (archive.violation == 0)]
    hopeful = waiting[acquisition.log_feasibility(limits, waiting) > np.log(0.5)]
    reached = np.concatenate((feasible, hopeful))
    # Nothing more is to be learnt where an evaluation has failed.
    settled = np.concatenate((waiting, places[_have_failed(archive)]))
    objectives = [model.believing(settled) for model in objectives]
    limits = [model.believing(waiting) for model in limits]
    if not len(reached):
        return lambda places: acquisition.log_feasibility(limits, places)
    if len(objectives) == 1:
        is_bold = search.rng.random() < BOLD * min(search.spent() / opening(search), 1)
        gain = acquisition.expected_improvement(objectives[0], reached, MARG * is_bold)
    else:
        gain = acquisition.hypervolume_improvement(objectives, reached, search.rng)
    return lambda places: gain(places) + acquisition.log_feasibility(limits, places)


def _evolved(promise: acquisition.Acquisition, archive: Population, search: Search) -> Genomes:
    """All that a short evolution has tried: the feasible first, and of those the most promising."""
    encoding, rng = search.encoding, search.rng
    children = rng.random((CHILDREN, encoding.dimension))
    leaders = places_of(archive.genomes[: PARENTS if archive.costs is None else CHILDREN], encoding)
    if len(leaders):
        children = np.concatenate((children, _mutated(leaders, search)))
    genomes, places, keys = archive.genomes[:0], children[:0], np.empty((2, 0))
    for _ in range(ROUNDS):
        new = encoding.canonical(genomes_at(children, encoding))
        children = places_of(new, encoding)
        genomes, places = np.concatenate((genomes, new)), np.concatenate((places, children))
        keys = np.hstack((keys, [-promise(children), known_violation(new, search)]))
        order = np.lexsort(keys)
        best = places[order[:CHILDREN]]
        children = _mutated(best[is_new(best, best[:0])][:PARENTS], search)
    return genomes[order]


def _mutated(parents: Floats, search: Search) -> Floats:
    """Children at many distances: along the difference of two parents, or in some of the genes."""
    rng, shape = search.rng, (CHILDREN, parents.shape[1])
    base, plus, minus = parents[(len(parents) * rng.random((3, CHILDREN)) ** 2).astype(int)]
    sizes, rates, kinds = rng.random((3, CHILDREN, 1))
    steps = 0.4 * 0.003**sizes * rng.normal(size=shape)
    steps = np.where(categorical_of(search.encoding), rng.random(shape) - base, steps)
    draws = rng.random(shape)
    steps *= draws <= np.maximum(rates, draws.min(axis=1, keepdims=True))
    steps = np.where(
        (kinds < 0.4) & (plus != minus).any(1, keepdims=True), sizes * (plus - minus), steps
    )
    return np.asarray((base + steps).clip(0, 1))
