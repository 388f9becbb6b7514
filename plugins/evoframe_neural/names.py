"""The activations as options spell them, and activations and norms as kernels number them."""

from enum import IntEnum
from typing import Literal, TypeAlias

ActivationName: TypeAlias = Literal["linear", "logistic", "tanh", "relu", "step"]


class Activation(IntEnum):
    linear = 0
    logistic = 1
    tanh = 2
    relu = 3
    step = 4


class Norm(IntEnum):
    mse = 0
    mae = 1
    mee = 2
    sae = 3
    log_loss = 4
    power = 5
    """The p-norm, which nears `sae` as p grows."""
