"""Detecting misspelt or wrongly declared members of a subclass, which would never be called.

A name counts as misspelt only if it resembles a declared name, has the same arguments or type of
value, is not defined alongside the correct name, and is not used by the plugin's own code.
"""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from evoframe.core.errors import PluginError
from evoframe.plugin.problem import PARTNERS, Problem, accepts
from evoframe.plugin.usage import is_used_inside, is_used_outside

ALTERNATIVES = {"evaluate": "evaluate_one", "evaluate_one": "evaluate"}
SHORT_NAME = 5
"""In a name this short, a one-letter change often gives a real word: `nodes`, `plant`, `mode`."""
MIN_SIMILARITY = 0.77
"""A similarity ratio that catches `prepare_data` and `get_metrics`, but not `print_metrics`."""


def check_contract(subject: object, protocol: type | None = None) -> None:
    """Check a problem, algorithm or encoding, and raise `PluginError` with a line per mistake.

    `subject` may be an instance or a class. It is compared with what its evoframe base classes
    declare, or with `protocol` if given. None of the plugin's code is called.
    """
    if faults := list(_Subclass(subject, protocol).faults()):
        raise PluginError("\n".join(faults))


class _Subclass:
    def __init__(self, subject: object, protocol: type | None) -> None:
        self.kind = subject if isinstance(subject, type) else type(subject)
        packages = {kind: kind.__module__.partition(".")[0] for kind in self.kind.__mro__}
        bases = [kind for kind in packages if packages[kind] == "evoframe"]
        libraries = "evoframe", "pydantic", "builtins", "typing", "abc"
        self.classes = [kind for kind in packages if packages[kind] not in libraries]
        self.declared: dict[str, Any] = {}
        for base in [protocol] if protocol else bases:
            self.declared |= _public(vars(base))
        self.from_bases = {name for base in bases if base is not Problem for name in vars(base)}
        self.namespaces = [_public(vars(kind)) for kind in self.classes]
        """The public members that the plugin defines, by class, the most derived first."""
        if isinstance(subject, Problem) and self.classes:
            self.namespaces.insert(0, _public(vars(subject)))

    def faults(self) -> Iterator[str]:
        for name in dict.fromkeys(name for members in self.namespaces for name in members):
            member = self.namespaces[self._depth(name)][name]
            fault = self._misspelling(name, member)
            if not fault and name in self.declared:
                fault = self._missing_partner(name, member) or self._wrong_signature(name, member)
            if fault:
                yield f"{self.kind.__name__}.{name} {fault}"

    def _misspelling(self, name: str, member: Any) -> str | None:
        # `directions` is declared, but only as a property that is derived from `direction`.
        if name in self.declared and (name != "directions" or _is_property(member)):
            return None
        for intended, declared in self.declared.items():
            if intended == name or not self._resembles(name, member, intended, declared):
                continue
            intended_depth = min(
                self._depth(intended), self._depth(ALTERNATIVES.get(intended, intended))
            )
            if intended_depth <= self._depth(name) or self._is_used(name):
                return None
            return (
                f"is never used. Did you mean `{intended}`? "
                "If it is a helper of your own, begin its name with an underscore."
            )
        return None

    def _resembles(self, name: str, member: Any, intended: str, declared: Any) -> bool:
        if _is_property(declared):
            return _is_property(member) and _is_close(name, intended)
        if not _is_method(declared):
            return _has_type_of(intended, member, declared) and _is_similar(name, intended)
        if not (_is_method(member) and _is_similar(name, intended)):
            return False
        wanted = _arguments(declared)
        if wanted and _arguments(member) == wanted:
            return True
        return _is_close(name, intended) and _takes(member, len(wanted))

    def _missing_partner(self, name: str, member: Any) -> str | None:
        partner = PARTNERS.get(name) if issubclass(self.kind, Problem) else None
        if partner is None or self._has(partner):
            return None
        if name == "file_names":
            is_intended = self._is_in_class(name, member) and _has_type_of(name, member, ())
            is_intended = is_intended and not self._is_used(name)
        elif _is_method(member):
            wanted = _arguments(self.declared[name])
            is_intended = _takes(member, len(wanted)) and not is_used_inside(self.classes, name)
            is_intended = is_intended and (_arguments(member) == wanted or not self._is_used(name))
        else:
            is_intended = False
        return f"has no effect without `{partner}`. Write that too." if is_intended else None

    def _wrong_signature(self, name: str, member: Any) -> str | None:
        declared = self.declared[name]
        is_paired = name in PARTNERS and issubclass(self.kind, Problem)
        if is_paired and not self._has(PARTNERS[name]):
            return None
        if name == "file_names" and isinstance(member, str):
            return f"must be a tuple of names: ({member!r},)."
        if not (self._is_in_class(name, member) and _is_method(member) and _is_method(declared)):
            return None
        wanted, on_class = _arguments(declared), isinstance(declared, classmethod)
        if on_class and inspect.isfunction(member):
            fits = accepts(member, len(wanted)) and member.__code__.co_varnames[:1] != ("self",)
        else:
            fits = _takes(member, len(wanted)) and not inspect.iscoroutinefunction(member)
        if fits or (not is_paired and is_used_inside(self.classes, name)):
            return None
        if name == "present" and self._is_used(name):  # `overrides` ignores such a helper
            return None
        arguments = ", ".join(["cls" if on_class else "self", *wanted])
        form = f"{'@classmethod ' * on_class}def {name}({arguments})"
        return f"cannot be called as evoframe calls it. Write it as `{form}`."

    def _depth(self, name: str) -> int:
        """The index of the first namespace that has the name, or their count if none does."""
        depths = (n for n, members in enumerate(self.namespaces) if name in members)
        return next(depths, len(self.namespaces))

    def _has(self, name: str) -> bool:
        """Whether the subclass defines it. Data stored under a method's name does not count."""
        written = [members[name] for members in self.namespaces if name in members]
        if _is_method(self.declared[name]):
            written = [member for member in written if _is_method(member)]
        return bool(written) or name in self.from_bases

    def _is_in_class(self, name: str, member: Any) -> bool:
        return inspect.getattr_static(self.kind, name, None) is member

    def _is_used(self, name: str) -> bool:
        return is_used_inside(self.classes, name) or is_used_outside(self.classes, name)


def _public(members: Mapping[str, Any]) -> dict[str, Any]:
    return {name: member for name, member in members.items() if not name.startswith("_")}


def _is_method(member: Any) -> bool:
    return inspect.isfunction(_function(member))


def _function(method: Any) -> Any:
    return method.__func__ if isinstance(method, classmethod | staticmethod) else method


def _is_property(member: Any) -> bool:
    return isinstance(member, property | cached_property)


def _arguments(method: Any) -> list[str]:
    """The names of the positional arguments that a caller must give."""
    parameters = list(inspect.signature(_function(method)).parameters.values())
    return [
        each.name
        for each in parameters[0 if isinstance(method, staticmethod) else 1 :]
        if each.kind <= each.POSITIONAL_OR_KEYWORD and each.default is each.empty
    ]


def _takes(method: Any, count: int) -> bool:
    return accepts(_function(method), count + (not isinstance(method, staticmethod)))


def _has_type_of(attribute: str, value: Any, default: Any) -> bool:
    """Whether the value has the attribute's type. `noise = 0.1` is not a typo for `noisy`."""
    words: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    are_words = bool(words) and all(isinstance(word, str) for word in words)
    if attribute == "direction":
        return are_words and all(word.lower().startswith(("min", "max")) for word in words)
    if isinstance(default, tuple):
        return are_words and not isinstance(value, str)
    return isinstance(default, bool | str) and type(value) is type(default)


def _stem(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("s")


def _is_close(name: str, intended: str) -> bool:
    return _stem(name) == _stem(intended) or (
        len(intended) > SHORT_NAME and _is_one_edit_apart(name, intended)
    )


def _is_similar(name: str, intended: str) -> bool:
    matcher = SequenceMatcher(None, _stem(name), _stem(intended))
    return _is_one_edit_apart(name, intended) or (
        matcher.quick_ratio() >= MIN_SIMILARITY and matcher.ratio() >= MIN_SIMILARITY
    )


def _is_one_edit_apart(name: str, intended: str) -> bool:
    """Whether they differ by one inserted, deleted or changed letter, or one adjacent swap."""
    while name and name[0] == intended[:1]:
        name, intended = name[1:], intended[1:]
    while name and name[-1] == intended[-1:]:
        name, intended = name[:-1], intended[:-1]
    return max(len(name), len(intended)) <= 1 or (len(name) == 2 and name == intended[::-1])
