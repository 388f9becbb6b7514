"""Bayesian optimisation: Jones, Schonlau and Welch's efficient global optimisation (1998)."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from evoframe.algorithms import acquisition
from evoframe.algorithms.base import Search
from evoframe.algorithms.gaussian_process import (
    GaussianProcess,
    default_hyperparameters,
    fit_hyperparameters,
)
from evoframe.algorithms.infill import in_branch_of, maximize_acquisition
from evoframe.algorithms.surrogate import (
    MAX_POINTS,
    MAX_TRIED,
    MAX_VALUE,
    Surrogate,
    SurrogateState,
    are_scored,
    first_untried,
    has_plateaus,
    mark_tried,
)
from evoframe.algorithms.unit_cube import categorical_of, places_of
from evoframe.arrays import Floats, Genomes, Ints, Mask
from evoframe.core.frozen import replace
from evoframe.core.population import Population
from evoframe.core.requests import Brood
from evoframe.operators import is_new
from evoframe.operators.pareto import finite_costs

REFIT_GROWTH = 0.15
"""A model's hyperparameters are refitted when the evaluations have grown by this fraction."""
MAX_CONSTRAINT_MODELS = 6
"""If there are more constraints, the last model is fitted to the maximum of the remaining ones."""
MAX_PENDING = 64
MIN_NOISY_LENGTH = 0.15
"""The smallest length scale in a noisy run."""
CROWD = 2
"""A failure is given the worst cost if this many others are nearer to it than any success."""
RIVALS, RIVALS_FADE = 0.3, 40
"""The fraction of candidates for a `OneOf`'s lagging branches, and when that starts to decay."""
PLATEAU_WIDTHS = 0.005, 0.1
"""On plateaus, a candidate keeps a distance, drawn from this range, from all evaluated points."""

Data: TypeAlias = tuple[Floats, Floats, float]
"""Training points, their values, and the value near which the model is to be most accurate."""
Models: TypeAlias = list[GaussianProcess]


@dataclass(frozen=True)
class BayesState(SurrogateState):
    pending: Genomes
    """The genomes that are still being evaluated."""
    settings: Floats
    """A row of hyperparameters for each model: first the objectives, then the constraints."""
    fitted_at: Ints
    """For each model, the value of `told` when its hyperparameters were last fitted."""
    told: int = 0
    """How many evaluations it has received, failed ones included."""


class Bayes(Surrogate[BayesState]):
    """Bayesian optimisation, for expensive functions: a Gaussian process chooses each candidate.

    Parameters
    ----------
    hand_over : bool
        In a portfolio, stop early and leave the rest of the budget to the other algorithms.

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
        waiting = state.pending[max(len(state.pending) - min(pending, MAX_PENDING), 0) :]
        has_design = bool(state.archive) and state.told + pending >= _design_size(search)
        state = _refit(state, search) if has_design else state
        full_models = _models(state, search) if has_design else ([], [])
        for _ in range(count):
            archive, models = state.archive, full_models
            if (branch := _lagging_branch(archive, search) if has_design else None) is not None:
                archive = archive[in_branch_of(branch, archive.genomes, search)]
                models = _models(replace(state, archive=archive), search)
            acquire = _acquisition_function(archive, waiting[-MAX_PENDING:], *models, search)
            genome = first_untried(maximize_acquisition(acquire, archive, branch, search), state)
            state, waiting = mark_tried(state, genome), np.concatenate((waiting, genome))
        return replace(state, pending=waiting), Brood(waiting[len(waiting) - count :])

    def tell(self, state: BayesState, scored: Population, search: Search) -> BayesState:
        state = replace(
            super().tell(state, scored, search),
            pending=state.pending[is_new(state.pending, scored.genomes)],
            told=state.told + int(np.count_nonzero(are_scored(scored) | _have_failed(scored))),
        )
        if search.noisy and state.archive.costs is None and are_scored(state.archive).sum() >= 2:
            # The best noisy observation is mostly luck, so rank by the posterior mean.
            (model,), _ = _models(state, search)
            evaluated = state.archive[are_scored(state.archive)]
            evaluated = replace(evaluated, cost=model.warp.inverse(model.predict(model.places)[0]))
            state = replace(state, population=evaluated.ranked()[: search.size])
        return state

    def subsample(self, ranked: Population, search: Search) -> Population:
        """Keep the best points, and those farthest from any better one: they mark poor regions."""
        from scipy.spatial.distance import cdist

        places = places_of(ranked.genomes[:MAX_TRIED], search.encoding)
        gaps = np.where(np.tri(len(places), k=-1), cdist(places, places), np.inf).min(axis=1)
        gaps[~(are_scored(ranked) | _have_failed(ranked))[:MAX_TRIED]] = 0
        gaps[: MAX_POINTS // 3] = np.inf
        return ranked[np.sort(np.argsort(-gaps, kind="stable")[:MAX_POINTS])]


def _design_size(search: Search) -> int:
    """The size of the initial design: the random candidates before the first model is fitted."""
    size = search.encoding.dimension // 2 + 5
    return max(min(size, (search.budget or MAX_POINTS) // 3), 2)


def _have_failed(population: Population) -> Mask:
    return ~are_scored(population) & np.isin(population.violation, (0, np.inf))


def _lagging_branch(archive: Population, search: Search) -> Genomes | None:
    """Now and then, a genome from a branch that is behind, which may have started unluckily."""
    share = RIVALS * min(RIVALS_FADE / len(archive), 1)
    if search.encoding.niches(archive.genomes) is None or search.rng.random() >= share:
        return None
    genomes = search.encoding.sample(10, search.rng)
    row = int(in_branch_of(archive.genomes[:1], genomes, search).argmin())
    return genomes[row : row + 1]


def _training_data(archive: Population, search: Search) -> tuple[list[Data], int]:
    """The data of each model, and how many are objectives. The rest are feasible at 0 or less."""
    places, scored = places_of(archive.genomes, search.encoding), are_scored(archive)
    if scored.sum() < 2:
        return [], 0
    costs = finite_costs(archive[scored]).clip(-MAX_VALUE, MAX_VALUE)
    failed = _have_failed(archive)
    failures = _clustered_failures(places[scored], places[failed])
    costs = np.vstack((costs, np.tile(costs.max(axis=0), (len(failures), 1))))
    # Under noise, warping around the minimum would exaggerate one lucky observation.
    origins = np.quantile(costs, 0.25 if search.noisy else 0, axis=0).tolist()
    modelled = np.vstack((places[scored], failures))
    data = [(modelled, each, origin) for each, origin in zip(costs.T, origins, strict=True)]
    if failed.any():
        data.append((places[scored | failed], np.where(failed, 1.0, -1.0)[scored | failed], 0.0))
    for column in _violated_constraints(archive[scored], search).T:
        data.append((places[scored][~np.isnan(column)], column[~np.isnan(column)], 0.0))
    return data, costs.shape[1]


def _clustered_failures(scored: Floats, failed: Floats) -> Floats:
    """The failures that lie among other failures, and so are unlikely to be accidents."""
    from scipy.spatial.distance import cdist

    nearest_score = cdist(failed, scored).min(axis=1, keepdims=True)
    is_crowded: Mask = (cdist(failed, failed) < nearest_score).sum(axis=1) > CROWD
    return failed[is_crowded]


def _refit(state: BayesState, search: Search) -> BayesState:
    """Refit the hyperparameters of the most outdated model only, to keep the pause short."""
    if not (data := _training_data(state.archive, search)[0]):
        return state
    categorical, missing = categorical_of(search.encoding), len(data) - len(state.settings)
    settings = np.vstack((state.settings, *[default_hyperparameters(len(categorical))] * missing))
    fitted_at = np.append(state.fitted_at, np.zeros(max(missing, 0), np.int64))
    due = fitted_at[: len(data)].argmin()
    if state.told - fitted_at[due] >= REFIT_GROWTH * min(state.told, MAX_POINTS):
        places, values, origin = data[due]
        warp = GaussianProcess.of(places, values, origin, categorical, settings[due]).warp
        settings[due] = fit_hyperparameters(places, warp(values), categorical, settings[due])
        if search.noisy:  # Short length scales would overfit the noise.
            settings[due, :-1] = settings[due, :-1].clip(np.log(MIN_NOISY_LENGTH))
        fitted_at[due] = state.told
    return replace(state, settings=settings, fitted_at=fitted_at)


def _models(state: BayesState, search: Search) -> tuple[Models, Models]:
    """The models of the objectives, and those of failure and of the constraints."""
    (data, count), categorical = (
        _training_data(state.archive, search),
        categorical_of(search.encoding),
    )
    settings = [*state.settings, *[default_hyperparameters(len(categorical))] * len(data)]
    models = [GaussianProcess.of(*each, categorical, settings[n]) for n, each in enumerate(data)]
    return models[:count], models[count:]


def _violated_constraints(scored: Population, search: Search) -> Floats:
    """The values of the constraints that some evaluated candidate has violated.

    Constraints that are functions never appear here, as they are checked before an evaluation.
    """
    if not scored.violation.any():
        return np.empty((len(scored), 0))
    values = search.constraint_values(scored.genomes).clip(-MAX_VALUE, MAX_VALUE)
    values = values[:, (values > 0).any(axis=0)]
    if values.shape[1] > MAX_CONSTRAINT_MODELS:
        rest = values[:, MAX_CONSTRAINT_MODELS - 1 :]
        greatest = np.fmax.reduce(rest / np.nanmean(np.abs(rest), axis=0), axis=1)
        values = np.column_stack((values[:, : MAX_CONSTRAINT_MODELS - 1], greatest))
    return values


def _acquisition_function(
    archive: Population,
    pending: Genomes,
    objectives: Models,
    constraints: Models,
    search: Search,
) -> acquisition.Acquisition:
    """The acquisition function, assuming that the pending candidates score as predicted."""
    if not objectives:
        return lambda places: np.zeros(len(places))
    places, waiting = (places_of(each, search.encoding) for each in (archive.genomes, pending))
    feasible = places[are_scored(archive) & (archive.violation == 0)]
    likely_feasible = waiting[acquisition.log_feasibility(constraints, waiting) > np.log(0.5)]
    observed = np.concatenate((feasible, likely_feasible))
    # Remove the variance at failed points too, or it would attract more candidates.
    explained = np.concatenate((waiting, places[_have_failed(archive)]))
    objectives = [model.with_pending(explained) for model in objectives]
    constraints = [model.with_pending(waiting) for model in constraints]
    if not len(observed):
        return lambda places: acquisition.log_feasibility(constraints, places)
    if len(objectives) == 1:
        gain = acquisition.expected_improvement(objectives[0], observed)
    else:
        gain = acquisition.hypervolume_improvement(objectives, observed, search.rng)
    min_distance = (
        np.exp(search.rng.uniform(*np.log(PLATEAU_WIDTHS))) if has_plateaus(archive) else 0.0
    )
    penalty = acquisition.exclusion_penalty(waiting, places, min_distance)
    return lambda at: gain(at) + acquisition.log_feasibility(constraints, at) + penalty(at)
