"""The entry point: what this package offers to evoframe."""

from typing import Any

import evoframe as ef
from evoframe_kernel.rbf.problem import RadialBasis
from evoframe_kernel.svm.problem import SupportVectors


@ef.hookimpl
def evoframe_problems() -> list[type[ef.Problem[Any]]]:
    return [RadialBasis, SupportVectors]
