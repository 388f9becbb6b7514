"""Values as short text for tables and labels."""

from typing import Any

import numpy as np
from deap.gp import PrimitiveTree

from evoframe.core.plain import OBJECT, plain

CELL_WIDTH = 70
"""In characters."""


def cell(value: Any) -> str:
    """A value as a table cell's text. Floats get four significant figures, or all whole digits."""
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return "–"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 9999.5 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(cell, value))
    if isinstance(value, dict) and OBJECT in value:
        return str(named(value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {cell(item)}" for name, item in value.items())
    return str(value)


def named(tree: Any) -> Any:
    """JSON values, with each placeholder for a Python object replaced by a short name."""
    if isinstance(tree, list):
        return list(map(named, tree))
    if not isinstance(tree, dict):
        return tree
    if OBJECT not in tree:
        return {name: named(item) for name, item in tree.items()}
    shown = ", ".join(f"{k}={cell(item)}" for k, item in tree.items() if not k.startswith("$"))
    return tree.get("$repr", f"{tree[OBJECT]}({shown})" if shown else tree[OBJECT])


def brief(value: Any, width: int = CELL_WIDTH) -> str:
    """Any value in about `width` characters. Only the start of a long list is read."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, list | tuple | np.ndarray) and not isinstance(value, PrimitiveTree):
        return f"[{_joined((('', item) for item in value), width)}]"
    if isinstance(value, dict) and OBJECT not in value:
        items = ((f"{brief(str(key), 30)}: ", item) for key, item in value.items())
        return f"{{{_joined(items, width)}}}"
    if not (value is None or isinstance(value, str | int | float)):
        return brief(named(plain(value)), width)
    text = cell(value)
    return text if len(text) <= width else f"{text[: width - width // 3]}…{text[-(width // 3) :]}"


def _joined(items: Any, width: int) -> str:
    words: list[str] = []
    for label, item in items:
        if width <= 0:
            return ", ".join([*words, "…"])
        width -= len(label) + 2
        words.append(label + (brief(item, max(width, 20)) if width > -20 else "…"))
        width -= len(words[-1]) - len(label)
    return ", ".join(words)
