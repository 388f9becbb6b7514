"""How code seems to use random generators, told without running it."""

import dis
import gc
from collections.abc import Iterable
from itertools import pairwise, takewhile
from types import CodeType, FunctionType
from typing import Any

from evoframe.engine.pools.reach import codes_in
from evoframe.engine.pools.seeding import GENERATORS

METHODS = {name for kind in GENERATORS for name in dir(kind) if not name.startswith("_")}
DRAWS = METHODS - {"seed", "state", "lock", "power"}  # the last is far more often arithmetic
MAKERS = {"default_rng", "Generator", "RandomState", "Random"}
SNAPSHOTS = {"getstate", "get_state", "bit_generator", "jumped"}


def makes_generator(code: CodeType) -> bool:
    return not MAKERS.isdisjoint(code.co_names)


def draws_globally(code: CodeType) -> bool:
    return not {"random", "rvs"}.isdisjoint(code.co_names) and not makes_generator(code)


def makes_fixed_data(
    functions: list[FunctionType], cached: Iterable[CodeType], generators: list[Any]
) -> bool:
    """Whether code draws in a cached function, from a copy of a state, or to fill a gap."""
    codes = [code for function in functions for code in codes_in(function.__code__)]
    if not any(map(_draws, codes)):
        return False
    copies = generators and any({"copy", "deepcopy"}.intersection(c.co_names) for c in codes)
    names = _names_of_generators(functions, generators) if copies else set()
    return (
        any(map(_draws, cached))
        or any(_copies_a_state(code, names) for code in codes)
        or any(map(_fills_a_gap, filter(_draws, codes)))
    )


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


def _draws(code: CodeType) -> bool:
    return not DRAWS.isdisjoint(code.co_names)


def _copies_a_state(code: CodeType, generators: set[str]) -> bool:
    steps = list(dis.get_instructions(code))
    return not SNAPSHOTS.isdisjoint(code.co_names) or any(
        name in generators
        for place, step in enumerate(steps)
        if step.argval in ("copy", "deepcopy")
        for name in _names(list(takewhile(lambda s: "CALL" not in s.opname, steps[place:])))
    )


def _fills_a_gap(code: CodeType) -> bool:
    """As in `if data is None: data = rng.normal()`, or `if key not in cache: cache[key] = ...`."""
    steps = list(dis.get_instructions(code))
    for place, jump in enumerate(steps):
        if not jump.opname.startswith("POP_JUMP"):
            continue
        test = [step for step in steps[:place] if _line(step) == _line(jump)]
        branch = [step for step in steps[place:] if step.offset < jump.argval]
        operations = {step.opname for step in test}
        if "COMPARE_OP" in operations or not _names(branch) & DRAWS:
            continue
        stores = "STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF"
        kept = {step.argval for step in branch if step.opname in stores}
        if "CONTAINS_OP" in operations or jump.opname.endswith("IF_TRUE"):  # of a container
            kept |= _names(branch)
        # Of `self.data`, only the last name tells what is tested.
        tested = [step for step, after in pairwise([*test, jump]) if after.opname != "LOAD_ATTR"]
        if kept & _names(tested):
            return True
    return False


def _line(step: dis.Instruction) -> int | None:
    return step.positions.lineno if step.positions else None


def _names(steps: list[dis.Instruction]) -> set[str]:
    return {step.argval for step in steps if isinstance(step.argval, str)}
