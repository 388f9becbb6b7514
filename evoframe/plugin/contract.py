"""Refusing what a subclass meant as part of the contract, and what would never be called.

A name is a near miss only if it is spelt like a declared one, has that one's shape (its arguments,
or its kind of value), does not stand beside the real one, and is not used by the plugin itself.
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
SHORT = 5
"""One slip turns a name this short into another word: `nodes`, `plant`, `mode`."""
LOOSELY_ALIKE = 0.77
"""The similarity that takes in `prepare_data` and `get_metrics`, but not `print_metrics`."""


def check_contract(subject: object, protocol: type | None = None) -> None:
    """Raise a `PluginError` with a line for each near miss in a problem, algorithm or encoding.

    The contract is what its evoframe base classes declare, or else `protocol`. `subject` may be a
    class. Nothing of the plugin's is called.
    """
    if faults := list(_Subclass(subject, protocol).faults()):
        raise PluginError("\n".join(faults))


class _Subclass:
    def __init__(self, subject: object, protocol: type | None) -> None:
        self.kind = subject if isinstance(subject, type) else type(subject)
        packages = {kind: kind.__module__.partition(".")[0] for kind in self.kind.__mro__}
        bases = [kind for kind in packages if packages[kind] == "evoframe"]
        foreign = "evoframe", "pydantic", "builtins", "typing", "abc"
        self.classes = [kind for kind in packages if packages[kind] not in foreign]
        self.declared: dict[str, Any] = {}
        for base in [protocol] if protocol else bases:
            self.declared |= _public(vars(base))
        self.from_bases = {name for base in bases if base is not Problem for name in vars(base)}
        self.layers = [_public(vars(kind)) for kind in self.classes]
        """What the plugin has written, the most derived first."""
        if isinstance(subject, Problem) and self.classes:
            self.layers.insert(0, _public(vars(subject)))

    def faults(self) -> Iterator[str]:
        for name in dict.fromkeys(name for layer in self.layers for name in layer):
            member = self.layers[self._depth(name)][name]
            fault = self._near_miss(name, member)
            if not fault and name in self.declared:
                fault = self._lone_partner(name, member) or self._wrong_form(name, member)
            if fault:
                yield f"{self.kind.__name__}.{name} {fault}"

    def _near_miss(self, name: str, member: Any) -> str | None:
        # `directions` is declared, but is only worked out from `direction`.
        if name in self.declared and (name != "directions" or _is_property(member)):
            return None
        for meant, model in self.declared.items():
            if meant == name or not self._resembles(name, member, meant, model):
                continue
            beside = min(self._depth(meant), self._depth(ALTERNATIVES.get(meant, meant)))
            if beside <= self._depth(name) or self._is_used(name):
                return None
            return (
                f"is never used. Did you mean `{meant}`? "
                "If it is a helper of your own, begin its name with an underscore."
            )
        return None

    def _resembles(self, name: str, member: Any, meant: str, model: Any) -> bool:
        if _is_property(model):
            return _is_property(member) and _is_close(name, meant)
        if not _is_method(model):
            return _could_be(meant, member, model) and _is_loosely_alike(name, meant)
        if not (_is_method(member) and _is_loosely_alike(name, meant)):
            return False
        wanted = _arguments(model)
        if wanted and _arguments(member) == wanted:
            return True
        return _is_close(name, meant) and _takes(member, len(wanted))

    def _lone_partner(self, name: str, member: Any) -> str | None:
        partner = PARTNERS.get(name) if issubclass(self.kind, Problem) else None
        if partner is None or self._has(partner):
            return None
        if name == "file_names":
            is_meant = self._is_in_class(name, member) and _could_be(name, member, ())
            is_meant = is_meant and not self._is_used(name)
        elif _is_method(member):
            wanted = _arguments(self.declared[name])
            is_meant = _takes(member, len(wanted)) and not is_used_inside(self.classes, name)
            is_meant = is_meant and (_arguments(member) == wanted or not self._is_used(name))
        else:
            is_meant = False
        return f"has no effect without `{partner}`. Write that too." if is_meant else None

    def _wrong_form(self, name: str, member: Any) -> str | None:
        model = self.declared[name]
        is_paired = name in PARTNERS and issubclass(self.kind, Problem)
        if is_paired and not self._has(PARTNERS[name]):
            return None
        if name == "file_names" and isinstance(member, str):
            return f"must be a tuple of names: ({member!r},)."
        if not (self._is_in_class(name, member) and _is_method(member) and _is_method(model)):
            return None
        wanted, on_class = _arguments(model), isinstance(model, classmethod)
        if on_class and inspect.isfunction(member):
            fits = accepts(member, len(wanted)) and member.__code__.co_varnames[:1] != ("self",)
        else:
            fits = _takes(member, len(wanted)) and not inspect.iscoroutinefunction(member)
        if fits or (not is_paired and is_used_inside(self.classes, name)):
            return None
        if name == "present" and self._is_used(name):  # `overrides` passes over such a helper
            return None
        arguments = ", ".join(["cls" if on_class else "self", *wanted])
        form = f"{'@classmethod ' * on_class}def {name}({arguments})"
        return f"cannot be called as evoframe calls it. Write it as `{form}`."

    def _depth(self, name: str) -> int:
        """The first layer that has the name, or one past the last."""
        return next((n for n, layer in enumerate(self.layers) if name in layer), len(self.layers))

    def _has(self, name: str) -> bool:
        """Whether it is written. Data under a method's name is not."""
        written = [layer[name] for layer in self.layers if name in layer]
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


def _could_be(attribute: str, value: Any, default: Any) -> bool:
    """Whether the value is of the kind that the attribute takes. `noise = 0.1` is not `noisy`."""
    words: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    are_words = bool(words) and all(isinstance(word, str) for word in words)
    if attribute == "direction":
        return are_words and all(word.lower().startswith(("min", "max")) for word in words)
    if isinstance(default, tuple):
        return are_words and not isinstance(value, str)
    return isinstance(default, bool | str) and type(value) is type(default)


def _stem(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("s")


def _is_close(name: str, meant: str) -> bool:
    return _stem(name) == _stem(meant) or (len(meant) > SHORT and _is_one_slip(name, meant))


def _is_loosely_alike(name: str, meant: str) -> bool:
    alike = SequenceMatcher(None, _stem(name), _stem(meant))
    return _is_one_slip(name, meant) or (
        alike.quick_ratio() >= LOOSELY_ALIKE and alike.ratio() >= LOOSELY_ALIKE
    )


def _is_one_slip(name: str, meant: str) -> bool:
    """Whether one letter is added, lost or changed, or two neighbours are swapped."""
    while name and name[0] == meant[:1]:
        name, meant = name[1:], meant[1:]
    while name and name[-1] == meant[-1:]:
        name, meant = name[:-1], meant[:-1]
    return max(len(name), len(meant)) <= 1 or (len(name) == 2 and name == meant[::-1])
