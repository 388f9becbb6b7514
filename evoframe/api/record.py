"""run.json: what defines a run, and whether another run is the same one."""

import hashlib
import json
import platform
import reprlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.api.command import command_for
from evoframe.config import Config
from evoframe.engine import RunOptions
from evoframe.engine.choice import as_algorithm
from evoframe.engine.folder import Folder
from evoframe.engine.options import BUDGETS, LIMITS
from evoframe.engine.setup import set_up
from evoframe.engine.toolbox import registered
from evoframe.errors import UsageError, name_of
from evoframe.problem import HasModel, Problem
from evoframe.registry import installed
from evoframe.store import is_data, plain

CHANGEABLE = *LIMITS, "workers", "timeout", "on_error"
PACKAGES = "evoframe", "numpy", "numba", "deap"


def describe(
    problem: Problem[Any], options: RunOptions, seed: int, data_hash: str | None
) -> dict[str, Any]:
    """The record of a run that is about to start. Making it finds most mistakes in the options."""
    rng = np.random.default_rng(seed)
    algorithm, search = set_up(problem, options, rng, options.max_evaluations)
    asked = as_algorithm(options.algorithm)
    offers = installed().problems.get(problem.name, [])
    packages = [offer.plugin.package for offer in offers if offer.supplied is type(problem)]
    starts = search.initial.tobytes()
    data = getattr(problem.config, "data", None)
    record = {
        "search": {
            "problem": problem.name,
            "direction": plain(problem.direction),
            "options": as_json(problem.config),
            "data_hash": data_hash,
            "encoding": {"kind": type(search.encoding).__name__, **plain(search.encoding)},
            "algorithm": {"name": algorithm.name, **as_json(algorithm)},
            "population": search.size,
            "seed": seed,
            "noisy": search.noisy,
            "initial": hashlib.sha256(starts).hexdigest() if starts else None,
            "constraints": len(options.constraints),
            "toolbox": {slot: name_of(op) for slot, op in registered(options.toolbox).items()},
        },
        "asked": {
            "algorithm": {"name": asked.name, **plain(asked.given())} if asked else "auto",
            "population": options.population,
            "noisy": options.noisy,
            "initial": plain(options.initial),
        },
        "limits": options.only(CHANGEABLE),
        "installed": bool(packages),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in (*PACKAGES, *packages)},
        "has_model": isinstance(problem, HasModel),
        "finished": False,
        "result": None,
    }
    subject = Path(data).name if isinstance(data, str) else ""
    return record | {"subject": subject, "command": command_for(record, problem.config)}


def as_json(config: Config) -> dict[str, Any]:
    options: dict[str, Any] = json.loads(config.model_dump_json(fallback=plain, warnings=False))
    return options


def refuse_changes(folder: Folder, record: dict[str, Any]) -> None:
    """Raise unless the folder's run is the search that `record` describes."""
    saved = folder.record()
    old, new = saved["search"], record["search"]
    if record["asked"]["population"] is saved.get("asked", {}).get("population") is None:
        new["population"] = old.get("population")  # it was fitted to the first budget
    before, now = _flat(old), _flat(new)
    if new["data_hash"]:
        before.pop("options.data", None)  # the same data may have moved
    # An option that is new since the run began is at its default, so only saved ones are compared.
    changed = [name for name, value in before.items() if now.get(name) != value]
    if old.get("toolbox") != new["toolbox"]:
        changed, before, now = ["toolbox"], old, new
    if changed[:1] == ["data_hash"]:
        raise UsageError(
            f"The data has changed since the run in {folder.path} began, or another file that it "
            "reads has. Restore it, or start a new run in another folder."
        )
    if changed:
        name = "seed" if "seed" in changed else changed[0]
        raise UsageError(
            f"Cannot resume {folder.path}: {name.removeprefix('options.')} was "
            f"{reprlib.repr(before.get(name))} and is now {reprlib.repr(now.get(name))}. "
            "Only limits and workers may change; for another search, use another folder."
        )


def options_to_resume(folder: Folder, changes: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The problem's name and the options with which to run it again."""
    record = folder.record()
    try:
        search, limits = record["search"], record["limits"]
        options = search["options"] | record["asked"] | {"seed": search["seed"]}
        held_code = [name for name in ("constraints", "toolbox") if search[name]]
        name, is_installed = search["problem"], record["installed"]
    except (KeyError, TypeError) as error:
        raise UsageError(f"run.json in {folder.path} is damaged: it lacks {error}.") from error
    held_code += [option for option, value in options.items() if not is_data(value)]
    lacking = [option for option in held_code if option not in changes]
    if lacking or not is_installed:
        what = lacking[0] if is_installed else "fitness function"
        raise UsageError(
            f"A run folder holds no code, so {folder.path} lacks this run's {what}. "
            "Run the script that started it again, with resume=True."
        )
    if any(changes.get(budget) is not None for budget in BUDGETS):
        limits = {limit: value for limit, value in limits.items() if limit not in BUDGETS}
    return name, options | limits | changes


def _flat(search: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in search.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        flat |= {f"{name}.{key}".rstrip("."): part for key, part in parts}
    return flat
