"""Bayesian optimisation: Jones, Schonlau and Welch's efficient global optimisation (1998)."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from evoframe.algorithms import acquisition
from evoframe.algorithms.base import Search
from evoframe.algorithms.gaussian_process import GaussianProcess, fitted_settings, usual_settings
from evoframe.algorithms.infill import evolved, in_branch_of
from evoframe.algorithms.surrogate import (
    LARGEST,
    MOST_POINTS,
    MOST_TRIED,
    Surrogate,
    SurrogateState,
    are_scored,
    first_untried,
    has_plateaus,
    having_tried,
)
from evoframe.algorithms.unit_cube import categorical_of, places_of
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
SMOOTH = 0.15
"""The least length scale under noise."""
CROWD = 2
"""A failure with so many others nearer than any score is no bad luck, and counts as the worst."""
RIVALS, RIVALS_FADE = 0.3, 40
"""The share of candidates for a `OneOf`'s lagging branches. It fades after so many scores."""
PLATEAU_WIDTHS = 0.005, 0.1
"""Where there are plateaus, a candidate keeps a random distance in this range from every score."""

Data: TypeAlias = tuple[Floats, Floats, float]
"""Places, their values, and the value near which the model is to be finest."""
Models: TypeAlias = list[GaussianProcess]


@dataclass(frozen=True)
class BayesState(SurrogateState):
    pending: Genomes
    settings: Floats
    """A row for each model: those of the objectives, and then those of the constraints."""
    fitted_at: Ints
    """For each model, how many scores had been told when its settings were fitted."""
    told: int = 0


class Bayes(Surrogate[BayesState]):
    """Bayesian optimisation, for costly functions: a Gaussian process chooses each candidate.

    Parameters
    ----------
    hand_over : bool
        In a portfolio, finish once the other members would do better.

    Examples
    --------
    >>> def bowl(x):
    ...     return ((x - 2) ** 2).sum()
    >>> space = ef.Reals(-5, 5, size=3)
    >>> ef.minimize(bowl, space, algorithm=ef.Bayes(), max_evaluations=30, seed=1).fitness < 1
    True
    """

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
        is_designed = bool(state.archive) and state.told + pending >= _design_size(search)
        state = _refitted(state, search) if is_designed else state
        overall = _models(state, search) if is_designed else ([], [])
        for _ in range(count):
            archive, models = state.archive, overall
            if (rival := _rival(archive, search) if is_designed else None) is not None:
                archive = archive[in_branch_of(rival, archive.genomes, search)]
                models = _models(replace(state, archive=archive), search)
            promise = _promise(archive, waiting[-MOST_PENDING:], *models, search)
            genome = first_untried(evolved(promise, archive, rival, search), state)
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
            (model,), _ = _models(state, search)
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
    """How many candidates are drawn at random before the first model."""
    size = search.encoding.dimension // 2 + 5
    return max(min(size, (search.budget or MOST_POINTS) // 3), 2)


def _have_failed(population: Population) -> Mask:
    return ~are_scored(population) & np.isin(population.violation, (0, np.inf))


def _rival(archive: Population, search: Search) -> Genomes | None:
    """Now and then, a genome of a branch that is behind: its first scores may have been unlucky."""
    share = RIVALS * min(RIVALS_FADE / len(archive), 1)
    if search.encoding.niches(archive.genomes) is None or search.rng.random() >= share:
        return None
    genomes = search.encoding.sample(10, search.rng)
    row = int(in_branch_of(archive.genomes[:1], genomes, search).argmin())
    return genomes[row : row + 1]


def _data(archive: Population, search: Search) -> tuple[list[Data], int]:
    """What there is to model, and how many of those are objectives. The rest are met at 0."""
    places, scored = places_of(archive.genomes, search.encoding), are_scored(archive)
    if scored.sum() < 2:
        return [], 0
    costs = finite_costs(archive[scored]).clip(-LARGEST, LARGEST)
    failed = _have_failed(archive)
    failures = _amid_failures(places[scored], places[failed])
    costs = np.vstack((costs, np.tile(costs.max(axis=0), (len(failures), 1))))
    # Under noise, a warp around the least score would magnify its luck.
    origins = np.quantile(costs, 0.25 if search.noisy else 0, axis=0).tolist()
    modelled = np.vstack((places[scored], failures))
    data = [(modelled, each, origin) for each, origin in zip(costs.T, origins, strict=True)]
    if failed.any():
        data.append((places[scored | failed], np.where(failed, 1.0, -1.0)[scored | failed], 0.0))
    for column in _broken_constraints(archive[scored], search).T:
        data.append((places[scored][~np.isnan(column)], column[~np.isnan(column)], 0.0))
    return data, costs.shape[1]


def _amid_failures(scored: Floats, failed: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    nearest_score = cdist(failed, scored).min(axis=1, keepdims=True)
    is_crowded: Mask = (cdist(failed, failed) < nearest_score).sum(axis=1) > CROWD
    return failed[is_crowded]


def _refitted(state: BayesState, search: Search) -> BayesState:
    """With new settings for the model that is most due. One at a time keeps each pause short."""
    if not (data := _data(state.archive, search)[0]):
        return state
    categorical, missing = categorical_of(search.encoding), len(data) - len(state.settings)
    settings = np.vstack((state.settings, *[usual_settings(len(categorical))] * missing))
    fitted_at = np.append(state.fitted_at, np.zeros(max(missing, 0), np.int64))
    due = fitted_at[: len(data)].argmin()
    if state.told - fitted_at[due] >= REFIT * min(state.told, MOST_POINTS):
        places, values, origin = data[due]
        warp = GaussianProcess.of(places, values, origin, categorical, settings[due]).warp
        settings[due] = fitted_settings(places, warp(values), categorical, settings[due])
        if search.noisy:  # Short length scales could pass the noise off as detail.
            settings[due, :-1] = settings[due, :-1].clip(np.log(SMOOTH))
        fitted_at[due] = state.told
    return replace(state, settings=settings, fitted_at=fitted_at)


def _models(state: BayesState, search: Search) -> tuple[Models, Models]:
    """Those of the objectives, and those of failure and the constraints."""
    (data, count), categorical = _data(state.archive, search), categorical_of(search.encoding)
    settings = [*state.settings, *[usual_settings(len(categorical))] * len(data)]
    models = [GaussianProcess.of(*each, categorical, settings[n]) for n, each in enumerate(data)]
    return models[:count], models[count:]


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
    objectives: Models,
    limits: Models,
    search: Search,
) -> acquisition.Acquisition:
    """What a place promises, if the pending candidates score as the models predict."""
    if not objectives:
        return lambda places: np.zeros(len(places))
    places, waiting = (places_of(each, search.encoding) for each in (archive.genomes, pending))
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
        gain = acquisition.expected_improvement(objectives[0], reached)
    else:
        gain = acquisition.hypervolume_improvement(objectives, reached, search.rng)
    room = np.exp(search.rng.uniform(*np.log(PLATEAU_WIDTHS))) if has_plateaus(archive) else 0.0
    apart = acquisition.apart_from(waiting, places, room)
    return lambda places: gain(places) + acquisition.log_feasibility(limits, places) + apart(places)
