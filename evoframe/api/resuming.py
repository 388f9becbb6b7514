"""Checking that a run folder matches the requested run, and rebuilding its options."""

import json
import reprlib
from dataclasses import asdict, replace
from typing import Any

from evoframe.api.options_json import comparable
from evoframe.core.config import Config
from evoframe.core.errors import UsageError
from evoframe.core.plain import is_data
from evoframe.encodings import Integers
from evoframe.encodings.description import OPTIONAL
from evoframe.engine.options import BUDGETS
from evoframe.plugin.registry import installed
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import Manifest, read_manifest
from evoframe.storage.migrations import comparable_definition


def check_same_search(folder: Folder, former: Manifest, now: Manifest, config: Config) -> Manifest:
    """Raise `UsageError` unless both describe the same search. Returns the manifest to use."""
    if (
        now.asked.population is former.asked.population is None
    ):  # auto sized it for the first budget
        now = replace(now, search=replace(now.search, population=former.search.population))
    new = asdict(now.search)
    old = comparable_definition(asdict(former.search), new, former.format)
    before, after = (
        _flat(search | {"options": comparable(config, search["options"])}) for search in (old, new)
    )
    for name in OPTIONAL[Integers]:
        before.setdefault(f"encoding.{name}", None)
    if now.search.data_hash:
        before.pop("options.data", None)  # the same data may have moved
    # Compare only saved options: one that a later release added is at its default.
    changed = [name for name, value in before.items() if after.get(name) != value]
    # Compare encodings as text, so that the order of a Record's fields counts and 1 is not True.
    changed += [
        name
        for name in before
        if name.startswith("encoding") and json.dumps(before[name]) != json.dumps(after.get(name))
    ]
    if old["toolbox"] != new["toolbox"]:
        changed, before, after = ["toolbox"], old, new
    if json.dumps(old["direction"]) != json.dumps(new["direction"]):
        changed, before, after = ["direction"], old, new
    if changed and changed[0].partition(".")[0] in ("data_hash", "files"):
        raise UsageError(
            f"The data has changed since the run in {folder.path} began, or another file that it "
            "reads has. Restore it, or start a new run in another folder."
        )
    if changed:
        name = "seed" if "seed" in changed else changed[0]
        was, is_now = (reprlib.repr(each.get(name)) for each in (before, after))
        change = (
            f"was {was} and is now {is_now}"
            if was != is_now
            else "differs in its contents or order"
        )
        raise UsageError(
            f"Cannot resume {folder.path}: {name.removeprefix('options.')} {change}. "
            "Only limits and workers may change; for another search, use another folder."
        )
    return replace(now, has_known=now.has_known or former.has_known)


def saved_auto_choice(former: Manifest, now: Manifest) -> dict[str, Any]:
    """Options that keep the algorithm that `auto` chose at first, if it would now differ."""
    name = former.search.algorithm.get("name")
    is_auto = former.asked.algorithm == now.asked.algorithm == "auto"
    members = former.search.algorithm.get("members")
    picked_now = now.search.algorithm["name"], now.search.algorithm.get("members")
    if not is_auto or (name, members) == picked_now:
        return {}
    pick = {"name": name, "members": members} if members else name
    return {"algorithm": pick, "population": now.asked.population or former.search.population}


def is_upgraded(former: Manifest, now: Manifest) -> bool:
    """Whether a package that computes the fitness has changed version since `former`."""
    scoring = {"evoframe"} if now.search.data_hash else set()  # evoframe preprocesses the data
    offered = installed().problems.get(now.search.problem, [])
    scoring |= {offer.plugin.package for offer in offered if now.installed}
    return any(former.versions.get(name) != now.versions.get(name) for name in scoring)


def options_to_resume(folder: Folder, changes: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The problem's name, and the options with which to resume it."""
    manifest = read_manifest(folder)
    search, limits = manifest.search, {str(name): value for name, value in manifest.limits.items()}
    options = search.options | asdict(manifest.asked)
    options |= {"seed": search.seed, "equality_tolerance": search.equality_tolerance}
    not_saved = [name for name in ("constraints", "equalities", "toolbox") if getattr(search, name)]
    not_saved += [option for option, value in options.items() if not is_data(value)]
    missing = [option for option in not_saved if option not in changes]
    if missing or not manifest.installed:
        what = missing[0] if manifest.installed else "fitness function"
        raise UsageError(
            f"A run folder holds neither code nor data, so {folder.path} lacks this run's {what}. "
            "Run the script that started it again, with resume=True."
        )
    if any(changes.get(budget) is not None for budget in BUDGETS):
        limits = {limit: value for limit, value in limits.items() if limit not in BUDGETS}
    return search.problem, options | limits | changes


def _flat(search: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in search.items():
        parts = value.items() if isinstance(value, dict) else [("", value)]
        flat |= {f"{name}.{key}".rstrip("."): part for key, part in parts}
    return flat
