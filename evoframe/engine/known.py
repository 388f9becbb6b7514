"""Reading `known=`: scores that the user has from before the run."""

import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evoframe.core.errors import UsageError
from evoframe.core.plain import plain
from evoframe.core.text import counted
from evoframe.encodings.description import describe, rebuild
from evoframe.engine.answers import excess, total_violation
from evoframe.engine.setup import Setup, genomes_of
from evoframe.evaluations.rows import CANDIDATE, COSTS, KNOWN, VIOLATION, Evaluations
from evoframe.evaluations.summary import Summary
from evoframe.evaluations.table import StageTable
from evoframe.operators.copies import originals
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import read_manifest
from evoframe.storage.results import read_result

FORMS = "known= takes a list of (candidate, score) pairs, an earlier result, or its folder"


def read_known(known: Any, setup: Setup) -> Evaluations | None:
    """A row for each different candidate, judged by this run's constraints."""
    if isinstance(known, str | os.PathLike):
        known = read_result(Folder(known), read_manifest(Folder(known)))[0]
    rows = _of_result(known, setup) if isinstance(known, Summary) else _of_pairs(known, setup)
    if rows is None or not len(rows):
        return None
    rows = _averaged(rows)
    scored, values = setup.constraints.applied_to(rows.scored)
    return Evaluations.of(
        KNOWN, scored, len(setup.evaluator.signs), (rows.seconds, 0), rows.details | values
    )


def _of_pairs(pairs: Any, setup: Setup) -> Evaluations | None:
    if isinstance(pairs, Mapping) or hasattr(pairs, "columns") or not isinstance(pairs, Iterable):
        raise UsageError(f"{FORMS}, not a {type(pairs).__name__}.")
    pairs = list(pairs)
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise UsageError(f"{FORMS}, and {reprlib.repr(pair)} is not a pair.")
    if not pairs:
        return None
    candidates, scores = map(list, zip(*pairs, strict=True))
    genomes = genomes_of(candidates, setup.search.encoding, "known=")
    outcome = setup.evaluator.read_each(genomes, scores, "A pair in known=")
    return Evaluations.of(
        KNOWN, outcome.scored, len(setup.evaluator.signs), (np.nan, 0), outcome.details
    )


def _of_result(result: Summary, setup: Setup) -> Evaluations | None:
    """Of a plan, the last stage: the earlier ones may have scored by other rules."""
    problem, tables = setup.evaluator.problem, result.tables()
    if np.size(result.direction) != len(problem.directions):
        raise UsageError(
            f"known= is from a search with {counted(np.size(result.direction), 'objective')}, "
            f"and this one has {len(problem.directions)}."
        )
    if result.problem != problem.name and "function" not in (result.problem, problem.name):
        raise UsageError(f"known= is from the problem {result.problem!r}, not {problem.name!r}.")
    if not tables:  # a folder from before there were tables still has its answer
        front = result.front
        pairs = (
            zip(front.candidates, front.fitness, strict=True)
            if front
            else [(result.best, result.fitness)]
        )
        return _of_pairs(pairs if result.feasible else [], setup)
    table = tables[-1]
    rows = table.trusted_rows()
    figures = rows.figures.copy()
    costs = figures[:, COSTS:] * table.heading.signs * setup.evaluator.signs
    failed = figures[:, VIOLATION] == np.inf
    figures[:, COSTS:] = np.where(failed[:, None], np.inf, costs)
    details = {n: column for n, column in rows.details.items() if not n.startswith(_OF_THAT_RUN)}
    # Where the amounts are there, this run's tolerance and constraints judge anew.
    amounts = [column for column in rows.details.values() if column.ndim == 2]
    has_amounts = ~np.isnan(np.hstack([np.empty((len(rows), 0)), *amounts])).all(axis=1) & ~failed
    figures[has_amounts, VIOLATION] = _violation(details, len(rows), setup)[has_amounts]
    return Evaluations(figures, _genomes(table, rows, setup), details)


_OF_THAT_RUN = CANDIDATE, "constraint_", "equality_constraint_"


def _violation(details: dict[str, Any], count: int, setup: Setup) -> Any:
    kinds = {"violation": None, "equality": setup.evaluator.equality_tolerance}
    amounts = [excess(details[kind], room) for kind, room in kinds.items() if kind in details]
    return total_violation(np.fmax(np.hstack([np.zeros((count, 1)), *amounts]), 0))


def _genomes(table: StageTable, rows: Evaluations, setup: Setup) -> Any:
    encoding, earlier = setup.search.encoding, table.heading.encoding
    if plain(earlier) == plain(describe(encoding)):
        return rows.genomes
    advice = "Give it (candidate, score) pairs of those that suit this one."
    if earlier and (rebuild(earlier) is None or _kinds(earlier) != _kinds(describe(encoding))):
        raise UsageError(
            f"known= is from another space: {_kinds(earlier)}, where this search has "
            f"{_kinds(describe(encoding))}. {advice}"
        )
    try:
        return genomes_of(_by_value(table.candidates(rows), table, setup), encoding, "known=")
    except UsageError as error:
        raise UsageError(f"known= is from another space. {error} {advice}") from error


def _by_value(candidates: Any, table: StageTable, setup: Setup) -> Any:
    """A stand-in names its object by its place, which holds only among the same options."""
    earlier, now = (
        plain(each) for each in (table.heading.encoding, describe(setup.search.encoding))
    )
    for name, part in earlier.get("parts", {"": earlier}).items():
        options = now.get("parts", {"": now}).get(name, {}).get("options", [])
        for place, option in enumerate(part.get("options", ())):
            if (
                isinstance(option, dict)
                and "$option" in option
                and options[place : place + 1] != [option]
            ):
                raise UsageError("The objects of its Choice are others, or in another order.")
    return list(candidates)


def _kinds(description: dict[str, Any]) -> Any:
    if parts := description.get("parts"):
        return {name: _kinds(parts[name]) for name in sorted(parts)}
    return description["kind"].removesuffix("_bits")


def _averaged(rows: Evaluations) -> Evaluations:
    """Several scores of one candidate count as their mean. Failures count only if all failed."""
    firsts = originals(rows.genomes, rows.genomes[:0])
    is_first = firsts == np.arange(len(rows))
    if is_first.all():
        return rows
    scores = rows.figures[:, VIOLATION:]
    usable = scores[:, 0] < np.inf
    sums, counts = np.zeros(scores.shape), np.bincount(firsts[usable], minlength=len(rows))[:, None]
    np.add.at(sums, firsts[usable], scores[usable])
    figures = rows.figures.copy()
    figures[:, VIOLATION:] = np.where(counts > 0, sums / np.maximum(counts, 1), scores)
    return Evaluations(figures, rows.genomes, rows.details)[is_first]
