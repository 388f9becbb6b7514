"""Checking the values that are passed to `Optimizer.tell`."""

from collections.abc import Iterable, Mapping, Sequence, Set
from copy import deepcopy
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.core.score import Score


def as_value_list(values: Any) -> list[Any]:
    """The values as a list. Raises `UsageError` if it is unclear which candidate each is for."""
    index = list(values.index) if hasattr(values, "iloc") else []
    shuffled = set(index) == set(range(len(index))) and index != sorted(index)
    unordered = isinstance(values, Mapping | Set | str | bytes) or hasattr(values, "columns")
    if unordered or shuffled or not isinstance(values, Iterable):
        raise UsageError(
            "tell takes a list with a value for each candidate, in the candidates' order, "
            f"not {'a shuffled' if shuffled else 'a'} {type(values).__name__}."
        )
    if isinstance(values, Sequence) and len(values) > 1:
        for parts in zip(*map(_parts, values), strict=True):
            if isinstance(parts[0], list | np.ndarray) and len(set(map(id, parts))) == 1:
                raise UsageError(
                    "tell got the same list object for every candidate, so only its last "
                    "contents are left. Give each candidate a copy."
                )
    # Copy, because a generator may reuse one buffer for all its values.
    return list(values if isinstance(values, Sequence) else map(deepcopy, values))


def _parts(answer: Any) -> tuple[Any, ...]:
    is_score = isinstance(answer, Score)
    return (
        (answer.value, answer.violations, answer.equalities) if is_score else (answer, None, None)
    )
