"""Command-line flags from pydantic models. cyclopts parses them; the models validate them."""

import csv
import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import App, Group, Parameter, UnusedCliTokensError
from pydantic.fields import FieldInfo

from evoframe.core.config import alternatives
from evoframe.core.errors import UsageError

Fields = Mapping[str, FieldInfo]
METAVARS = {int: "INT", float: "NUMBER", Path: "PATH", str: "TEXT"}


def new_app(name: str, **settings: Any) -> App:
    """An app that leaves errors and the exit status to `main`."""
    return App(
        name=name,
        exit_on_error=False,
        print_error=False,
        result_action="return_value",
        help_format="plaintext",
        **settings,
    )


def summary_of(documented: object) -> str:
    """The first line of a docstring."""
    return inspect.cleandoc(documented.__doc__ or "").partition("\n")[0]


def parse(
    command: str,
    summary: str,
    groups: Mapping[str, Fields],
    tokens: Sequence[str],
    positional: str | None = None,
) -> dict[str, Any] | None:
    """The options that `tokens` set, or None if they asked for help and it has been printed.

    If two groups have a field of the same name, the flag belongs to the earlier group.
    """
    argument = positional and ("DATA" if positional == "data" else "FILE")
    parameters: dict[str, inspect.Parameter] = {}
    for order, (title, fields) in enumerate(groups.items()):
        group = Group(title, sort_key=order)
        for name, field in fields.items():
            parameters.setdefault(name, _parameter(name, field, group, name == positional))

    def collect(*first: Any, **options: Any) -> dict[str, Any]:
        given = options | ({positional: first[0]} if positional and first else {})
        return {name: _value(text) for name, text in given.items() if text is not None}

    ordered = sorted(parameters.values(), key=lambda parameter: parameter.kind)
    vars(collect)["__signature__"] = inspect.Signature(ordered)
    collect.__annotations__ = {name: item.annotation for name, item in parameters.items()}
    usage = " ".join(filter(None, ["evoframe", command, argument, "[OPTIONS]"]))
    app = new_app(f"evoframe {command}", help=summary, usage=f"Usage: {usage}", version_flags=[])
    app.default(collect)
    try:
        options: dict[str, Any] | None = app(tokens)
    except UnusedCliTokensError as error:
        stray = (error.unused_tokens or [""])[0]
        takes = "one file" if positional else "no file"
        raise UsageError(
            f"Unexpected argument {stray!r}: this takes {takes}, and the rest as flags.\n"
            f"Usage: {usage}"
        ) from error
    return options


def _parameter(name: str, field: FieldInfo, group: Group, positional: bool) -> inspect.Parameter:
    kinds = alternatives(field.annotation)
    many = any((get_origin(kind) or kind) in (list, tuple, set, Sequence) for kind in kinds)
    text: Any = bool if kinds == [bool] else list[str] if many else str
    description = field.description or ""
    if positional and name != "data":
        description = f"FILE: {description}"
    metavar = next(
        (METAVARS[kind] for kind in kinds if kind in METAVARS), "LIST" if many else "TEXT"
    )
    if choices := choices_of(field):
        description += f" [{', '.join(map(str, choices))}]"
    if field.is_required():
        description += " [required]"
    elif default := _default_text(field.get_default(call_default_factory=True)):
        description += f" [default: {default}]"
    flag = Parameter(
        help=description,
        group=group,
        metavar=None if text is bool or positional else metavar,
        show=field.repr,
        show_default=False,
        consume_multiple=many,
        negative_iterable=(),
        negative_bool=() if field.default is False else "no-",
    )
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if positional else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=Annotated[text | None, flag])


def choices_of(field: FieldInfo) -> list[Any]:
    literals = [kind for kind in alternatives(field.annotation) if get_origin(kind) is Literal]
    return [choice for kind in literals for choice in get_args(kind)]


def _default_text(default: Any) -> str:
    if isinstance(default, list | tuple):
        return " ".join(map(str, default))[:40]
    return "" if default is None or default is False else str(default)


def _value(given: str | bool | list[str]) -> Any:
    """Parse a flag's text. A list is written `5 3`, `5,3` or in JSON. Nested values need JSON."""
    text = given[0] if isinstance(given, list) and len(given) == 1 else given
    if isinstance(text, str) and text.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(text)
    if isinstance(given, list):
        return [item.strip() for row in csv.reader(given) for item in row if item.strip()]
    return given
