"""Seeding in a worker: each evaluation gets its own random stream, derived from the run's seed."""

import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterable
from functools import cache, partial
from hashlib import blake2b
from types import SimpleNamespace
from typing import Any

import numpy as np

from evoframe.core.global_random import global_generators
from evoframe.engine.evaluator import Evaluator, Job, Outcome

GENERATORS = random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator
DASK_MODULES = "distributed.", "tornado.", "dask.sizeof"


class SeededEvaluator:
    """Seeds the global generators, and those that the problem holds, before each evaluation.

    If the code seems to draw a fixed data set, `fixed_data` holds the states of the caller's global
    generators. Each generator then keeps the caller's state until an evaluation first draws from
    it, and is seeded only after that.
    """

    def __init__(
        self, evaluator: Evaluator, fixed_data: tuple[Any, Any] | None, in_numba: bool
    ) -> None:
        self.evaluator, self._fixed_data = evaluator, fixed_data
        self.draws: bool | None = None
        """Whether the first evaluation drew from a global generator."""
        self.tracked: list[Any] = []
        self._unused: dict[int, Any] = {}
        # The keys go into the seeds: below 0 for global generators, or else an index of `tracked`.
        self._seeders = {
            -1 - index: _seeder(each) for index, each in enumerate(global_generators())
        }
        if fixed_data:
            python, numpy = fixed_data
            self._unused = {-1 - index: each for index, each in enumerate(global_generators())}
            self._seeders[-1] = lambda _: random.setstate(python)
            self._seeders[-2] = lambda _: np.random.set_state(numpy)  # noqa: NPY002
        if in_numba:
            self._seeders[-3] = _numba_seeder()
        _isolate_dask_random()
        self._piece = threading.local()
        if not evaluator.problem.batched:
            original = evaluator.problem.evaluate_one
            seeded = partial(self._evaluate_one, original)
            vars(evaluator.problem)["evaluate_one"] = _NamedWrapper(seeded, original)

    def track(self, generators: Iterable[Any]) -> None:
        """Seed these generators too, from now on."""
        known = set(map(id, self.tracked))
        for generator in (each for each in generators if id(each) not in known):
            if self._fixed_data:
                self._unused[len(self.tracked)] = generator
            else:
                self._seeders[len(self.tracked)] = _seeder(generator)
            self.tracked.append(generator)

    def __call__(self, job: Job) -> Outcome:
        numbers = range(-len(job), 0) if job.numbers is None else job.numbers.tolist()
        together = job.slot or self.evaluator.problem.batched
        self._piece.numbers = [] if together else list(reversed(numbers))
        outcome: Outcome = (
            self._seeded(numbers[0], self.evaluator, job) if together else self.evaluator(job)
        )
        return outcome

    def _evaluate_one(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        numbers = getattr(self._piece, "numbers", None)
        if not numbers:  # the problem calls itself, within an evaluation
            return function(*arguments, **keywords)
        self._piece.numbers = None
        try:
            return self._seeded(numbers.pop(), function, *arguments)
        finally:
            self._piece.numbers = numbers

    def _seeded(self, number: int, function: Callable[..., Any], *arguments: Any) -> Any:
        for index, seed in list(self._seeders.items()):  # another thread may add one
            seed(blake2b(f"{self.evaluator.entropy} {number} {index}".encode()).digest()[:32])
        before = self.draws is None and list(map(_state, global_generators()))
        states = {index: _state(generator) for index, generator in self._unused.items()}
        try:
            return function(*arguments)
        finally:
            if before:
                self.draws = before != list(map(_state, global_generators()))
            for index, state in states.items():
                if _state(self._unused[index]) != state:
                    self._seeders[index] = _seeder(self._unused.pop(index))


class _NamedWrapper:
    """A wrapper that error messages call by the name of the wrapped function."""

    def __init__(self, call: Callable[..., Any], function: Any) -> None:
        self._call, self.func = call, getattr(function, "func", function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call(*arguments, **keywords)


def _isolate_dask_random() -> None:
    """A Dask worker's own threads draw from `random` at any time. Give them another generator."""
    own = random.Random()
    methods = {name: getattr(own, name) for name in random.__all__ if hasattr(own, name)}
    for name, module in list(sys.modules.items()):
        if name.startswith(DASK_MODULES) and vars(module).get("random") is random:
            vars(module)["random"] = SimpleNamespace(**vars(random) | methods)


def _state(generator: Any) -> bytes:
    return pickle.dumps(generator)


def _seeder(generator: Any) -> Callable[[bytes], object]:
    """A fast function that seeds this generator from a key of 32 bytes."""
    if isinstance(generator, random.Random):
        return lambda key: generator.seed(int.from_bytes(key))
    if isinstance(generator, np.random.SeedSequence):
        return partial(_skip_children, generator)
    if isinstance(generator, np.random.MT19937):
        generator = np.random.RandomState(generator)
    if isinstance(generator, np.random.RandomState):
        state: Any = generator.get_state(legacy=False)
        if state["bit_generator"] == "MT19937":
            return lambda key: generator.seed(np.frombuffer(key, np.uint32))
        kind = getattr(np.random, state["bit_generator"])
        return lambda key: generator.set_state(kind(int.from_bytes(key)).state)
    if isinstance(generator, np.random.PCG64):
        return partial(_seed_pcg, generator)
    return lambda key: setattr(generator, "state", type(generator)(int.from_bytes(key)).state)


def _seed_pcg(generator: Any, key: bytes) -> None:
    words = {"state": int.from_bytes(key[:16]), "inc": int.from_bytes(key[16:]) | 1}
    generator.state = {"bit_generator": "PCG64", "state": words, "has_uint32": 0, "uinteger": 0}


def _skip_children(sequence: Any, key: bytes) -> None:
    """Make a `SeedSequence` spawn different children, without changing its own entropy."""
    sequence.__init__(**sequence.state | {"n_children_spawned": int.from_bytes(key[:4]) // 2})


@cache
def _numba_seeder() -> Callable[[bytes], object]:
    """Compiled code has global generators of its own, which only compiled code can seed."""
    import numba

    @numba.njit("void(uint32, uint32)")  # type: ignore[untyped-decorator]
    def seed(first: int, second: int) -> None:
        random.seed(first)
        np.random.seed(second)  # noqa: NPY002

    return lambda key: seed(*np.frombuffer(key, np.uint32, 2))
