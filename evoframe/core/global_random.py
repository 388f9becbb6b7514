"""Seeding the global random number generators from the run's, for code such as DEAP's."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from evoframe.arrays import Rng

_in_use = threading.RLock()


def global_generators() -> tuple[Any, Any]:
    """The objects behind the functions of `random` and `numpy.random`."""
    functions: Any = random.seed, np.random.normal
    return functions[0].__self__, functions[1].__self__


def global_generator(place: int) -> Any:
    """Lets pickle refer to a global generator. A copy of it would not follow the seeds."""
    return global_generators()[place]


@contextmanager
def seeded_globals(rng: Rng) -> Iterator[None]:
    """Seed `random` and `numpy.random` from `rng`, and put them back afterwards."""
    with _in_use:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(int(rng.integers(2**63)))
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
