"""Checking that an algorithm's state is plain data, and restoring it from a checkpoint."""

from typing import Any

from evoframe.algorithms import Algorithm, Portfolio
from evoframe.core.errors import PluginError
from evoframe.core.plain import is_data, plain
from evoframe.storage.archive import restore


def restored(saved: Any, algorithm: Algorithm[Any]) -> Any:
    """The state from its saved fields. In a portfolio's, each member knows the type of its own."""
    state: Any = restore(algorithm.state_type(), saved)
    for number, member in enumerate(algorithm.members) if isinstance(algorithm, Portfolio) else ():
        if (own := state.seats[number].state) is not None:
            state = state.with_seat(number, state=restored(own, member))
    return state


def check_is_data(state: Any, algorithm: Algorithm[Any]) -> None:
    name, declared = type(algorithm).__name__, algorithm.state_type()
    if type(state) is not declared:
        raise PluginError(
            f"{name} must return the state named in its brackets, {declared.__name__}, "
            f"not {type(state).__name__}."
        )
    if not is_data(plain(state, {})):
        raise PluginError(f"{name}'s state may hold only arrays, JSON values and dataclasses.")
