"""Recovering the evaluations of formats 1 and 2, which have no journal.

Their evaluations.jsonl holds the slow and the failed evaluations. Their checkpoint holds the scores
of the unfinished generation, with checksums in place of the genomes.
"""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from typing import Any
from zlib import crc32

import numpy as np

from evoframe.arrays import Floats, Genomes
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.plain import OPTION, plain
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
from evoframe.storage import archive
from evoframe.storage.folder import CHECKPOINT, MANIFEST, TEXT_LOG, Folder


def tables(folder: Folder, direction: Any) -> dict[int, StageTable]:
    """Each stage's table from evaluations.jsonl, which has candidates but no genomes."""
    by_stage: dict[int, dict[int, dict[str, Any]]] = {}
    for line in replay_lines(folder):
        by_stage.setdefault(line["stage"] - 1, {})[line["evaluation"] - 1] = line
    found = {}
    for stage, lines in sorted(by_stage.items()):
        heading = Heading("", objectives_of(direction), {}, "")
        figures = np.empty((len(lines), COSTS + len(heading.objectives)))
        for row, (number, line) in enumerate(lines.items()):
            violation, *costs = map(float, line["replay"][1])
            figures[row, :COSTS] = number, line["seconds"], 0, violation
            figures[row, COSTS:] = costs
        details = {
            CANDIDATE: as_objects(line["candidate"] for line in lines.values()),
            ERROR: as_objects(line["error"] for line in lines.values()),
        }
        rows = Evaluations(figures, np.empty((len(lines), 0)), details)
        found[stage] = StageTable(heading, None, rows)
    return found


class EarlierEvaluations:
    """A stage's evaluations in a folder without a journal. Its checkpoint already counts them."""

    def __init__(self, folder: Folder, stage: int, encoding: Encoding, direction: Any) -> None:
        self._folder, self._stage = folder, stage
        self._encoding, self._direction = encoding, direction
        self._signs = signs_of(objectives_of(direction).values())
        saved = archive.read(folder.path / CHECKPOINT) if folder.size(CHECKPOINT) else {}
        is_last = stage == len(saved.get("finished", ())) and "bookmark" in saved
        self._entries = saved["bookmark"]["entries"] if is_last else []
        self._seen = saved["bookmark"]["boundary"]["tally"]["seen"] if is_last else None

    def with_genomes(self) -> Iterator[Evaluations]:
        """The evaluations whose genomes can be recovered."""
        if table := tables(self._folder, self._direction).get(self._stage):
            yield _encoded(table.rows, self._encoding)
        if seen := self._seen:  # in a tiny space, every evaluated genome was saved
            scored = archive.restore(Population, seen)
            scored = scored[scored.cost < np.inf]
            yield Evaluations.of(np.arange(len(scored)), scored, len(self._signs), (np.nan, 0), {})
            # So many samples cover the whole space, and so the genomes of the last scores too.
            drawn = self._encoding.sample(30 * int(self._encoding.count), np.random.default_rng(0))
            yield self.among(np.unique(drawn, axis=0))
        yield _encoded(self._best_candidates(), self._encoding)

    def among(self, genomes: Genomes) -> Evaluations:
        """The checkpoint's last scores that belong to these genomes, matched by checksum."""
        entries = {entry["checksum"]: entry for entry in self._entries}
        found = [entries.get(crc32(genome.tobytes())) for genome in genomes]
        rows = np.flatnonzero([entry is not None for entry in found])
        return Evaluations(self._figures(filter(None, found)), genomes[rows], {})

    def _best_candidates(self) -> Evaluations:
        """The checkpoint's last scores that belong to the best or the front in run.json."""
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


def replay_lines(folder: Folder) -> Iterator[dict[str, Any]]:
    """The lines of evaluations.jsonl that an earlier format wrote for resuming."""
    path = folder.path / TEXT_LOG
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
    """The rows with genomes in place of candidates, without those that cannot be encoded."""
    genomes = np.empty((len(rows), encoding.length), encoding.dtype)
    encoded = np.zeros(len(rows), bool)
    for row, candidate in enumerate(rows.details[CANDIDATE]):
        with suppress(Exception):  # a plugin's encoding may not accept a candidate's JSON form
            genomes[row] = encoding.check(
                encoding.encode([_with_option_indices(candidate, encoding)]), ""
            )
            encoded[row] = True
    details = {name: column for name, column in rows.details.items() if name != CANDIDATE}
    return Evaluations(rows.figures, genomes, details)[encoded]


def _with_option_indices(candidate: Any, encoding: Encoding) -> Any:
    """Replace a `Choice`'s objects, which format 1 saved field by field, by their indices."""
    if isinstance(encoding, Record):
        return {
            name: _with_option_indices(candidate[name], part)
            for name, part in encoding.parts.items()
        }
    if not isinstance(encoding, Choice):
        return candidate

    def indexed(saved: Any) -> Any:
        if not isinstance(saved, dict) or OPTION in saved:
            return saved
        options = enumerate(map(plain, encoding.options))
        fits = [n for n, shown in options if isinstance(shown, dict) and saved | shown == saved]
        return {OPTION: fits[0]} if len(fits) == 1 else saved

    return list(map(indexed, candidate)) if encoding.size else indexed(candidate)
