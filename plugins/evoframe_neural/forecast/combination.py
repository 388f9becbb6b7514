"""The ensemble forecast: a weighted mean of the network and the simple members."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe_neural.forecast.band import Band
from evoframe_neural.forecast.forecasters import NetworkForecaster
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.members import SIMPLE_MEMBERS, simple_forecasts
from evoframe_neural.forecast.seasons import fill_gaps

MEMBERS = *SIMPLE_MEMBERS, "network"
SEPARATE_FITS, MAX_BLOCKS = 12, 24
"""For in-sample forecasts, the last positions get a fit each, and the rest share fits in blocks."""


def combine(forecasts: Floats, weights: Floats, leeway: float) -> Floats:
    """The weighted mean of `forecasts`, which is members × … × steps, with the network last.

    The network's forecast is first clipped to within about a typical error of the others' mean.
    That limit widens as the network's weight grows.
    """
    simple_weight, network_weight = weights[:-1].sum(), weights[-1]
    if not simple_weight:
        return np.asarray(forecasts[-1])
    others = np.tensordot(weights[:-1] / simple_weight, forecasts[:-1], 1)
    limit = leeway / simple_weight * np.sqrt(np.arange(1, forecasts.shape[-1] + 1))
    return np.asarray(others + network_weight * (forecasts[-1] - others).clip(-limit, limit))


def blend(short_term: Floats, long_term: Floats, reach: int) -> Floats:
    """`short_term` up to `reach` steps ahead, `long_term` from twice that, and a blend between."""
    steps = min(short_term.shape[-1], long_term.shape[-1])
    weights, blended = np.clip(2 - np.arange(1, steps + 1) / reach, 0, 1), long_term.copy()
    blended[..., :steps] += weights * (short_term[..., :steps] - long_term[..., :steps])
    return blended


@dataclass(frozen=True, eq=False)
class Combination:
    """The ensemble's settings. The simple members are refitted on each call, so none is saved."""

    weights: Floats
    """One for each of `MEMBERS`."""
    leeway: float
    """The best simple member's RMSE, scaled to one step ahead as in a random walk."""
    season: int
    horizon: int
    long_run: LongRunModel
    reach: int
    """The number of steps after which `long_run` starts to replace the members."""
    band: Band

    def by_member(
        self, network: NetworkForecaster, values: Floats, blocks: list[Ints], steps: int
    ) -> Floats:
        """Members × origins × steps. The origins come in order, in blocks that share a fit."""
        filled, origins = fill_gaps(values, self.season), np.concatenate(blocks)
        cycles = self.long_run.cycles
        simple = simple_forecasts(filled, blocks, steps, cycles, self.season, self.horizon)
        forecasts = np.concatenate((simple, network.ahead(values, origins, steps)[None]))
        return np.maximum(forecasts, 0) if network.never_negative else forecasts

    def at(self, network: NetworkForecaster, values: Floats, positions: Ints) -> Floats:
        """The one-step forecast for each position, from the values before it."""
        early, last = positions[:-SEPARATE_FITS], positions[-SEPARATE_FITS:]
        blocks = np.array_split(early, min(len(early), MAX_BLOCKS)) if len(early) else []
        members = self.by_member(network, values, [*blocks, *last[:, None]], 1)
        return combine(members, self.weights, self.leeway)[:, 0]

    def after(self, network: NetworkForecaster, values: Floats, steps: int) -> Floats:
        """The forecast of the `steps` values that follow `values`."""
        end = [np.array([len(values)])]
        members = self.by_member(network, values, end, min(steps, 2 * self.reach))
        short_term = combine(members[:, 0], self.weights, self.leeway)
        if steps <= self.reach:
            return short_term
        long_term = self.long_run.after(fill_gaps(values, self.season), steps)
        if network.never_negative:
            long_term = np.maximum(long_term, 0)
        return blend(short_term, long_term, self.reach)
