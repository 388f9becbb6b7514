"""Choose the transform and the decay by rolling origins. Quickly trained networks judge them."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import Scaler
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.origins import FEWEST_WINDOWS, Origins
from evoframe_neural.forecast.windows import Transform, common_scaler, known_places
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.objective import Objective

SEASONAL_RATES = 0.2, 0.5
# A strength is the decay times the number of windows.
STRENGTHS = np.array([0.01, 0.1, 1, 3, 10, 30, 100])
# A few origins are noisy evidence, so what is seldom right must win by a margin.
USUAL_STRENGTH = 10
MARGIN_PER_DECADE = 0.1
MARGIN_FOR_LEVELS = 0.15
FITS = 3
MOST_WINDOWS = 2000
MOST_NEURONS = 8
STEPS = 40


class Choice(NamedTuple):
    transform: Transform
    decay: float
    forecasts: Floats
    """Origins × steps, by the network that had done best until then. At first, their median."""


def choose(
    origins: Origins, lags: int, seasons: list[int], config: ForecastConfig, rng: Rng
) -> Choice:
    values = origins.values
    transforms = list(_transforms(values, int(origins.places[0]), lags, seasons))
    hidden = [min(width, MOST_NEURONS) for width in config.hidden[:1]]
    network = Network((lags, *hidden, 1), ("tanh", "linear") if hidden else ("linear",))
    strengths, margins = STRENGTHS, MARGIN_PER_DECADE * np.abs(np.log10(STRENGTHS / USUAL_STRENGTH))
    if config.decay is not None:
        windows = min(len(values) - lags, MOST_WINDOWS)
        strengths, margins = np.array([config.decay * windows]), np.zeros(1)

    start = NetworkWeights(network).sample(1, rng)
    forecasts = np.concatenate([_tried(t, origins, network, start, strengths) for t in transforms])
    handicaps = (
        1 + margins + [[0 if t.relative else MARGIN_FOR_LEVELS] for t in transforms]
    ).ravel()
    evidence = list(origins.in_turn(forecasts))
    *earlier, last = (int(np.argmin(np.sqrt(squares) * handicaps)) for squares, _ in evidence)
    tried = forecasts[earlier, np.arange(len(earlier))]
    blind = np.array([periods == 0 for _, periods in evidence[:-1]])
    tried[blind] = np.median(forecasts[:, blind], axis=0)
    transform, strength = transforms[last // len(strengths)], strengths[last % len(strengths)]
    decay = float(strength / len(known_places(values, transform.first)))
    decay = decay if config.decay is None else config.decay
    return Choice(transform, decay, tried)


def _transforms(values: Floats, first: int, lags: int, seasons: list[int]) -> Iterator[Transform]:
    least = float(np.nanmin(values))
    floors = (least / 4, None) if least > 0 else (None,)
    repeated = [s for s in seasons if len(known_places(values[:first], s)) >= FEWEST_WINDOWS]
    patterns = [*product([s for s in repeated[::-1] if s > 1], SEASONAL_RATES), (seasons[0], None)]
    for relative, floor, (season, rate) in product((True, False), floors, patterns):
        yield Transform(lags, season, floor, rate, relative)


def _tried(
    transform: Transform, origins: Origins, network: Network, start: Floats, strengths: Floats
) -> Floats:
    """Strengths × origins × steps: the forecasts of networks that learnt from earlier values."""
    values, parts = origins.values, []
    places: Ints = known_places(values, transform.first)
    places = places[max(np.searchsorted(places, origins.places[0]) - MOST_WINDOWS, 0) :]
    X, bases = transform.windows(values, places)
    y = transform.compress(values[places]) - bases
    for block in origins.blocks(FITS):
        end = int(np.searchsorted(places, block[0]))
        known = slice(max(end - MOST_WINDOWS, 0), end)
        inputs, target = common_scaler(X[known]), common_scaler(y[known])
        past, weights, path = (inputs.scale(X[known]), target.scale(y[known, None])), start, []
        for strength in strengths:
            objective = Objective(network, *past, "mse", strength / len(past[0]))
            weights = objective.descend(weights, STEPS, LARGEST_WEIGHT)
            path.append(network.layers(weights[0]))
        layers = [np.array(layer).swapaxes(1, 2) for layer in zip(*path, strict=True)]
        following = partial(_outputs, layers, inputs, target)
        parts.append(transform.continued(values, block, origins.steps, following, len(strengths)))
    return np.concatenate(parts, axis=1)


def _outputs(layers: list[Floats], inputs: Scaler, target: Scaler, windows: Floats) -> Floats:
    """Of several networks, each on windows of its own, which the compiled code cannot take."""
    signals = inputs.scale(windows)
    for layer in layers:
        signals = signals @ layer[:, 1:] + layer[:, :1]
        signals = signals if layer is layers[-1] else np.tanh(signals)
    return target.unscale(signals[..., 0])
