"""Reading folders of earlier formats.

Formats 1 and 2 have no table. Their checkpoint ends with the scores of a generation's first
evaluations, but not their genomes, and their evaluations.jsonl holds the slow and the failed ones.
"""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from typing import Any
from zlib import crc32

import numpy as np

from evoframe.algorithms.mixed import even_chances, ordered
from evoframe.arrays import Floats, Genomes, Ints
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.plain import OBJECT, OPTION, plain
from evoframe.core.population import Population
from evoframe.encodings import Choice, Record
from evoframe.evaluations.rows import (
    CANDIDATE,
    COSTS,
    ERROR,
    Evaluations,
    as_objects,
)
from evoframe.evaluations.table import Heading, StageTable, objectives_of, signs_of
from evoframe.storage import archive, former_ega
from evoframe.storage.folder import CHECKPOINT, FORMAT, MANIFEST, READABLE, Folder

KINDS = {
    "Assignment": "assignment",
    "Bits": "bits",
    "Choice": "choice",
    "FixedPoint": "fixed_point",
    "FixedPointBits": "fixed_point_bits",
    "Integers": "integers",
    "Permutation": "permutation",
    "Reals": "reals",
    "Record": "record",
}
PROGRESS = {
    "first_cost": "reference_cost",
    "idle": "idle_generations",
    "barren": "empty_generations",
    "barred": "infeasible",
    "assured_cost": "confirmed_cost",
    "barred_witnesses": "infeasible_samples",
}
EGA = {"scouts": "climbers", "elders": "earlier_bests"}
CMA = {"champion": "best", "bests": "recent", "ended": "converged_best"}
SLOTS = "select", "mate", "mutate", "adapt", "climb", "survive", "improve"


def manifest(saved: dict[str, Any]) -> dict[str, Any]:
    if saved["format"] < 4:
        saved = saved | {
            part: saved[part] | {"algorithm": former_ega.options(saved[part]["algorithm"])}
            for part in ("search", "asked")
        }
    if saved["format"] >= 3:
        return saved
    encoding = dict(saved["search"]["encoding"])
    if kind := KINDS.get(encoding.pop("kind")):  # a plugin's class has no name in today's format
        encoding["kind"] = kind
    added = {"files": {}, "equalities": 0, "equality_tolerance": 1e-4}
    search = saved["search"] | added | {"encoding": encoding}
    return saved | {"search": search, "has_known": False}


def comparable_definition(old: dict[str, Any], new: dict[str, Any], version: int) -> dict[str, Any]:
    """A saved definition in the terms of today's. Format 1 wrote out objects and hidden fields."""

    def alike(before: Any, now: Any) -> Any:
        is_object = isinstance(now, dict) and OPTION in now
        if version == 1 and (is_object or (isinstance(before, dict) and OBJECT in before)):
            return now
        if isinstance(before, dict) and isinstance(now, dict):
            kind = {"kind": now["kind"]} if "kind" in now else {}
            kept = {key: part for key, part in before.items() if key in now or "kind" not in now}
            return kind | {key: alike(part, now.get(key)) for key, part in kept.items()}
        if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
            return list(map(alike, before, now))
        return before

    if version < 5 and "start" not in new["encoding"]:  # where svm's search began defines nothing
        old = old | {"encoding": {k: v for k, v in old["encoding"].items() if k != "start"}}
    if version < 4:  # Nothing calls that slot now, and so it would be refused.
        old = old | {"toolbox": {slot: op for slot, op in old["toolbox"].items() if slot != "mix"}}
    if version >= 3:
        return old
    called = {*SLOTS, *new["toolbox"]} if version == 1 else old["toolbox"]
    toolbox = {slot: name for slot, name in old["toolbox"].items() if slot in called}
    return old | {"encoding": alike(old["encoding"], new["encoding"]), "toolbox": toolbox}


def state(saved: Any, algorithm: str, encoding: Encoding) -> Any:
    """Before format 3, cma's Gaussian also spanned choices, and genes whose bounds are equal."""
    if algorithm != "cma" or not isinstance(saved, dict) or "categorical" in saved:
        return saved
    genes: Ints = np.flatnonzero(ordered(encoding))
    if len(saved["gaussian"]["mean"]) != encoding.dimension:
        genes = encoding.free_genes[genes]
    spanned = {
        name: part[np.ix_(*[genes] * part.ndim)] if np.ndim(part) else part
        for name, part in saved["gaussian"].items()
    }
    return saved | {"gaussian": spanned, "categorical": even_chances(encoding)}


def checkpoint(saved: Any, folder: Folder) -> Any:
    if not isinstance(saved, dict) or saved.get("format", 0) not in (0, 3):
        return saved
    try:
        saved = saved if "format" in saved else _from_bookmark(saved, folder)
        return saved | {"stages": list(map(former_ega.snapshot, saved["stages"]))}
    except (KeyError, TypeError, IndexError) as error:
        raise UsageError(f"{folder.path / CHECKPOINT} is damaged, and cannot be read.") from error


def _from_bookmark(saved: dict[str, Any], folder: Folder) -> dict[str, Any]:
    titles, bookmark = saved["titles"], saved["bookmark"]
    stages = [_finished(*pair) for pair in zip(saved["finished"], titles, strict=False)]
    later = _later_scores(folder, len(stages), bookmark)
    stages.append(_unfinished(bookmark, titles[len(stages)], later))
    return _checkpoint(stages, saved["seconds"], saved.get("latest"))


def without_checkpoint(folder: Folder) -> dict[str, Any] | None:
    """A checkpoint for a run that was killed before its first, with the counts of its journal."""
    if not (later := _later_scores(folder, 0, None)):
        return None
    record = json.loads((folder.path / MANIFEST).read_bytes())
    tally = {"generation": -1, "evaluations": 0, "failures": 0, "best": None, "front": None}
    bookmark = {
        "boundary": {"state": None, "rng": {}, "tally": tally},
        "history": {},
        "budget": record["limits"].get("max_evaluations"),
        "generations": record["limits"].get("max_generations"),
    }
    return _checkpoint([_unfinished(bookmark, "", later)], 0.0, None)


def tables(folder: Folder, direction: Any) -> dict[int, StageTable]:
    """What evaluations.jsonl holds of each stage: candidates, but no genomes."""
    by_stage: dict[int, dict[int, dict[str, Any]]] = {}
    for line in _lines(folder):
        by_stage.setdefault(line["stage"] - 1, {})[line["evaluation"] - 1] = line
    found = {}
    for stage, lines in sorted(by_stage.items()):
        heading = Heading("", objectives_of(direction), {}, "")
        figures = np.empty((len(lines), COSTS + len(heading.objectives)))
        for row, (number, line) in enumerate(lines.items()):
            violation, *costs = map(float, line["replay"][1])
            figures[row, :COSTS], figures[row, COSTS:] = (
                (number, line["seconds"], 0, violation),
                costs,
            )
        details = {
            CANDIDATE: as_objects(line["candidate"] for line in lines.values()),
            ERROR: as_objects(line["error"] for line in lines.values()),
        }
        rows = Evaluations(figures, np.empty((len(lines), 0)), details)
        found[stage] = StageTable(heading, None, rows)
    return found


class EarlierEvaluations:
    """What a folder without a table tells of a stage's evaluations. Its checkpoint counts them."""

    def __init__(self, folder: Folder, stage: int, encoding: Encoding, direction: Any) -> None:
        self._folder, self._stage, self._encoding, self._direction = (
            folder,
            stage,
            encoding,
            direction,
        )
        self._signs = signs_of(objectives_of(direction).values())
        saved = archive.read(folder.path / CHECKPOINT) if folder.size(CHECKPOINT) else {}
        is_last = stage == len(saved.get("finished", ())) and "bookmark" in saved
        self._entries = saved["bookmark"]["entries"] if is_last else []
        self._seen = saved["bookmark"]["boundary"]["tally"]["seen"] if is_last else None

    def with_genomes(self) -> Iterator[Evaluations]:
        if table := tables(self._folder, self._direction).get(self._stage):
            yield _encoded(table.rows, self._encoding)
        if seen := self._seen:  # all of a tiny space
            scored = archive.restore(Population, seen)
            scored = scored[scored.cost < np.inf]
            yield Evaluations.of(np.arange(len(scored)), scored, len(self._signs), (np.nan, 0), {})
            # So many draws hold every genome, and so those of the last scores too.
            drawn = self._encoding.sample(30 * int(self._encoding.count), np.random.default_rng(0))
            yield self.among(np.unique(drawn, axis=0))
        yield _encoded(self._answers(), self._encoding)

    def among(self, genomes: Genomes) -> Evaluations:
        """Those of the checkpoint's last scores whose checksums these genomes have."""
        entries = {entry["checksum"]: entry for entry in self._entries}
        found = [entries.get(crc32(genome.tobytes())) for genome in genomes]
        rows = np.flatnonzero([entry is not None for entry in found])
        return Evaluations(self._figures(filter(None, found)), genomes[rows], {})

    def _answers(self) -> Evaluations:
        """Those of the checkpoint's last scores that run.json has as the best or on the front."""
        result = json.loads((self._folder.path / MANIFEST).read_bytes())["result"] or {}
        alone = {"candidates": [result.get("best")], "fitness": [result.get("fitness")]}
        front = result.get("front") or alone
        entries = {
            tuple(entry["costs"]): entry
            for entry in self._entries
            if entry["violation"] < math.inf and (entry["violation"] == 0) == result.get("feasible")
        }
        costs = self._signs * np.array(front["fitness"], np.float64).reshape(
            len(front["fitness"]), -1
        )
        found = [entries.get(tuple(row)) for row in costs.tolist()]
        figures = self._figures(filter(None, found))
        candidates = as_objects(compress(front["candidates"], found))
        return Evaluations(figures, figures[:, :0], {CANDIDATE: candidates})

    def _figures(self, entries: Iterable[dict[str, Any]]) -> Floats:
        rows = [[each["number"], np.nan, 0, each["violation"], *each["costs"]] for each in entries]
        return np.array(rows).reshape(-1, COSTS + len(self._signs))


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
    """`later` has by number the violation of each evaluation since the last whole generation."""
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
    if "mark" in tally and not tally["front"]:  # or else the first generation would count as a gain
        kept["leaders"] = tally["best"]
    return added | _renamed(kept, PROGRESS)


def _state(state: dict[str, Any] | None) -> dict[str, Any] | None:
    if state and state.keys() >= {*EGA, "breeding_gain"}:
        return _renamed(state, EGA)
    return _renamed(state, CMA) if state and state.keys() >= {*CMA, "gaussian"} else state


def _renamed(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in fields.items()}


def _later_scores(folder: Folder, stage: int, bookmark: dict[str, Any] | None) -> dict[int, float]:
    first = bookmark["boundary"]["tally"]["evaluations"] if bookmark else 0
    later = {entry["number"]: entry["violation"] for entry in (bookmark or {}).get("entries", ())}
    for line in _lines(folder):
        if line["stage"] - 1 == stage and line["evaluation"] - 1 >= first:
            later[line["evaluation"] - 1] = float(line["replay"][1][0])
    return later


def _lines(folder: Folder) -> Iterator[dict[str, Any]]:
    """Those of evaluations.jsonl that an earlier format wrote for resuming."""
    path = folder.path / READABLE
    if not path.exists():
        return
    with path.open("rb") as file:
        for position, text in enumerate(file, 1):
            if b'"replay"' in text and text.endswith(b"\n"):
                try:
                    line = json.loads(text)
                except ValueError as error:
                    raise UsageError(
                        f"Line {position} of {path} is damaged. Delete that line and try again."
                    ) from error
                if "replay" in line:
                    yield line


def _encoded(rows: Evaluations, encoding: Encoding) -> Evaluations:
    genomes, encoded = (
        np.empty((len(rows), encoding.length), encoding.dtype),
        np.zeros(len(rows), bool),
    )
    for row, candidate in enumerate(rows.details[CANDIDATE]):
        with suppress(Exception):  # a plugin's encoding need not take its candidates back from JSON
            genomes[row] = encoding.check(encoding.encode([_placed(candidate, encoding)]), "")
            encoded[row] = True
    details = {name: column for name, column in rows.details.items() if name != CANDIDATE}
    return Evaluations(rows.figures, genomes, details)[encoded]


def _placed(candidate: Any, encoding: Encoding) -> Any:
    """With a `Choice`'s objects, which format 1 wrote out field by field, given by their place."""
    if isinstance(encoding, Record):
        return {name: _placed(candidate[name], part) for name, part in encoding.parts.items()}
    if not isinstance(encoding, Choice):
        return candidate

    def place(saved: Any) -> Any:
        if not isinstance(saved, dict) or OPTION in saved:
            return saved
        options = enumerate(map(plain, encoding.options))
        fits = [n for n, shown in options if isinstance(shown, dict) and saved | shown == saved]
        return {OPTION: fits[0]} if len(fits) == 1 else saved

    return list(map(place, candidate)) if encoding.size else place(candidate)
