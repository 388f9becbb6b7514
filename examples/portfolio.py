"""Spread money over 12 made-up assets, so that the worst months lose least."""

import numpy as np

import evoframe as ef

rng = np.random.default_rng(0)
market = rng.normal(0.006, 0.04, (240, 1))
returns = market * rng.uniform(0.2, 1.6, 12) + rng.normal(0, rng.uniform(0.01, 0.05, 12), (240, 12))


def expected_shortfall(shares):
    """The mean loss over the worst 5% of the months."""
    return -np.sort(returns @ shares)[:12].mean()


result = ef.minimize(expected_shortfall, ef.Shares(12), seed=1)
for asset in np.flatnonzero(result.best):  # the others are exactly 0
    print(f"asset {asset:2}  {result.best[asset]:6.1%}")
print(
    f"loss {result.fitness:.2%}, and {expected_shortfall(np.full(12, 1 / 12)):.2%} in equal parts"
)
