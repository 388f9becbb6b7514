"""Forecasts from rolling origins, which weigh the members, size the band and score the whole."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evoframe.arrays import Floats
from evoframe_neural.forecast.band import Band
from evoframe_neural.forecast.combination import MEMBERS, Combination, handed_over, mixed
from evoframe_neural.forecast.cycles import Cycles
from evoframe_neural.forecast.long_run import LongRunModel
from evoframe_neural.forecast.members import simple_forecasts
from evoframe_neural.forecast.origins import Origins
from evoframe_neural.forecast.seasons import without_gaps

USUAL_SHARES = {
    "theta": 0.2,
    "drift": 0.35,
    "damped": 0.15,
    "ridge": 0.15,
    "naive": 0.05,
    "network": 0.1,
}
"""The members' shares until there is evidence."""
SHARPNESS, SHARPEST = 0.5, 6
"""A share falls with a power of the member's mean squared error, which grows with the evidence."""
TOLERANCE = 3
"""Errors up to this many times the least cost no share. On real series they are mostly luck."""
SHORTEST_REACH, LONGEST_REACH = 24, 192
CLEARLY_LESS = 0.8
FITS = 6


@dataclass(frozen=True, eq=False)
class Backtest:
    origins: Origins
    forecasts: dict[str, Floats]
    """Origins × steps, of each member and of the `combined`, from what was known at each origin."""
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
        """`network` holds the network's forecasts."""
        values = without_gaps(origins.values, season)
        simple = simple_forecasts(
            values, origins.blocks(FITS), origins.steps, cycles, season, horizon
        )
        least = np.where(np.minimum.accumulate(values)[origins.places - 1] >= 0, 0, -np.inf)[
            :, None
        ]
        each = np.maximum(np.concatenate((simple, network[None])), least)

        *earlier, (weights, leeway) = _weighings(origins, each, bare)
        near = np.array([mixed(each[:, n], *weighing) for n, weighing in enumerate(earlier)])
        long_run, reach = LongRunModel.fit(values, cycles), max(SHORTEST_REACH, 2 * season)
        if origins.steps > reach:
            far = [long_run.after(values[:place], origins.steps) for place in origins.places]
            reach, near = _hand_over(near, np.maximum(far, least), origins.actual, reach)
        periods = len(np.unique(origins.targets[~np.isnan(origins.actual)]))
        band = Band.fit(near, origins.actual, periods, origins.values)
        combination = Combination(weights, leeway, season, horizon, long_run, reach, band)
        return cls(
            origins, {"combined": near, **dict(zip(MEMBERS, each, strict=True))}, combination
        )


def _weighings(origins: Origins, each: Floats, bare: bool) -> list[tuple[Floats, float]]:
    """The weights and the network's leeway at each origin, and then at the end."""
    usual = np.array([name == "network" if bare else USUAL_SHARES[name] for name in MEMBERS], float)
    unit = np.nanmax(np.abs(origins.values)) or 1
    weighings = []
    # At the first origin the network was chosen blindly, which says nothing of it now.
    for squares, periods in origins.in_turn(each, first=1):
        squares = squares + 1e-28
        power = min(SHARPNESS * (periods / origins.steps**0.5) ** 0.5, SHARPEST)
        weights = usual * np.minimum(TOLERANCE * squares.min() / squares, 1) ** (power * (not bare))
        leeway = unit * np.sqrt(squares[:-1].min() / ((origins.steps + 1) / 2))
        weighings.append((weights / weights.sum(), float(leeway)))
    return weighings


def _hand_over(near: Floats, far: Floats, actual: Floats, reach: int) -> tuple[int, Floats]:
    """The reach, which doubles while that clearly pays, and the forecasts with it."""

    def error(reach: int, first: int) -> float:
        return float(
            np.nansum(np.abs(handed_over(near, far, reach) - actual)[:, first : 4 * first])
        )

    while reach < LONGEST_REACH and error(2 * reach, reach) < CLEARLY_LESS * error(reach, reach):
        reach *= 2
    return reach, handed_over(near, far, reach)
