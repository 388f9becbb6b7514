"""Whether a plugin's own code uses a name. If it does, the name is a helper and not a typo."""

import dis
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType


def is_used_inside(classes: Iterable[type], name: str) -> bool:
    """Whether another method of these classes reads `self.name`."""
    for kind in classes:
        for member in (member for own, member in vars(kind).items() if own != name):
            for code in _code_of(member):
                owners = {*code.co_varnames[:1], "self", "cls", "__class__", kind.__name__, None}
                if owners.intersection(_owners(code, name)):
                    return True
    return False


def is_used_outside(classes: Iterable[type], name: str) -> bool:
    """Whether these classes' packages or scripts read `something.name`, as an operator may."""
    packages = {kind.__module__.partition(".")[0] for kind in classes}
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] in packages:
            with suppress(OSError, TypeError, SyntaxError):  # a notebook has no source
                code = compile(inspect.getsource(module), module_name, "exec")
                if set(_owners(code, name)) - {"self", "cls", "config", "result"}:
                    return True
    return False


def _code_of(member: object) -> Iterator[CodeType]:
    """The code of a method or a property, and of what its decorators wrap."""
    if inspect.isfunction(member):
        yield member.__code__
    for attribute in "__wrapped__", "fget", "func":
        if inspect.getattr_static(member, attribute, None):  # data may answer to any name
            yield from _code_of(getattr(member, attribute))


def _owners(code: CodeType, name: str) -> Iterator[str | None]:
    """The `x` of each `x.name` in the code: None where it is an expression, or for `getattr`."""
    if "getattr" in code.co_names and name in code.co_consts:
        yield None
    steps = (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for before, step in pairwise(steps if name in code.co_names else ()):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval == name:
            # From Python 3.13 on, one instruction may load two variables.
            *_, owner = (None, *before.argval) if type(before.argval) is tuple else [before.argval]
            yield owner if isinstance(owner, str) else None
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _owners(inner, name)
