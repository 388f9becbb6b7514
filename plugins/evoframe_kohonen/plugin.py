"""The entry point: what this package offers to evoframe."""

from typing import Any

import evoframe as ef
from evoframe_kohonen.lvq.problem import VectorQuantisation
from evoframe_kohonen.lvq.rules import GLVQ, GMLVQ, LVQ1, VQ
from evoframe_kohonen.som.problem import SelfOrganisingMap
from evoframe_kohonen.som.rules import Batch, Kohonen


@ef.hookimpl
def evoframe_problems() -> list[type[ef.Problem[Any]]]:
    return [SelfOrganisingMap, VectorQuantisation]


@ef.hookimpl
def evoframe_algorithms() -> list[type[ef.Algorithm[Any]]]:
    return [Kohonen, Batch, VQ, LVQ1, GLVQ, GMLVQ]
