"""The speed of `weights`: a 13-5-3 network on wine beside evosax, and ten times the rows."""

from functools import partial

import numpy as np

from common import load, peak_bytes, side_by_side, timed, verdict
from evoframe_neural import GeneticMLPClassifier

HIDDEN, POPULATION, EVALUATIONS = 5, 100, 50_000
SEEDS = range(15)


def ours(X, y, seed, evaluations=EVALUATIONS, **options):
    model = GeneticMLPClassifier(
        (HIDDEN,),
        norm="mse",
        algorithm="ega",
        population=POPULATION,
        max_evaluations=evaluations,
        random_state=seed,
        **options,
    )
    return model.fit(X, y).score(X, y)


def evosax_search(X, y):
    """The same network, norm and budget as one compiled function of the seed."""
    import jax
    import jax.numpy as jnp
    import optax
    from evosax.algorithms import SimpleGA

    codes = np.unique(y, return_inverse=True)[1]
    inputs, targets = jnp.asarray((X - X.mean(0)) / X.std(0)), jnp.eye(codes.max() + 1)[codes]
    first = (X.shape[1] + 1) * HIDDEN
    size = first + (HIDDEN + 1) * targets.shape[1]
    ga = SimpleGA(POPULATION, jnp.zeros(size), optax.constant_schedule(0.1))

    def outputs(weights):
        lower, upper = weights[:first].reshape(-1, HIDDEN), weights[first:].reshape(HIDDEN + 1, -1)
        return jax.nn.sigmoid(jnp.tanh(inputs @ lower[1:] + lower[0]) @ upper[1:] + upper[0])

    errors = jax.vmap(lambda weights: jnp.square(outputs(weights) - targets).sum(1).mean())

    def generation(state, key):
        children, state = ga.ask(key, state, ga.default_params)
        return ga.tell(key, children, errors(children), state, ga.default_params)[0], None

    @jax.jit
    def search(seed):
        keys = jax.random.split(jax.random.key(seed), EVALUATIONS // POPULATION)
        founders = jax.random.uniform(keys[0], (POPULATION, size), minval=-0.3, maxval=0.3)
        state = ga.init(keys[0], founders, errors(founders), ga.default_params)
        best = jax.lax.scan(generation, state, keys[1:])[0].best_solution
        return (outputs(best).argmax(1) == codes).mean()

    return lambda seed: float(search(seed))


def cost(X, y, rows):
    """Seconds and peak bytes of a fit on so many rows, drawn with a little noise."""
    rng = np.random.default_rng(0)
    drawn = rng.integers(len(X), size=rows)
    X, y = X[drawn] + 0.5 * X.std(0) * rng.normal(size=(rows, X.shape[1])), y[drawn]
    fit = partial(ours, X, y, 0, 10_000)
    return timed(fit, 3)[0], peak_bytes(fit)


def main():
    X, y = load("wine")
    searches = {
        "evolution alone": lambda seed: ours(X, y, seed, descent=False, decay=0),
        "with descent, the default": lambda seed: ours(X, y, seed),
    }
    ours(X, y, 0)  # compile
    time, memory = np.divide(cost(X, y, 20_000), cost(X, y, 2_000))
    measured = f"{time:.1f}× the time, {memory:.1f}× the memory"
    verdict("ten times the rows", measured, "about 10×", max(time, memory) <= 12)

    peer = evosax_search(X, y)
    (peer_seconds, peer_right), *runs = side_by_side([peer, *searches.values()], SEEDS)
    for how, (seconds, right) in zip(searches, runs, strict=True):
        verdict(
            f"wine beside evosax's SimpleGA, {how}",
            f"{peer_seconds / seconds:.1f}× ({seconds * 1e3:.0f} ms and {peer_seconds * 1e3:.0f} "
            f"ms), {right:.1%} and {peer_right:.1%} right",
            "4×, 99% right",
            peer_seconds / seconds >= 4 and right >= 0.99,
        )


if __name__ == "__main__":
    main()
