"""EPNet's defaults on N-bit parity and on the Mackey-Glass series."""

from itertools import product

import numpy as np

from common import timed, verdict
from evoframe_neural import EPNetClassifier, EPNetRegressor

SEEDS = range(10)


def parity(bits):
    X = np.array(list(product((0.0, 1.0), repeat=bits)))
    return X, X.sum(axis=1).astype(int) % 2


def mackey_glass(length, delay=17, substeps=10):
    """dx/dt = 0.2 x(t − 17) / (1 + x(t − 17)¹⁰) − 0.1 x from x(0) = 1.2, by Heun's method."""

    def slope(now, then):
        return 0.2 * then / (1 + then**10) - 0.1 * now

    lag = delay * substeps
    x = [0.0] * lag + [1.2]
    for _ in range(length * substeps):
        first = slope(x[-1], x[-lag - 1])
        x.append(x[-1] + (first + slope(x[-1] + first / substeps, x[-lag])) / (2 * substeps))
    return np.array(x[lag::substeps])


def solve_parity(bits):
    X, y = parity(bits)
    seconds, models = timed(
        lambda: [EPNetClassifier(random_state=s).fit(X, y, X, y) for s in SEEDS]
    )
    solved = sum(model.score(X, y) == 1 for model in models)
    hidden, connections = np.median([(m.n_hidden_, m.n_connections_) for m in models], axis=0)
    measured = (
        f"no error in {solved} of 10 seeds; medians of {hidden:g} hidden nodes and "
        f"{connections:g} connections; {seconds / 10:.1f} s a fit"
    )
    required = f"no error, and {bits / 2 + 1:g} hidden nodes"
    verdict(f"{bits}-bit parity", measured, required, solved == 10 and hidden <= bits / 2 + 1)


def forecast_mackey_glass():
    series, times = mackey_glass(1124), np.arange(118, 1118)
    X, y = series[times[:, None] - [0, 6, 12, 18]], series[times + 6]
    training = X[:500], y[:500]
    seconds, models = timed(lambda: [EPNetRegressor(random_state=s).fit(*training) for s in SEEDS])
    errors = [np.sqrt(np.mean((m.predict(X[500:]) - y[500:]) ** 2)) / y.std() for m in models]
    hidden, connections = np.median([(m.n_hidden_, m.n_connections_) for m in models], axis=0)
    measured = (
        f"{np.mean(errors):.3f}, at worst {max(errors):.3f}; medians of {hidden:g} hidden nodes "
        f"and {connections:g} connections; {seconds / 10:.1f} s a fit"
    )
    what = "Mackey-Glass 6 steps ahead, test RMSE over the deviation, mean of 10 seeds"
    verdict(what, measured, "0.04", np.mean(errors) <= 0.04)


if __name__ == "__main__":
    for bits in range(4, 9):
        solve_parity(bits)
    forecast_mackey_glass()
