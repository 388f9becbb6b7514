"""Evolve a network that balances a pole on a cart. A whole generation is simulated at once."""

import numpy as np

import evoframe as ef
from evoframe_neural import Network, NetworkWeights

GRAVITY, MASS, POLE_MASS, HALF_POLE, PUSH, TIME_STEP = 9.8, 1.1, 0.1, 0.5, 10.0, 0.02
STEPS, TRACK, MAX_TILT = 500, 2.4, 0.21

network = Network((4, 4, 1), ("tanh", "tanh"))
rng = np.random.default_rng(0)
STARTS, NEW_STARTS = (rng.uniform(-1, 1, (count, 4)) * [1, 0.3, 0.1, 0.3] for count in (16, 100))


def next_states(states, force):
    _, speed, angle, angular_speed = np.moveaxis(states, -1, 0)
    sin, cos = np.sin(angle), np.cos(angle)
    thrust = (force + POLE_MASS * HALF_POLE * angular_speed**2 * sin) / MASS
    angular_accel = (GRAVITY * sin - cos * thrust) / (
        HALF_POLE * (4 / 3 - POLE_MASS * cos**2 / MASS)
    )
    accel = thrust - POLE_MASS * HALF_POLE * angular_accel * cos / MASS
    return states + TIME_STEP * np.stack((speed, accel, angular_speed, angular_accel), axis=-1)


def steps_upright(weights, starts=STARTS):
    """For each row of weights, the mean steps until the pole tilts or the cart leaves the track."""
    states = np.tile(starts, (len(weights), 1, 1))
    is_up, steps = np.ones(states.shape[:2], bool), 0
    for _ in range(STEPS):
        states = next_states(states, PUSH * network.outputs(weights[:, None], states)[..., 0])
        is_up &= (np.abs(states[..., 0]) < TRACK) & (np.abs(states[..., 2]) < MAX_TILT)
        steps += is_up.mean(axis=1)
    return steps


result = ef.maximize(steps_upright, NetworkWeights(network), batch=True, stop_at=STEPS, seed=1)
print(f"{result.fitness:.0f} of {STEPS} steps after {result.evaluations} evaluations")
print(f"{steps_upright(result.best[None], NEW_STARTS)[0]:.0f} steps from new starts")
