"""The entry point: what this package offers to evoframe."""

from typing import Any

import evoframe as ef
from evoframe_cluster.problem import Cluster


@ef.hookimpl
def evoframe_problems() -> list[type[ef.Problem[Any]]]:
    return [Cluster]
