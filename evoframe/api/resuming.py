"""Whether a folder holds the run that is asked for, and with which options it goes on."""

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


def refuse_changes(folder: Folder, former: Manifest, now: Manifest, config: Config) -> Manifest:
    """Raise unless both describe one search. Returns the manifest with which it goes on."""
    if now.asked.population is former.asked.population is None:  # it was fitted to the first budget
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
    # An option that is new since the run began is at its default, so only saved ones are compared.
    changed = [name for name, value in before.items() if after.get(name) != value]
    # As text, the order of a Record's parts counts, and 1 differs from True.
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
            f"was {was} and is now {is_now}" if was != is_now else "differs within, or in order"
        )
        raise UsageError(
            f"Cannot resume {folder.path}: {name.removeprefix('options.')} {change}. "
            "Only limits and workers may change; for another search, use another folder."
        )
    return replace(now, has_known=now.has_known or former.has_known)


def former_pick(former: Manifest, now: Manifest) -> dict[str, Any]:
    """The options that keep a run with what `auto` picked for it, if it would now pick another."""
    name = former.search.algorithm.get("name")
    is_auto = former.asked.algorithm == now.asked.algorithm == "auto"
    members = former.search.algorithm.get("members")
    picked_now = now.search.algorithm["name"], now.search.algorithm.get("members")
    if not is_auto or (name, members) == picked_now:
        return {}
    pick = {"name": name, "members": members} if members else name
    return {"algorithm": pick, "population": now.asked.population or former.search.population}


def is_upgraded(former: Manifest, now: Manifest) -> bool:
    """Whether installed code that scores the candidates has changed since `former` was saved."""
    scoring = {"evoframe"} if now.search.data_hash else set()  # it prepares the table
    offered = installed().problems.get(now.search.problem, [])
    scoring |= {offer.plugin.package for offer in offered if now.installed}
    return any(former.versions.get(name) != now.versions.get(name) for name in scoring)


def options_to_resume(folder: Folder, changes: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The problem's name and the options with which to run it again."""
    manifest = read_manifest(folder)
    search, limits = manifest.search, {str(name): value for name, value in manifest.limits.items()}
    options = search.options | asdict(manifest.asked)
    options |= {"seed": search.seed, "equality_tolerance": search.equality_tolerance}
    held_code = [name for name in ("constraints", "equalities", "toolbox") if getattr(search, name)]
    held_code += [option for option, value in options.items() if not is_data(value)]
    lacking = [option for option in held_code if option not in changes]
    if lacking or not manifest.installed:
        what = lacking[0] if manifest.installed else "fitness function"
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
