"""The search space as the report lists it: a line for each part."""

from typing import Any

from evoframe.report.text import cell


def space_lines(encoding: dict[str, Any], name: str = "") -> dict[str, str]:
    """A line of text for each part, by its name. `encoding` is the output of `describe`."""
    fields = {field: value for field, value in encoding.items() if value is not None}
    kind, inner = fields.pop("kind", "custom"), {}
    if kind in ("record", "one_of"):
        parts = fields.pop("parts", None) or fields.pop("branches", {})
        inner = {f"{name}.{part}".lstrip("."): each for part, each in parts.items()}
    elif kind == "list_of":
        inner = {f"{name}[]" if name else "item": fields.pop("item")}
    elif kind == "tree":
        fields["primitives"] = [node["name"] for node in fields["primitives"]]
    shown = [f"{field} {cell(value)}" for field, value in fields.items() if value is not False]
    lines = {name or "encoding": "; ".join([kind, *shown])}
    for part, each in inner.items():
        lines |= space_lines(each, part)
    return lines
