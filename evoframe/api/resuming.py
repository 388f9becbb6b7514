"""Whether a folder holds the run that is asked for, and with which options it goes on."""

import json
import reprlib
from typing import Any

from evoframe.api.options_json import comparable
from evoframe.core.config import Config
from evoframe.core.errors import UsageError
from evoframe.core.plain import OBJECT, OPTION, is_data
from evoframe.engine.options import BUDGETS
from evoframe.engine.toolbox import SLOTS
from evoframe.plugin.registry import installed
from evoframe.storage.folder import Folder


def refuse_changes(folder: Folder, record: dict[str, Any], config: Config) -> None:
    """Raise unless the folder's run is the search that `record` describes."""
    saved = folder.record()
    old, new = saved["search"], record["search"]
    if record["asked"]["population"] is saved.get("asked", {}).get("population") is None:
        new["population"] = old.get("population")  # it was fitted to the first budget
    if saved["format"] == 1:
        old = _from_format_1(old, new)
    before, now = (
        _flat(search | {"options": comparable(config, search.get("options"))})
        for search in (old, new)
    )
    if new["data_hash"]:
        before.pop("options.data", None)  # the same data may have moved
    # An option that is new since the run began is at its default, so only saved ones are compared.
    changed = [name for name, value in before.items() if now.get(name) != value]
    # As text, the order of a Record's parts counts, and 1 differs from True.
    changed += [
        name
        for name in before
        if name.startswith("encoding") and json.dumps(before[name]) != json.dumps(now.get(name))
    ]
    if old.get("toolbox") != new["toolbox"]:
        changed, before, now = ["toolbox"], old, new
    if changed and changed[0].partition(".")[0] in ("data_hash", "files"):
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


def former_pick(former: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    """The options that keep a run with what `auto` picked for it, if it would now pick another."""
    was, asked = former["search"], record["asked"]
    name = was.get("algorithm", {}).get("name")
    is_auto = former.get("asked", {}).get("algorithm") == asked["algorithm"] == "auto"
    if not is_auto or name == record["search"]["algorithm"]["name"]:
        return {}
    return {"algorithm": name, "population": asked["population"] or was.get("population")}


def is_upgraded(former: dict[str, Any], record: dict[str, Any]) -> bool:
    """Whether installed code that scores the candidates has changed since `former` was saved."""
    scoring = {"evoframe"} if record["search"]["data_hash"] else set()  # it prepares the table
    offered = installed().problems.get(record["search"]["problem"], [])
    scoring |= {offer.plugin.package for offer in offered if record["installed"]}
    before = former.get("versions", {})
    return any(before.get(name) != record["versions"].get(name) for name in scoring)


def _from_format_1(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Format 1 wrote out objects and hidden fields in full, and slots that nothing called."""

    def alike(before: Any, now: Any) -> Any:
        if isinstance(now, dict) and OPTION in now:
            return now
        if isinstance(before, dict) and OBJECT in before:
            return now
        if isinstance(before, dict) and isinstance(now, dict):
            return {key: alike(part, now.get(key)) for key, part in before.items()}
        if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
            return list(map(alike, before, now))
        return before

    called = {*SLOTS, "improve", *new["toolbox"]}
    toolbox = {slot: name for slot, name in old.get("toolbox", {}).items() if slot in called}
    shown = {
        name: part for name, part in old.get("encoding", {}).items() if name in new["encoding"]
    }
    return old | {"encoding": alike(shown, new["encoding"]), "toolbox": toolbox}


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
            f"A run folder holds no code and no table, so {folder.path} lacks this run's {what}. "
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
