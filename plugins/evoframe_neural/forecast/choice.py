"""Choose the network's transform and weight decay, by backtesting quickly trained networks."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import Scaler
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.origins import MIN_BACKTEST_WINDOWS, Origins
from evoframe_neural.forecast.windows import Transform, common_scaler, observed_positions
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.objective import Objective

SEASONAL_RATES = 0.2, 0.5
# Strength = decay × the number of windows.
STRENGTHS = np.array([0.01, 0.1, 1, 3, 10, 30, 100])
# Errors at a few origins are noisy, so settings that are rarely best must win by a margin.
PREFERRED_STRENGTH = 10
MARGIN_PER_DECADE = 0.1
MARGIN_FOR_LEVELS = 0.15
FITS = 3
MAX_WINDOWS = 2000
MAX_NEURONS = 8
STEPS = 40


class Choice(NamedTuple):
    transform: Transform
    decay: float
    forecasts: Floats
    """Origins × steps, by the best setting before each origin, or at first the median of all."""


def choose(
    origins: Origins, lags: int, seasons: list[int], config: ForecastConfig, rng: Rng
) -> Choice:
    values = origins.values
    transforms = list(_transforms(values, int(origins.positions[0]), lags, seasons))
    hidden = [min(width, MAX_NEURONS) for width in config.hidden[:1]]
    network = Network((lags, *hidden, 1), ("tanh", "linear") if hidden else ("linear",))
    strengths = STRENGTHS
    margins = MARGIN_PER_DECADE * np.abs(np.log10(STRENGTHS / PREFERRED_STRENGTH))
    if config.decay is not None:
        windows = min(len(values) - lags, MAX_WINDOWS)
        strengths, margins = np.array([config.decay * windows]), np.zeros(1)

    start = NetworkWeights(network).sample(1, rng)
    forecasts = np.concatenate(
        [_backtest_forecasts(t, origins, network, start, strengths) for t in transforms]
    )
    handicaps = (
        1 + margins + [[0 if t.relative else MARGIN_FOR_LEVELS] for t in transforms]
    ).ravel()
    evidence = list(origins.errors_so_far(forecasts))
    *earlier, last = (int(np.argmin(np.sqrt(squares) * handicaps)) for squares, _ in evidence)
    chosen = forecasts[earlier, np.arange(len(earlier))]
    no_evidence = np.array([periods == 0 for _, periods in evidence[:-1]])
    chosen[no_evidence] = np.median(forecasts[:, no_evidence], axis=0)
    transform, strength = transforms[last // len(strengths)], strengths[last % len(strengths)]
    decay = float(strength / len(observed_positions(values, transform.first)))
    decay = decay if config.decay is None else config.decay
    return Choice(transform, decay, chosen)


def _transforms(values: Floats, first: int, lags: int, seasons: list[int]) -> Iterator[Transform]:
    minimum = float(np.nanmin(values))
    floors = (minimum / 4, None) if minimum > 0 else (None,)
    repeated = [
        s for s in seasons if len(observed_positions(values[:first], s)) >= MIN_BACKTEST_WINDOWS
    ]
    patterns = [*product([s for s in repeated[::-1] if s > 1], SEASONAL_RATES), (seasons[0], None)]
    for relative, floor, (season, rate) in product((True, False), floors, patterns):
        yield Transform(lags, season, floor, rate, relative)


def _backtest_forecasts(
    transform: Transform, origins: Origins, network: Network, start: Floats, strengths: Floats
) -> Floats:
    """Strengths × origins × steps: forecasts by networks trained on earlier values only."""
    values, parts = origins.values, []
    positions: Ints = observed_positions(values, transform.first)
    positions = positions[max(np.searchsorted(positions, origins.positions[0]) - MAX_WINDOWS, 0) :]
    X, bases = transform.windows(values, positions)
    y = transform.compress(values[positions]) - bases
    for block in origins.blocks(FITS):
        end = int(np.searchsorted(positions, block[0]))
        known = slice(max(end - MAX_WINDOWS, 0), end)
        inputs, target = common_scaler(X[known]), common_scaler(y[known])
        past, weights, path = (inputs.scale(X[known]), target.scale(y[known, None])), start, []
        for strength in strengths:
            objective = Objective(network, *past, "mse", strength / len(past[0]))
            weights = objective.descend(weights, STEPS, LARGEST_WEIGHT)
            path.append(network.layers(weights[0]))
        layers = [np.array(layer).swapaxes(1, 2) for layer in zip(*path, strict=True)]
        predict = partial(_outputs, layers, inputs, target)
        parts.append(
            transform.forecast_recursively(values, block, origins.steps, predict, len(strengths))
        )
    return np.concatenate(parts, axis=1)


def _outputs(layers: list[Floats], inputs: Scaler, target: Scaler, windows: Floats) -> Floats:
    """The outputs of several networks, each on its own windows, which the kernels cannot do."""
    signals = inputs.scale(windows)
    for layer in layers:
        signals = signals @ layer[:, 1:] + layer[:, :1]
        signals = signals if layer is layers[-1] else np.tanh(signals)
    return target.unscale(signals[..., 0])
