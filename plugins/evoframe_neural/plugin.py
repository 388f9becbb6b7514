"""The plugin's entry point: registers its problems and algorithms."""

from typing import Any

import evoframe as ef
from evoframe_neural.backprop import Backprop
from evoframe_neural.epnet import Architecture, EPNet
from evoframe_neural.forecast import Forecast
from evoframe_neural.weights import Weights


@ef.hookimpl
def evoframe_problems() -> list[type[ef.Problem[Any]]]:
    return [Weights, Forecast, Architecture]


@ef.hookimpl
def evoframe_algorithms() -> list[type[ef.Algorithm[Any]]]:
    return [Backprop, EPNet]
