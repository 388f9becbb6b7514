"""Loops over real numbers within bounds, which are given as a row of lows and one of highs."""

from evoframe.arrays import Floats
from evoframe.compiled import kernel
from evoframe.kernels.basics import U


@kernel(allocates=False)
def scale_to_bounds(places: Floats, bounds: Floats) -> None:
    """In place, map the range from 0 to 1 onto the bounds, and hit those exactly."""
    for row in range(U(len(places))):
        for i in range(U(bounds.shape[1])):
            low, high, place = bounds[0, i], bounds[1, i], places[row, i]
            value = low + place * (high - low)
            places[row, i] = high if place >= 1 or value > high else low if value < low else value


@kernel(allocates=False)
def mean_distance(points: Floats, bounds: Floats) -> float:
    """How far a number lies from that in the first row on average, as a share of its range."""
    total = 0.0
    for i in range(U(bounds.shape[1])):
        span = bounds[1, i] - bounds[0, i]
        for row in range(U(len(points) if span else 0)):
            total += abs(points[row, i] - points[0, i]) / span
    return total / points.size
