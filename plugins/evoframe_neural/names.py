"""The names of the activations, and the integer codes that kernels use for them and for norms."""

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
    """The p-norm, which approaches `sae`, the maximum error, as p grows."""
