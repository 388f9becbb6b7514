"""run.json: what defines a run."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import numpy as np

from evoframe.api.command import command_for
from evoframe.api.options_json import as_json
from evoframe.core.errors import name_of
from evoframe.core.plain import plain
from evoframe.encodings.stand_ins import for_saving
from evoframe.engine import RunOptions
from evoframe.engine.choice import as_algorithm
from evoframe.engine.options import LIMITS
from evoframe.engine.setup import set_up
from evoframe.engine.toolbox import registered
from evoframe.plugin.files import file_hashes, instance_name
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.registry import installed

CHANGEABLE = *LIMITS, "workers", "timeout", "on_error"
PACKAGES = "evoframe", "numpy", "numba", "deap"


def describe(
    problem: Problem[Any], options: RunOptions, seed: int, data_hash: str | None
) -> dict[str, Any]:
    """The record of a run that is about to start. Making it finds most mistakes in the options."""
    rng = np.random.default_rng(seed)
    algorithm, search = set_up(problem, options, rng, options.max_evaluations)
    asked = as_algorithm(options.algorithm)
    suppliers = installed().problems.get(problem.name, [])
    packages = [offer.plugin.package for offer in suppliers if offer.supplied is type(problem)]
    starts = search.initial.tobytes()
    toolbox, saved_form = registered(options.toolbox, problem), for_saving(search.encoding)
    initial = options.initial
    if initial is not None and saved_form is not search.encoding:
        initial = saved_form.candidates(search.initial)
    data = getattr(problem.config, "data", None)
    is_table = data is not None and (data_hash or hasattr(data, "__array__"))
    withheld = {"data"} if is_table and not isinstance(data, str | PurePath) else set()
    record = {
        "search": {
            "problem": problem.name,
            "direction": plain(problem.direction),
            "options": as_json(problem.config, withheld),
            "data_hash": data_hash,
            "files": {} if data_hash else file_hashes(problem.config),
            "encoding": {"kind": type(search.encoding).__name__, **plain(saved_form)},
            "algorithm": {"name": algorithm.name, **as_json(algorithm)},
            "population": search.size,
            "seed": seed,
            "noisy": search.noisy,
            "initial": hashlib.sha256(starts).hexdigest() if starts else None,
            "constraints": len(options.constraints),
            "toolbox": {slot: name_of(op) for slot, op in toolbox.items()},
        },
        "asked": {
            "algorithm": {"name": asked.name, **plain(asked.given())} if asked else "auto",
            "population": options.population,
            "noisy": options.noisy,
            "initial": plain(initial),
        },
        "limits": options.only(CHANGEABLE),
        "installed": bool(packages),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in (*PACKAGES, *packages)},
        "has_model": overrides(problem, "model"),
        "finished": False,
        "result": None,
    }
    subject = instance_name(problem.config)
    return record | {"subject": subject, "command": command_for(record, problem.config)}
