"""Choose the transform and the decay by how well they forecast the last periods given."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from evoframe.arrays import Floats, Ints, Rng
from evoframe_neural.forecast.config import ForecastConfig
from evoframe_neural.forecast.windows import FEWEST_WINDOWS, Transform, common_scaler, known_places
from evoframe_neural.genome import LARGEST_WEIGHT, NetworkWeights
from evoframe_neural.network import Network
from evoframe_neural.objective import Objective, Responses

SEASONAL_RATES = 0.2, 0.5
# A strength is the decay times the number of windows.
STRENGTHS = np.array([0.01, 0.1, 0.3, 1, 3, 10, 30, 100])
# A few validation periods are noisy evidence, so what is seldom right must win by a margin.
USUAL_STRENGTH = 10
MARGIN_PER_DECADE = 0.1
MARGIN_FOR_LEVELS = 0.15
FOLDS = 3
MOST_WINDOWS = 2000
MOST_NEURONS = 8
STEPS = 40


def choose(
    values: Floats, lags: int, seasons: list[int], config: ForecastConfig, rng: Rng
) -> tuple[Transform, float]:
    """The transform and the decay. Small networks, trained by short descents, judge them."""
    transforms = list(_transforms(values, lags, seasons))
    places = known_places(values, max(t.first for t in transforms))[-MOST_WINDOWS:]
    hidden = [min(width, MOST_NEURONS) for width in config.hidden[:1]]
    network = Network((lags, *hidden, 1), ("tanh", "linear") if hidden else ("linear",))
    strengths, margins = STRENGTHS, MARGIN_PER_DECADE * np.abs(np.log10(STRENGTHS / USUAL_STRENGTH))
    if config.decay is not None:
        strengths, margins = np.array([config.decay * len(places)]), np.zeros(1)

    start = NetworkWeights(network).sample(1, rng)
    block = min(len(places) // (2 * FOLDS), max(12, *seasons, len(places) // 10))
    errors = np.array(
        [_errors(t, values, places, block, network, start, strengths) for t in transforms]
    )
    errors *= 1 + margins + [[0 if t.relative else MARGIN_FOR_LEVELS] for t in transforms]
    best, strength = np.unravel_index(errors.argmin(), errors.shape)
    transform = transforms[best]
    if config.decay is not None:
        return transform, config.decay
    return transform, float(strengths[strength] / len(known_places(values, transform.first)))


def _transforms(values: Floats, lags: int, seasons: list[int]) -> Iterator[Transform]:
    least = float(np.nanmin(values))
    floors = (None, least / 4) if least > 0 else (None,)
    repeated = [s for s in seasons if len(known_places(values, s)) >= max(s / 2, FEWEST_WINDOWS)]
    patterns = [(seasons[0], None), *product([s for s in repeated if s > 1], SEASONAL_RATES)]
    for relative, floor, (season, rate) in product((True, False), floors, patterns):
        yield Transform(lags, season, floor, rate, relative)


def _errors(
    transform: Transform,
    values: Floats,
    places: Ints,
    block: int,
    network: Network,
    start: Floats,
    strengths: Floats,
) -> Floats:
    """Each strength's error on the last few blocks of places, learning only from earlier ones."""
    X, bases = transform.windows(values, places)
    y = transform.compress(values[places]) - bases
    count, forecasts = len(places), []
    for end in range(count - FOLDS * block, count, block):
        inputs, target = common_scaler(X[:end]), common_scaler(y[:end])
        past, weights, path = (inputs.scale(X[:end]), target.scale(y[:end, None])), start, []
        for strength in strengths:
            objective = Objective(network, *past, "mse", strength / end)
            weights = objective.descend(weights, STEPS, LARGEST_WEIGHT)
            path.append(weights[0])
        ahead = slice(end, end + block)
        outputs = Responses(network, inputs.scale(X[ahead])).outputs(np.array(path))[:, :, 0]
        forecasts.append(transform.expand(bases[ahead] + target.unscale(outputs)))
    actual = values[places[-FOLDS * block :]]
    errors = np.hstack(forecasts) - actual
    # Relative errors, unless values near zero would make a few of them all that counts.
    if actual.min() > 0.1 * actual.mean() > 0:
        errors /= actual
    return np.asarray(np.sqrt(np.square(errors).mean(axis=1)))
