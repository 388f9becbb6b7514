"""Error norms, or loss functions. Each takes targets and outputs with a row per sample."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias, get_args

import numpy as np
from pydantic import BeforeValidator

from evoframe.arrays import Floats
from evoframe.core.errors import UsageError

Norm: TypeAlias = Callable[[Floats, Floats], float]
"""A loss function of the targets and the outputs. Lower is better."""
NormName: TypeAlias = Literal["mse", "mae", "mee", "sae", "log_loss"]


def _known(norm: Any) -> Any:
    if norm != "auto" and norm not in get_args(NormName) and not callable(norm):
        raise ValueError(f"Choose from {', '.join(get_args(NormName))}, or pass a function")
    return norm


NormOption: TypeAlias = Annotated[
    Literal["auto", NormName] | Callable[..., Any], BeforeValidator(_known)
]
"""The type of a config's field `norm`: "auto", a name in `NORMS`, or a function."""


def check_norm(norm: str | Norm, classes: tuple[str, ...]) -> None:
    """Raise `UsageError` if a norm does not suit the target: log loss needs classes.

    Parameters
    ----------
    norm : str or callable
    classes : tuple of str
        The target's classes, as in `samples.classes`. Empty for regression.

    Examples
    --------
    >>> check_norm("log_loss", ("no", "yes"))
    >>> check_norm("log_loss", ())  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    evoframe.core.errors.UsageError: log_loss is for classes, ...
    """
    if norm == "log_loss" and not classes:
        raise UsageError(
            "log_loss is for classes, and the target holds quantities. "
            "Choose another norm, or set the task to classification."
        )


def score_by(norm: Norm, targets: Floats, outputs: Floats) -> float:
    """Call a user's own norm on copies of the arrays, and check that it returns one number.

    Parameters
    ----------
    norm : callable
    targets, outputs : ndarray of shape (n_rows, n_outputs)

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np
    >>> score_by(lambda t, o: abs(t - o).max(), np.array([[1.0], [2.0]]), np.zeros((2, 1)))
    2.0
    """
    score = np.asarray(norm(targets.copy(), outputs.copy()))
    if score.size != 1 or score.dtype.kind not in "biuf":
        raise UsageError("A norm must return one number, given the targets and outputs.")
    return float(score.item())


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
    """Turn scores into probabilities along the last axis, without overflow.

    Parameters
    ----------
    scores : ndarray of shape (..., n_classes)

    Returns
    -------
    ndarray of the same shape

    Examples
    --------
    >>> import numpy as np
    >>> softmax(np.log([[1.0, 3.0]]))
    array([[0.25, 0.75]])
    """
    probabilities: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probabilities /= probabilities.sum(axis=-1, keepdims=True)
    return probabilities


NORMS: dict[str, Norm] = {norm.__name__: norm for norm in (mse, mae, mee, sae, log_loss)}
"""The built-in norms by name, as in `NORMS["mse"](targets, outputs)`."""
