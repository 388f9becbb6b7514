"""Guessing from bytecode how the user's code uses random number generators."""

import dis
import gc
from itertools import pairwise, takewhile
from types import CodeType, FunctionType
from typing import Any

from evoframe.engine.pools.reachability import codes_in, stored_by
from evoframe.engine.pools.seeding import GENERATORS

GENERATOR_METHODS = {name for kind in GENERATORS for name in dir(kind) if not name.startswith("_")}
DRAWING_METHODS = GENERATOR_METHODS - {
    "seed",
    "state",
    "lock",
    "power",
}  # the last is far more often arithmetic
CONSTRUCTORS = {"default_rng", "Generator", "RandomState", "Random"}
PERSISTENT_LOADS = "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_DEREF"
EXISTENCE_TESTS = {"hasattr", "getattr", "AttributeError", "NameError", "KeyError"}
INSERTING_METHODS = "append", "extend", "update", "setdefault"
LOOKUP_METHODS = "get", "setdefault"
STATE_ACCESSORS = {"getstate", "get_state", "bit_generator", "jumped"}


def makes_generator(code: CodeType) -> bool:
    return not CONSTRUCTORS.isdisjoint(code.co_names)


def sets_seeds(code: CodeType) -> bool:
    return any("seed" in name or name in ("setstate", "set_state") for name in code.co_names)


def draws_globally(code: CodeType) -> bool:
    return not {"random", "rvs"}.isdisjoint(code.co_names) and not makes_generator(code)


def makes_fixed_data(
    functions: list[FunctionType], cached: list[CodeType], generators: list[Any]
) -> bool:
    """Whether the code may draw a fixed data set, which must be the same in every worker.

    The signs are that it draws, and also stores something on its first call or copies a generator.
    """
    codes = [code for function in functions for code in codes_in(function.__code__)]
    if not any(map(draws, codes)):
        return False
    copies = generators and any({"copy", "deepcopy"}.intersection(c.co_names) for c in codes)
    names = _names_of_generators(functions, generators) if copies else set()
    return bool(cached) or any(_copies_a_state(c, names) or _initialises_lazily(c) for c in codes)


def _names_of_generators(functions: list[FunctionType], generators: list[Any]) -> set[str]:
    """The names of the globals, attributes, defaults and closure variables that hold a
    generator."""
    held = [*generators, *(e for e in gc.get_referrers(*generators) if isinstance(e, GENERATORS))]
    bound = [pair for e in gc.get_referrers(*held) if type(e) is dict for pair in list(e.items())]
    for function in functions:
        code = function.__code__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        bound += [(name, value) for name, cell in cells for value in gc.get_referents(cell)]
        arguments = code.co_varnames[: code.co_argcount]
        bound += zip(arguments[::-1], (function.__defaults__ or ())[::-1], strict=False)
    return {name for name, value in bound if issubclass(type(value), GENERATORS)}


def draws(code: CodeType) -> bool:
    return not DRAWING_METHODS.isdisjoint(code.co_names)


def _copies_a_state(code: CodeType, generators: set[str]) -> bool:
    steps = list(dis.get_instructions(code))
    return not STATE_ACCESSORS.isdisjoint(code.co_names) or any(
        name in generators
        for place, step in enumerate(steps)
        if step.argval in ("copy", "deepcopy")
        for name in _names(list(takewhile(lambda s: "CALL" not in s.opname, steps[place:])))
    )


def _initialises_lazily(code: CodeType) -> bool:
    """As in `if self.data is None: self.data = ...`, or `if key not in cache: cache[key] = ...`."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "TO_BOOL"]
    uses = [
        (step.argval, after) for step, after in pairwise(steps) if step.opname in PERSISTENT_LOADS
    ]
    tested = {
        name
        for name, use in uses
        if use.opname.startswith(("POP_JUMP", "CONTAINS_OP")) or use.argval in LOOKUP_METHODS
    }
    filled = stored_by(code, "STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
    filled |= {name for name, use in uses if use.argval in INSERTING_METHODS}
    if any(step.opname == "STORE_SUBSCR" for step in steps):
        filled |= tested | ({"KeyError"} & {*code.co_names})
    return bool(filled & tested or (filled and not EXISTENCE_TESTS.isdisjoint(code.co_names)))


def _names(steps: list[dis.Instruction]) -> set[str]:
    return {step.argval for step in steps if isinstance(step.argval, str)}
