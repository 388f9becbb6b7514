"""Kohonen's two rules for training a map: online (a row at a time) and batch."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

import evoframe as ef
from evoframe.arrays import Floats
from evoframe_kohonen.som.problem import SelfOrganisingMap
from evoframe_kohonen.training import Trainer, Training, epochs_within_limits, required_problem

STEPS_PER_NEURON = 500
MIN_EPOCHS, MAX_EPOCHS = 3, 100
BATCH_EPOCHS = 40
CLASSIC_EPOCHS = 1000
LAST_RATE = 0.02
"""The final learning rate, as a fraction of the initial one."""
TOLERANCE = 1e-5
"""A map has converged when no coordinate moves more than this fraction of its extent in an
epoch."""


class MapRule(Trainer):
    first_radius: float | None = Field(
        None, ge=0.01, le=1e6, description="The initial radius σ; by default from the map's size"
    )

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        som = self._som(search)
        if self.first_radius is not None and self.first_radius < som.radius:
            raise ef.UsageError(
                f"first_radius={self.first_radius:g} is below the radius at which the map ends, "
                f"{som.radius:.3g}. Raise it, or give a smaller radius."
            )
        epochs = epochs_within_limits(som.config.epochs or self._default_epochs(som), search)
        genome = search.initial[:1] if len(search.initial) else som.first_genome(search.rng)
        return Training((yield genome), 0, epochs)

    def _som(self, search: ef.Search) -> SelfOrganisingMap:
        return required_problem(search, SelfOrganisingMap, self.name, "som")

    def _default_epochs(self, som: SelfOrganisingMap) -> int:
        return BATCH_EPOCHS

    def _radii(self, som: SelfOrganisingMap, fractions: Floats) -> Floats:
        """σ at these fractions of the schedule. It falls geometrically to the final radius."""
        first = max(self.first_radius or som.first_radius, som.radius)
        return first * (som.radius / first) ** fractions


class Batch(MapRule):
    """Move every neuron of a `som` to the mean of its neighbourhood's rows, once an epoch.

    This is the batch SOM algorithm. From a PCA start it draws no random numbers.

    Parameters
    ----------
    first_radius : float, optional
        The initial neighbourhood radius σ. By default it is chosen from the map's size.

    Examples
    --------
    >>> result = ef.run("som", data="sklearn:iris", shape=(4, 5), algorithm=Batch(), seed=1)
    >>> result.metrics["quantization_error"] < 1
    True
    """

    name = "batch"

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        som = self._som(search)
        codebook = state.population.genomes.reshape(som.lattice.size, -1)
        # The last fifth of the epochs run at the final radius, so that the map converges.
        fraction = np.minimum(1.25 * np.array(state.span[1]), 1)
        moved = som.objective.batch_epoch(codebook, float(self._radii(som, fraction)))
        trained = yield search.encoding.repair(moved.reshape(1, -1))
        return Training(trained, state.epoch + 1, state.epochs)


class Kohonen(MapRule):
    """Pull a `som`'s nearest neuron and its neighbours towards each row in turn.

    This is the online SOM algorithm.

    Parameters
    ----------
    first_radius : float, optional
        The initial neighbourhood radius σ. By default it is chosen from the map's size.
    learning_rate : float
        The initial learning rate α.
    rate_factor, radius_factor : float, optional
        Multiply α and σ by these after each epoch, instead of following the default schedule. Give
        both or neither.

    Examples
    --------
    >>> rule = Kohonen(learning_rate=0.5)
    >>> result = ef.run("som", data="sklearn:iris", shape=(4, 5), algorithm=rule, seed=1)
    >>> result.metrics["quantization_error"] < 1
    True
    """

    name = "kohonen"

    learning_rate: float = Field(0.3, ge=1e-6, le=1, description="The initial learning rate α")
    rate_factor: float | None = Field(
        None, gt=0, le=1, description="Multiply α by this after each epoch, as in 0.99"
    )
    radius_factor: float | None = Field(
        None, gt=0, le=1, description="Multiply σ by this after each epoch, as in 0.995"
    )

    @model_validator(mode="after")
    def _both_factors_or_none(self) -> Self:
        if (self.rate_factor is None) != (self.radius_factor is None):
            raise ValueError("Give both rate_factor and radius_factor, or neither.")
        return self

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        som = self._som(search)
        codebook = state.population.genomes.reshape(som.lattice.size, -1)
        order = search.rng.permutation(len(som.objective.X))
        moved = som.objective.online_epoch(codebook, order, *self._schedule(state, som))
        trained = yield search.encoding.repair(moved.reshape(1, -1))
        converged = np.abs(moved - codebook).max() <= TOLERANCE * np.ptp(moved, axis=0).max()
        return Training(trained, state.epoch + 1, state.epoch + 1 if converged else state.epochs)

    def _schedule(self, state: Training, som: SelfOrganisingMap) -> tuple[Floats, Floats]:
        """The rate and the radius, each at the epoch's start and at its end."""
        if self.rate_factor is None or self.radius_factor is None:
            span = np.array(state.span)
            return self.learning_rate * LAST_RATE**span, self._radii(som, span)
        rate = max(self.learning_rate * self.rate_factor**state.epoch, 1e-30)
        radii = self._radii(som, np.zeros(2)) * self.radius_factor**state.epoch
        return np.full(2, rate), np.maximum(radii, som.radius)

    def _som(self, search: ef.Search) -> SelfOrganisingMap:
        som = super()._som(search)
        if som.config.fuzzy:
            raise ef.UsageError("kohonen has one winner a row. For a fuzzy map use ega or batch.")
        return som

    def _default_epochs(self, som: SelfOrganisingMap) -> int:
        if self.rate_factor is not None:
            return CLASSIC_EPOCHS
        epochs = math.ceil(STEPS_PER_NEURON * som.lattice.size / len(som.objective.X))
        return min(max(epochs, MIN_EPOCHS), MAX_EPOCHS)
