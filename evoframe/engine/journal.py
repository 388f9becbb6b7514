"""Evaluations written down as they finish, so that none is paid for twice."""

import json
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.arrays import Array
from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job


@dataclass(frozen=True)
class Entry:
    """One evaluation, known by its number in the stage and a checksum of what was asked."""

    number: int
    checksum: int
    costs: tuple[float, ...]
    violation: float
    improved: Array | None

    @classmethod
    def of(cls, number: int, job: Job, scored: Population, row: int) -> "Entry":
        violation, cost = scored.key(row)
        costs = (cost,) if scored.costs is None else tuple(scored.costs[row].tolist())
        improved = scored.genomes[row] if job.slot else None
        return cls(number, checksum(job, row), costs, violation, improved)


def checksum(job: Job, row: int) -> int:
    return zlib.crc32(job.genomes[row].tobytes(), 0 if job.seeds is None else int(job.seeds[row]))


def line(stage: int, entry: Entry, readable: dict[str, Any], replayable: bool) -> str:
    """A line of JSON: what a person wants to read, then what resuming needs."""
    record = {"stage": stage + 1, "evaluation": entry.number + 1, **plain(readable)}
    if replayable:
        # As text, because JSON has no infinity.
        scores = [repr(score) for score in (entry.violation, *entry.costs)]
        record["replay"] = [entry.checksum, scores, plain(entry.improved)]
    return json.dumps(record) + "\n"


def read(path: Path, since: tuple[int, int]) -> dict[int, list[Entry]]:
    """Each stage's entries, from the given stage and evaluation on."""
    entries: dict[int, list[Entry]] = defaultdict(list)
    if not path.exists():
        return entries
    with path.open("r+b") as file:
        for position, text in enumerate(file, 1):
            if not text.endswith(b"\n"):  # the process died in the middle of this line
                file.truncate(file.tell() - len(text))
                break
            try:
                record = json.loads(text)
                stage, number = record["stage"] - 1, record["evaluation"] - 1
                if "replay" in record and (stage, number) >= since:
                    check, scores, improved = record["replay"]
                    violation, *costs = map(float, scores)
                    genome = None if improved is None else np.array(improved)
                    entries[stage].append(Entry(number, check, tuple(costs), violation, genome))
            except (ValueError, TypeError, KeyError) as error:
                raise UsageError(
                    f"Line {position} of {path} is damaged. Delete that line and resume again."
                ) from error
    return entries
