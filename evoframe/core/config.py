"""The base of every set of options."""

import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from evoframe.core.errors import UsageError, unknown

T = TypeVar("T")


class Config(BaseModel):
    """The base class of options: a frozen pydantic model that refuses a misspelt name.

    Each field of a problem's config is a keyword of `run`, a flag and a key in a TOML file.

    Examples
    --------
    >>> from pydantic import Field
    >>> class ShopConfig(ef.Config):
    ...     machines: int = Field(3, ge=2, description="How many machines there are")
    >>> ShopConfig(machines=4).machines
    4
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        defer_build=True,
        ser_json_inf_nan="strings",
    )

    kept_on_resume: ClassVar[Mapping[str, Any]] = {}
    """Options that a resumed run takes from its folder, each with its value in older folders."""

    def __init__(self, /, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise UsageError(explain(error, type(self).model_fields)) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some options changed."""
        return type(self)(**(self.given() | changes))

    def given(self) -> dict[str, Any]:
        """The options that were set, rather than left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}


def with_absolute_paths(options: T) -> T:
    """The options with each `Path` in them resolved, so that a change of directory is harmless."""
    value: Any = options
    if isinstance(value, Path):
        value = value.expanduser().absolute()
    elif isinstance(value, BaseModel):
        changes = _with_paths({name: vars(value)[name] for name in type(value).model_fields})
        value = value.model_copy(update=changes) if changes else value
    elif type(value) is dict and (changes := _with_paths(value)):
        value = value | changes
    elif type(value) in (list, tuple, set, frozenset) and _with_paths(dict(enumerate(value))):
        value = type(value)(map(with_absolute_paths, value))
    resolved: T = value
    return resolved


def _with_paths(items: dict[Any, Any]) -> dict[Any, Any]:
    """Those of the items that resolving changes."""
    holders = {key: item for key, item in items.items() if not isinstance(item, float | int | str)}
    resolved = {key: with_absolute_paths(item) for key, item in holders.items()}
    return {key: item for key, item in resolved.items() if item is not items[key]}


def alternatives(annotation: Any) -> list[Any]:
    """The types that an option may have, besides None."""
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in alternatives(part)]
    return [] if annotation is NoneType else [annotation]


def explain(error: ValidationError, known: Iterable[str]) -> str:
    """Pydantic's findings as one plain line for each faulty option, misspellings first."""
    lines: dict[str, str] = {}
    for fault in sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden"):
        option = str(fault["loc"][0]) if fault["loc"] else ""
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = unknown("option", option, known)
        elif fault["type"] == "missing":
            message = f"The option {option!r} is required."
        elif option:
            message = f"Bad {option} {reprlib.repr(fault['input'])}: {message.rstrip('.')}."
        lines.setdefault(option, message)
    return "\n".join(lines.values())
