"""Kohonen's two rules for training a map: a row at a time, and all rows at once."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

import evoframe as ef
from evoframe.arrays import Floats
from evoframe_kohonen.som.problem import SelfOrganisingMap
from evoframe_kohonen.training import Trainer, Training, epochs_within_limits, required_problem

STEPS_PER_NEURON = 500
FEWEST_EPOCHS, MOST_EPOCHS = 3, 100
BATCH_EPOCHS = 40
CLASSIC_EPOCHS = 1000
LAST_RATE = 0.02
"""As a share of the first."""
STILL = 1e-5
"""As a share of the map's extent, the largest move in an epoch of a map that has converged."""


class MapRule(Trainer):
    first_radius: float | None = Field(
        None, ge=0.01, le=1e6, description="σ at the start; else chosen from the map's size"
    )

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        som = self._som(search)
        if self.first_radius is not None and self.first_radius < som.radius:
            raise ef.UsageError(
                f"first_radius={self.first_radius:g} is below the radius at which the map ends, "
                f"{som.radius:.3g}. Raise it, or give a smaller radius."
            )
        epochs = epochs_within_limits(som.config.epochs or self._usual_epochs(som), search)
        genome = search.initial[:1] if len(search.initial) else som.first_genome(search.rng)
        return Training((yield genome), 0, epochs)

    def _som(self, search: ef.Search) -> SelfOrganisingMap:
        return required_problem(search, SelfOrganisingMap, self.name, "som")

    def _usual_epochs(self, som: SelfOrganisingMap) -> int:
        return BATCH_EPOCHS

    def _radii(self, som: SelfOrganisingMap, shares: Floats) -> Floats:
        """σ at these shares of the schedule. It falls geometrically, and ends at the map's own."""
        first = max(self.first_radius or som.first_radius, som.radius)
        return first * (som.radius / first) ** shares


class Batch(MapRule):
    """Move every neuron of a `som` to the mean of its neighbourhood's rows, once an epoch."""

    name = "batch"

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        som = self._som(search)
        codebook = state.population.genomes.reshape(som.lattice.size, -1)
        # The last fifth of the epochs lets the map settle at its own radius.
        share = np.minimum(1.25 * np.array(state.span[1]), 1)
        moved = som.objective.batch_epoch(codebook, float(self._radii(som, share)))
        trained = yield search.encoding.repair(moved.reshape(1, -1))
        return Training(trained, state.epoch + 1, state.epochs)


class Kohonen(MapRule):
    """Pull a `som`'s nearest neuron and its neighbours towards each row in turn."""

    name = "kohonen"

    learning_rate: float = Field(0.3, ge=1e-6, le=1, description="α at the start")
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
        still = np.abs(moved - codebook).max() <= STILL * np.ptp(moved, axis=0).max()
        return Training(trained, state.epoch + 1, state.epoch + 1 if still else state.epochs)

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

    def _usual_epochs(self, som: SelfOrganisingMap) -> int:
        if self.rate_factor is not None:
            return CLASSIC_EPOCHS
        epochs = math.ceil(STEPS_PER_NEURON * som.lattice.size / len(som.objective.X))
        return min(max(epochs, FEWEST_EPOCHS), MOST_EPOCHS)
