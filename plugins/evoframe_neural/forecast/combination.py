"""The forecast: a weighted mean of the network's and the simple members'."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.band import Band
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.members import SIMPLE, simple_forecasts
from evoframe_neural.forecast.seasons import without_gaps

MEMBERS = *SIMPLE, "network"
OWN_FITS, MOST_BLOCKS = 12, 24
"""Of many places, the last few get a fit each, and the others share one in blocks."""


def mixed(forecasts: Floats, weights: Floats, leeway: float) -> Floats:
    """The weighted mean of members × … × steps. The last member is the network.

    It may depart from the others by about their usual error, and by more as its share grows.
    """
    simple, share = weights[:-1].sum(), weights[-1]
    if not simple:
        return np.asarray(forecasts[-1])
    others = np.tensordot(weights[:-1] / simple, forecasts[:-1], 1)
    reach = leeway / simple * np.sqrt(np.arange(1, forecasts.shape[-1] + 1))
    return np.asarray(others + share * (forecasts[-1] - others).clip(-reach, reach))


def handed_over(near: Floats, far: Floats, reach: int) -> Floats:
    """`near` up to `reach` steps ahead, `far` from twice that, and between them a blend."""
    steps = min(near.shape[-1], far.shape[-1])
    shares, blend = np.clip(2 - np.arange(1, steps + 1) / reach, 0, 1), far.copy()
    blend[..., :steps] += shares * (near[..., :steps] - far[..., :steps])
    return blend


@dataclass(frozen=True, eq=False)
class Combination:
    """The simple members are fitted to whatever values they are given, so none is kept."""

    weights: Floats
    """One for each of `MEMBERS`."""
    leeway: float
    """The simple members' least root mean squared error, as if one step ahead in a random walk."""
    season: int
    horizon: int
    long_run: LongRunModel
    reach: int
    """The steps after which the members hand over to the long run."""
    band: Band

    def by_member(
        self, network: NetworkForecaster, values: Floats, blocks: list[Ints], steps: int
    ) -> Floats:
        """Members × origins × steps. The origins are in order, in blocks that share a fit."""
        filled, origins = without_gaps(values, self.season), np.concatenate(blocks)
        cycles = self.long_run.cycles
        simple = simple_forecasts(filled, blocks, steps, cycles, self.season, self.horizon)
        forecasts = np.concatenate((simple, network.ahead(values, origins, steps)[None]))
        return np.maximum(forecasts, 0) if network.never_negative else forecasts

    def at(self, network: NetworkForecaster, values: Floats, places: Ints) -> Floats:
        """The forecast for each place from the values before it."""
        early, last = places[:-OWN_FITS], places[-OWN_FITS:]
        blocks = np.array_split(early, min(len(early), MOST_BLOCKS)) if len(early) else []
        each = self.by_member(network, values, [*blocks, *last[:, None]], 1)
        return mixed(each, self.weights, self.leeway)[:, 0]

    def after(self, network: NetworkForecaster, values: Floats, steps: int) -> Floats:
        """The coming values."""
        end = [np.array([len(values)])]
        each = self.by_member(network, values, end, min(steps, 2 * self.reach))
        near = mixed(each[:, 0], self.weights, self.leeway)
        if steps <= self.reach:
            return near
        far = self.long_run.after(without_gaps(values, self.season), steps)
        return handed_over(near, np.maximum(far, 0) if network.never_negative else far, self.reach)
