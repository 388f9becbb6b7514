"""Converting the ega of formats 1 to 3, which kept hill climbers beside its population."""

from typing import Any

import numpy as np

OPTIONS = "scout", "linkage"
DROPPED = "climbers", "steady_climbers", "earlier_bests"


def options(algorithm: Any) -> Any:
    """A saved algorithm's options, without those of the hill climbers."""
    if not isinstance(algorithm, dict):
        return algorithm
    if algorithm.get("name") == "ega":
        return {name: value for name, value in algorithm.items() if name not in OPTIONS}
    if algorithm.get("name") == "portfolio" and "members" in algorithm:
        return algorithm | {"members": list(map(options, algorithm["members"]))}
    return algorithm


def snapshot(saved: dict[str, Any]) -> dict[str, Any]:
    """Convert a stage. Pending candidates lose their traits, so ega treats them as external."""
    state, pending = saved["state"], saved["pending"]
    if not isinstance(state, dict):
        return saved
    seats = state.get("seats", ())
    if not any(map(_is_ega, (state, *(seat["state"] for seat in seats)))):
        return saved
    if seats:
        state = state | {"seats": [seat | {"state": _state(seat["state"])} for seat in seats]}
    pending = pending and pending | {"traits": [None] * len(pending["traits"])}
    return saved | {"state": _state(state), "pending": pending}


def _is_ega(state: Any) -> bool:
    return isinstance(state, dict) and state.keys() >= {"climbers", "breeding_gain"}


def _state(state: Any) -> Any:
    """Give each member a crossover and a mutation kind as traits, and drop the climbers.

    The best so far is not lost with them, because the run's progress holds it too.
    """
    if not _is_ega(state):
        return state
    population = dict(state["population"])
    kinds = np.linspace(0, 1, len(population["cost"]), endpoint=False)
    population["traits"] = np.column_stack((population["traits"], kinds, kinds))
    kept = {name: part for name, part in state.items() if name not in DROPPED}
    return kept | {"population": population}
