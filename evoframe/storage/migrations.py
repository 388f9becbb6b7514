"""Converting what earlier formats saved to the current format."""

from typing import Any

import numpy as np

from evoframe.algorithms.mixed import even_chances, ordered
from evoframe.arrays import Ints
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.plain import OBJECT, OPTION
from evoframe.storage import former_ega, old_checkpoint
from evoframe.storage.folder import CHECKPOINT, Folder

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
"""Formats 1 and 2 saved an encoding's class name as its kind."""
SLOTS = "select", "mate", "mutate", "adapt", "climb", "survive", "improve"


def manifest(saved: dict[str, Any]) -> dict[str, Any]:
    """The contents of run.json."""
    if saved["format"] < 4:
        saved = saved | {
            part: saved[part] | {"algorithm": former_ega.options(saved[part]["algorithm"])}
            for part in ("search", "asked")
        }
    if saved["format"] >= 3:
        return saved
    encoding = dict(saved["search"]["encoding"])
    if kind := KINDS.get(encoding.pop("kind")):  # the current format names no plugin's class
        encoding["kind"] = kind
    added = {"files": {}, "equalities": 0, "equality_tolerance": 1e-4}
    search = saved["search"] | added | {"encoding": encoding}
    return saved | {"search": search, "has_known": False}


def comparable_definition(old: dict[str, Any], new: dict[str, Any], version: int) -> dict[str, Any]:
    """A saved search definition, adjusted so that it equals the `new` one if nothing changed.

    Format 1 saved a `Choice`'s objects in full, and also fields that are now hidden.
    """

    def aligned(before: Any, now: Any) -> Any:
        is_object = isinstance(now, dict) and OPTION in now
        if version == 1 and (is_object or (isinstance(before, dict) and OBJECT in before)):
            return now
        if isinstance(before, dict) and isinstance(now, dict):
            kind = {"kind": now["kind"]} if "kind" in now else {}
            kept = {key: part for key, part in before.items() if key in now or "kind" not in now}
            return kind | {key: aligned(part, now.get(key)) for key, part in kept.items()}
        if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
            return list(map(aligned, before, now))
        return before

    if version < 5 and "start" not in new["encoding"]:  # svm's start point is no longer saved
        old = old | {"encoding": {k: v for k, v in old["encoding"].items() if k != "start"}}
    if version < 4:  # The slot "mix" no longer exists.
        old = old | {"toolbox": {slot: op for slot, op in old["toolbox"].items() if slot != "mix"}}
    if version >= 3:
        return old
    called = {*SLOTS, *new["toolbox"]} if version == 1 else old["toolbox"]
    toolbox = {slot: name for slot, name in old["toolbox"].items() if slot in called}
    return old | {"encoding": aligned(old["encoding"], new["encoding"]), "toolbox": toolbox}


def state(saved: Any, algorithm: str, encoding: Encoding) -> Any:
    """An algorithm's state. Before format 3, cma's Gaussian also covered choices and fixed
    genes."""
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
    """The contents of checkpoint.npz. In formats 1 and 2 it has no `format`."""
    if not isinstance(saved, dict) or saved.get("format", 0) not in (0, 3):
        return saved
    try:
        saved = saved if "format" in saved else old_checkpoint.convert(saved, folder)
        return saved | {"stages": list(map(former_ega.snapshot, saved["stages"]))}
    except (KeyError, TypeError, IndexError) as error:
        raise UsageError(f"{folder.path / CHECKPOINT} is damaged, and cannot be read.") from error
