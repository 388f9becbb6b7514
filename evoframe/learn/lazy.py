"""Exporting estimators without making everyone wait for scikit-learn."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any


def lazy_exports(module: str, names: Collection[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports `module` when one of its `names` is first used."""

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.rpartition('.')[0]!r} has no attribute {name!r}")
        return getattr(import_module(module), name)

    return find
