"""Ways to turn a model's errors into one number. Each takes arrays with a row per sample."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from evoframe.arrays import Floats

Norm: TypeAlias = Callable[[Floats, Floats], float]
"""A function of the targets and the outputs. Lower is better."""
NormName: TypeAlias = Literal["mse", "mae", "mee", "sae", "log_loss"]


def mse(targets: Floats, outputs: Floats) -> float:
    return float(np.square(outputs - targets).sum() / len(targets))


def mae(targets: Floats, outputs: Floats) -> float:
    return float(np.abs(outputs - targets).sum() / len(targets))


def mee(targets: Floats, outputs: Floats) -> float:
    """The mean exponential error."""
    with np.errstate(over="ignore"):
        return float((10.0 ** np.abs(outputs - targets)).sum() / len(targets))


def sae(targets: Floats, outputs: Floats) -> float:
    """The largest absolute error."""
    return float(np.abs(outputs - targets).max())


def log_loss(targets: Floats, outputs: Floats) -> float:
    """Cross-entropy, where the outputs are the classes' probabilities."""
    return float(-(targets * np.log(np.maximum(outputs, 1e-300))).sum() / len(targets))


def softmax(scores: Floats) -> Floats:
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


NORMS: dict[str, Norm] = {norm.__name__: norm for norm in (mse, mae, mee, sae, log_loss)}
