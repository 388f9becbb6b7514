"""Converting the checkpoint of formats 1 and 2.

It holds the `finished` stages and a `bookmark` of the last one. The bookmark's `boundary` is the
state after the last whole generation, and its `entries` are the scores since then.
"""

import json
import math
from typing import Any

import numpy as np

from evoframe.storage.folder import FORMAT, MANIFEST, Folder
from evoframe.storage.old_evaluations import replay_lines

PROGRESS_RENAMES = {
    "first_cost": "reference_cost",
    "idle": "idle_generations",
    "barren": "empty_generations",
    "barred": "infeasible",
    "assured_cost": "confirmed_cost",
    "barred_witnesses": "infeasible_samples",
}
EGA_RENAMES = {"scouts": "climbers", "elders": "earlier_bests"}
CMA_RENAMES = {"champion": "best", "bests": "recent", "ended": "converged_best"}


def convert(saved: dict[str, Any], folder: Folder) -> dict[str, Any]:
    titles, bookmark = saved["titles"], saved["bookmark"]
    stages = [_finished(*pair) for pair in zip(saved["finished"], titles, strict=False)]
    later = _later_violations(folder, len(stages), bookmark)
    stages.append(_unfinished(bookmark, titles[len(stages)], later))
    return _checkpoint(stages, saved["seconds"], saved.get("latest"))


def from_text_log(folder: Folder) -> dict[str, Any] | None:
    """A checkpoint for a run that was killed before its first, counted from evaluations.jsonl."""
    if not (later := _later_violations(folder, 0, None)):
        return None
    manifest = json.loads((folder.path / MANIFEST).read_bytes())
    tally = {"generation": -1, "evaluations": 0, "failures": 0, "best": None, "front": None}
    bookmark = {
        "boundary": {"state": None, "rng": {}, "tally": tally},
        "history": {},
        "budget": manifest["limits"].get("max_evaluations"),
        "generations": manifest["limits"].get("max_generations"),
    }
    return _checkpoint([_unfinished(bookmark, "", later)], 0.0, None)


def _checkpoint(stages: list[Any], seconds: float, latest: Any) -> dict[str, Any]:
    idle = {"workers": 1, "available": 0, "busy": 0}
    rest = {"seconds": seconds, "worker_time": idle, "latest": latest, "listed": 0}
    return {"format": FORMAT, "stages": stages, **rest}


def _finished(saved: dict[str, Any], title: str) -> dict[str, Any]:
    ending = saved["ending"]
    progress, unscored = _progress(ending["tally"]), np.full(len(ending["genomes"]), np.inf)
    progress["trusted_from"] = progress["evaluations"] if saved.get("outdated") else 0
    population = {"genomes": ending["genomes"], "cost": unscored, "violation": unscored}
    return _snapshot(title, progress, ending["history"], {"population": population}) | {
        "stop_reason": ending["stop_reason"],
        "seconds": saved["seconds"],
    }


def _unfinished(bookmark: dict[str, Any], title: str, later: dict[int, float]) -> dict[str, Any]:
    """`later` maps each evaluation since the last whole generation to its constraint violation."""
    boundary = bookmark["boundary"]
    progress = _progress(boundary["tally"])
    progress["evaluations"] += len(later)
    progress["next_number"] = max(later, default=progress["next_number"] - 1) + 1
    progress["failures"] += list(later.values()).count(math.inf)
    return _snapshot(title, progress, bookmark["history"], _state(boundary["state"])) | {
        "budget": bookmark["budget"],
        "generations": bookmark.get("generations"),
        "rng": boundary["rng"],
    }


def _snapshot(title: str, progress: Any, history: Any, state: Any) -> dict[str, Any]:
    nothing = dict.fromkeys(("budget", "generations", "pending", "queued", "stop_reason"))
    given = {"title": title, "progress": progress, "history": history, "state": state}
    return {**nothing, "rng": {}, "steady": False, "seconds": 0.0, **given}


def _progress(tally: dict[str, Any]) -> dict[str, Any]:
    added = {
        "next_number": tally["evaluations"],
        "trusted_from": 0,
        "infeasible": 0,
        "infeasible_samples": None,
        "reference_cost": math.inf,
        "leaders": None,
        "idle_generations": 0,
        "empty_generations": 0,
        "noise": 0.0,
        "confirmed_cost": math.inf,
        "confirmations": 0,
    }
    kept = {name: part for name, part in tally.items() if name not in ("seen", "mark", "witnesses")}
    kept["front"] = tally["front"] and {"members": tally["front"]["members"]}
    if "mark" in tally and not tally["front"]:  # or the next generation would count as progress
        kept["leaders"] = tally["best"]
    return added | _renamed(kept, PROGRESS_RENAMES)


def _state(state: dict[str, Any] | None) -> dict[str, Any] | None:
    if state and state.keys() >= {*EGA_RENAMES, "breeding_gain"}:
        return _renamed(state, EGA_RENAMES)
    return (
        _renamed(state, CMA_RENAMES)
        if state and state.keys() >= {*CMA_RENAMES, "gaussian"}
        else state
    )


def _renamed(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in fields.items()}


def _later_violations(
    folder: Folder, stage: int, bookmark: dict[str, Any] | None
) -> dict[int, float]:
    """The constraint violation of each evaluation since the last whole generation, by number."""
    first = bookmark["boundary"]["tally"]["evaluations"] if bookmark else 0
    later = {entry["number"]: entry["violation"] for entry in (bookmark or {}).get("entries", ())}
    for line in replay_lines(folder):
        if line["stage"] - 1 == stage and line["evaluation"] - 1 >= first:
            later[line["evaluation"] - 1] = float(line["replay"][1][0])
    return later
