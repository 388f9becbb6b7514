"""Random streams in a worker: each evaluation gets its own, drawn from the run's seed."""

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
DASKS_OWN = "distributed.", "tornado.", "dask.sizeof"


class SeededEvaluator:
    """Seeds the global generators, and those that the problem holds, before each evaluation.

    `fixed_data` holds the states of the caller's global generators, if the code seems to draw fixed
    data as it runs. Each generator then stays as the caller has it, until an evaluation moves it.
    """

    def __init__(
        self, evaluator: Evaluator, fixed_data: tuple[Any, Any] | None, in_numba: bool
    ) -> None:
        self.evaluator, self._fixed_data = evaluator, fixed_data
        self.draws: bool | None = None
        """Whether the first evaluation drew from a global generator."""
        self.held: list[Any] = []
        self._unmoved: dict[int, Any] = {}
        self._seeders = {
            -1 - place: _seeder(each) for place, each in enumerate(global_generators())
        }
        if fixed_data:
            python, numpy = fixed_data
            self._unmoved = {-1 - place: each for place, each in enumerate(global_generators())}
            self._seeders[-1] = lambda _: random.setstate(python)
            self._seeders[-2] = lambda _: np.random.set_state(numpy)  # noqa: NPY002
        if in_numba:
            self._seeders[-3] = _numba_seeder()
        _keep_dask_off_the_stream()
        self._piece = threading.local()
        if not evaluator.problem.batched:
            one = partial(self._evaluate_one, evaluator.problem.evaluate_one)
            vars(evaluator.problem)["evaluate_one"] = _Named(one, evaluator.problem.evaluate_one)

    def hold(self, generators: Iterable[Any]) -> None:
        """Seed these too, from now on."""
        known = set(map(id, self.held))
        for generator in (each for each in generators if id(each) not in known):
            if self._fixed_data:
                self._unmoved[len(self.held)] = generator
            else:
                self._seeders[len(self.held)] = _seeder(generator)
            self.held.append(generator)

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
        for place, seed in list(self._seeders.items()):  # another thread may add one
            seed(blake2b(f"{self.evaluator.entropy} {number} {place}".encode()).digest()[:32])
        before = self.draws is None and list(map(_state, global_generators()))
        states = {place: _state(generator) for place, generator in self._unmoved.items()}
        try:
            return function(*arguments)
        finally:
            if before:
                self.draws = before != list(map(_state, global_generators()))
            for place, state in states.items():
                if _state(self._unmoved[place]) != state:
                    self._seeders[place] = _seeder(self._unmoved.pop(place))


class _Named:
    """A stand-in that messages call by the name of `func`."""

    def __init__(self, call: Callable[..., Any], function: Any) -> None:
        self._call, self.func = call, getattr(function, "func", function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call(*arguments, **keywords)


def _keep_dask_off_the_stream() -> None:
    """A Dask worker's own threads draw from `random` at any time. Give them another generator."""
    own = random.Random()
    methods = {name: getattr(own, name) for name in random.__all__ if hasattr(own, name)}
    for name, module in list(sys.modules.items()):
        if name.startswith(DASKS_OWN) and vars(module).get("random") is random:
            vars(module)["random"] = SimpleNamespace(**vars(random) | methods)


def _state(generator: Any) -> bytes:
    return pickle.dumps(generator)


def _seeder(generator: Any) -> Callable[[bytes], object]:
    """The quickest way to put a generator at the start of the stream that 32 bytes stand for."""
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
    """Have it spawn other children, while it stays the seed that it was."""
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
