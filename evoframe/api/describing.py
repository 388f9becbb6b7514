"""Building the manifest (run.json) of a run that is about to start."""

import hashlib
import json
import platform
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import PurePath
from typing import Any, get_args

from evoframe.algorithms import Algorithm, Portfolio
from evoframe.api.command import command_for
from evoframe.api.options_json import as_json, comparable
from evoframe.core.errors import name_of
from evoframe.core.plain import plain
from evoframe.encodings.description import describe
from evoframe.encodings.placeholders import for_saving
from evoframe.engine.choice import as_algorithm
from evoframe.engine.options import LIMITS, SEARCH, RunOptions
from evoframe.engine.setup import set_up
from evoframe.engine.toolbox import registered
from evoframe.plugin.files import file_hashes, instance_name
from evoframe.plugin.problem import Problem, overrides
from evoframe.plugin.registry import installed
from evoframe.storage.folder import FORMAT
from evoframe.storage.manifest import Asked, Changeable, Definition, Manifest

PACKAGES = "evoframe", "numpy", "numba", "deap"

_version = cache(version)


def describe_run(
    problem: Problem[Any], options: RunOptions, seed: int, data_hash: str | None
) -> Manifest:
    """Build the manifest. This sets up the search, and so catches most invalid options."""
    search_options = RunOptions(**options.only((*SEARCH, "equality_tolerance")))
    setup = set_up(problem, search_options, options.only(LIMITS), seed)
    algorithm, search, asked = setup.algorithm, setup.search, as_algorithm(options.algorithm)
    suppliers = installed().problems.get(problem.name, [])
    packages = [offer.plugin.package for offer in suppliers if offer.supplied is type(problem)]
    starts, initial = search.initial.tobytes(), options.initial
    if initial is not None and for_saving(search.encoding) is not search.encoding:
        initial = for_saving(search.encoding).candidates(search.initial)
    limits: Any = options.only(get_args(Changeable))
    manifest = Manifest(
        format=FORMAT,
        search=Definition(
            problem=problem.name,
            direction=plain(problem.direction),
            options=_options_of(problem, data_hash),
            data_hash=data_hash,
            files={} if data_hash else file_hashes(problem.config),
            encoding=plain(describe(search.encoding)),
            algorithm={"name": algorithm.name, **as_json(algorithm)},
            population=search.size,
            seed=seed,
            noisy=search.noisy,
            initial=hashlib.sha256(starts).hexdigest() if starts else None,
            constraints=len(options.constraints),
            equalities=len(options.equalities),
            equality_tolerance=options.equality_tolerance,
            toolbox={
                slot: name_of(op) for slot, op in registered(options.toolbox, problem).items()
            },
        ),
        asked=Asked(
            algorithm=_as_given(asked) if asked else "auto",
            population=options.population,
            noisy=options.noisy,
            initial=plain(initial),
        ),
        limits=limits,
        has_known=options.known is not None,
        installed=bool(packages),
        versions={"python": platform.python_version()}
        | {name: _version(name) for name in (*PACKAGES, *packages)},
        has_model=overrides(problem, "model"),
        finished=False,
        result=None,
        subject=instance_name(problem.config),
        command="",
    )
    return replace(manifest, command=command_for(manifest, problem.config))


def _as_given(algorithm: Algorithm[Any]) -> dict[str, Any]:
    given = plain(algorithm.given())
    if isinstance(algorithm, Portfolio) and given:
        given = as_json(algorithm)  # with its members' names
    return {"name": algorithm.name, **given}


def fingerprint_of(problem: Problem[Any], data_hash: str | None, seed: int | None) -> str:
    """A hash of all that determines a candidate's fitness. Files are hashed by their contents."""
    options = comparable(problem.config, _options_of(problem, data_hash))
    if data_hash:
        options.pop("data", None)
    parts = options, data_hash or file_hashes(problem.config), seed
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _options_of(problem: Problem[Any], data_hash: str | None) -> dict[str, Any]:
    """The problem's options as JSON, leaving out a table that was passed in memory."""
    data = getattr(problem.config, "data", None)
    is_table = data is not None and (data_hash or hasattr(data, "__array__"))
    redacted = {"data"} if is_table and not isinstance(data, str | PurePath) else set()
    return as_json(problem.config, redacted)
