"""How code seems to use random generators, told without running it."""

import dis
import gc
from itertools import pairwise, takewhile
from types import CodeType, FunctionType
from typing import Any

from evoframe.engine.pools.reachability import codes_in, stored_by
from evoframe.engine.pools.seeding import GENERATORS

METHODS = {name for kind in GENERATORS for name in dir(kind) if not name.startswith("_")}
DRAWS = METHODS - {"seed", "state", "lock", "power"}  # the last is far more often arithmetic
MAKERS = {"default_rng", "Generator", "RandomState", "Random"}
KEPT = "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_DEREF"
PROBING = {"hasattr", "getattr", "AttributeError", "NameError", "KeyError"}
FILLING = "append", "extend", "update", "setdefault"
LOOKING_UP = "get", "setdefault"
SNAPSHOTS = {"getstate", "get_state", "bit_generator", "jumped"}


def makes_generator(code: CodeType) -> bool:
    return not MAKERS.isdisjoint(code.co_names)


def sets_seeds(code: CodeType) -> bool:
    return any("seed" in name or name in ("setstate", "set_state") for name in code.co_names)


def draws_globally(code: CodeType) -> bool:
    return not {"random", "rvs"}.isdisjoint(code.co_names) and not makes_generator(code)


def makes_fixed_data(
    functions: list[FunctionType], cached: list[CodeType], generators: list[Any]
) -> bool:
    """Whether code that draws also keeps something from its first call, or copies a state."""
    codes = [code for function in functions for code in codes_in(function.__code__)]
    if not any(map(draws, codes)):
        return False
    copies = generators and any({"copy", "deepcopy"}.intersection(c.co_names) for c in codes)
    names = _names_of_generators(functions, generators) if copies else set()
    return bool(cached) or any(_copies_a_state(c, names) or _fills_on_first_use(c) for c in codes)


def _names_of_generators(functions: list[FunctionType], generators: list[Any]) -> set[str]:
    """The globals, attributes, defaults and enclosed variables that hold one."""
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
    return not DRAWS.isdisjoint(code.co_names)


def _copies_a_state(code: CodeType, generators: set[str]) -> bool:
    steps = list(dis.get_instructions(code))
    return not SNAPSHOTS.isdisjoint(code.co_names) or any(
        name in generators
        for place, step in enumerate(steps)
        if step.argval in ("copy", "deepcopy")
        for name in _names(list(takewhile(lambda s: "CALL" not in s.opname, steps[place:])))
    )


def _fills_on_first_use(code: CodeType) -> bool:
    """As in `if self.data is None: self.data = ...`, or `if key not in cache: cache[key] = ...`."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "TO_BOOL"]
    uses = [(step.argval, after) for step, after in pairwise(steps) if step.opname in KEPT]
    tested = {
        name
        for name, use in uses
        if use.opname.startswith(("POP_JUMP", "CONTAINS_OP")) or use.argval in LOOKING_UP
    }
    filled = stored_by(code, "STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
    filled |= {name for name, use in uses if use.argval in FILLING}
    if any(step.opname == "STORE_SUBSCR" for step in steps):
        filled |= tested | ({"KeyError"} & {*code.co_names})
    return bool(filled & tested or (filled and not PROBING.isdisjoint(code.co_names)))


def _names(steps: list[dis.Instruction]) -> set[str]:
    return {step.argval for step in steps if isinstance(step.argval, str)}
