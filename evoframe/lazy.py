"""Importing slow modules only when they are used."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["LazyModule", "hypervolume", "kernels", "lazy_exports", "pareto"]


class LazyModule:
    """Stands in for a module, and imports it when one of its names is first used.

    Examples
    --------
    >>> LazyModule("statistics").mean([1, 3])
    2
    """

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        vars(self)[name] = value = getattr(import_module(self._module), name)
        return value


def lazy_exports(module: str, names: Collection[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports `module` when one of its `names` is first used.

    Examples
    --------
    >>> __getattr__ = lazy_exports("json.decoder", {"JSONDecoder"})
    >>> __getattr__("JSONDecoder").__name__
    'JSONDecoder'
    """

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.rpartition('.')[0]!r} has no attribute {name!r}")
        return getattr(import_module(module), name)

    return find


if TYPE_CHECKING:
    from evoframe import kernels
    from evoframe.kernels import hypervolume, pareto
else:
    kernels = LazyModule("evoframe.kernels")
    hypervolume = LazyModule("evoframe.kernels.hypervolume")
    pareto = LazyModule("evoframe.kernels.pareto")
