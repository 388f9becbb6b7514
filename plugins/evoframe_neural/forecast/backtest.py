"""The rolling-origin backtest: it weights the members, fits the interval and gives the errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.band import Band
from evoframe_neural.forecast.combination import MEMBERS, Combination, blend, combine
from evoframe_neural.forecast.cycles import Cycles
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.members import simple_forecasts
from evoframe_neural.forecast.origins import Origins
from evoframe_neural.forecast.seasons import fill_gaps

PRIOR_WEIGHTS = {
    "theta": 0.2,
    "drift": 0.35,
    "damped": 0.15,
    "ridge": 0.15,
    "naive": 0.05,
    "network": 0.1,
}
"""The members' weights before any errors are known."""
POWER_GROWTH, MAX_POWER = 0.5, 6
"""A weight falls as a power of the member's mean squared error. More data raises the power."""
TOLERANCE = 3
"""Errors up to this multiple of the best cost no weight: on real series they are mostly luck."""
MIN_REACH, MAX_REACH = 24, 192
MAX_ERROR_RATIO = 0.8
FITS = 6


@dataclass(frozen=True, eq=False)
class Backtest:
    origins: Origins
    forecasts: dict[str, Floats]
    """Origins × steps, for each member and for `combined`, using only data before each origin."""
    combination: Combination

    @classmethod
    def of(
        cls,
        origins: Origins,
        network: Floats,
        cycles: Cycles,
        season: int,
        horizon: int,
        bare: bool,
    ) -> Self:
        """Run the backtest. `network` holds the network's forecasts, as origins × steps."""
        values = fill_gaps(origins.values, season)
        simple = simple_forecasts(
            values, origins.blocks(FITS), origins.steps, cycles, season, horizon
        )
        never_negative = np.minimum.accumulate(values)[origins.positions - 1] >= 0
        floor = np.where(never_negative, 0, -np.inf)[:, None]
        members = np.maximum(np.concatenate((simple, network[None])), floor)

        *earlier, (weights, leeway) = _weights_by_origin(origins, members, bare)
        short_term = np.array(
            [combine(members[:, n], *weighting) for n, weighting in enumerate(earlier)]
        )
        long_run, reach = LongRunModel.fit(values, cycles), max(MIN_REACH, 2 * season)
        if origins.steps > reach:
            long_term = [
                long_run.after(values[:position], origins.steps) for position in origins.positions
            ]
            reach, short_term = _choose_reach(
                short_term, np.maximum(long_term, floor), origins.actual, reach
            )
        periods = len(np.unique(origins.targets[~np.isnan(origins.actual)]))
        band = Band.fit(short_term, origins.actual, periods, origins.values)
        combination = Combination(weights, leeway, season, horizon, long_run, reach, band)
        return cls(
            origins,
            {"combined": short_term, **dict(zip(MEMBERS, members, strict=True))},
            combination,
        )


def _weights_by_origin(origins: Origins, members: Floats, bare: bool) -> list[tuple[Floats, float]]:
    """The members' weights and the network's leeway at each origin, and then at the series' end."""
    prior = np.array(
        [name == "network" if bare else PRIOR_WEIGHTS[name] for name in MEMBERS], float
    )
    unit = np.nanmax(np.abs(origins.values)) or 1
    by_origin = []
    # Skip the first origin: the network there was chosen without evidence, so its error misleads.
    for squares, periods in origins.errors_so_far(members, first=1):
        squares = squares + 1e-28
        power = min(POWER_GROWTH * (periods / origins.steps**0.5) ** 0.5, MAX_POWER)
        weights = prior * np.minimum(TOLERANCE * squares.min() / squares, 1) ** (power * (not bare))
        leeway = unit * np.sqrt(squares[:-1].min() / ((origins.steps + 1) / 2))
        by_origin.append((weights / weights.sum(), float(leeway)))
    return by_origin


def _choose_reach(
    short_term: Floats, long_term: Floats, actual: Floats, reach: int
) -> tuple[int, Floats]:
    """Double `reach` while that clearly lowers the error. Returns it, and the blended forecasts."""

    def error(reach: int, first: int) -> float:
        return float(
            np.nansum(np.abs(blend(short_term, long_term, reach) - actual)[:, first : 4 * first])
        )

    while reach < MAX_REACH and error(2 * reach, reach) < MAX_ERROR_RATIO * error(reach, reach):
        reach *= 2
    return reach, blend(short_term, long_term, reach)
