"""Reading `known=`: scores that the user has from before the run."""

import json
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from evoframe.arrays import Genomes
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.plain import OPTION, plain
from evoframe.core.text import counted
from evoframe.encodings.description import describe, rebuild
from evoframe.engine.answers import excess, total_violation
from evoframe.engine.setup import Setup, genomes_of
from evoframe.evaluations.log import EvaluationLog
from evoframe.evaluations.rows import CANDIDATE, COSTS, KNOWN, VIOLATION, Evaluations
from evoframe.evaluations.summary import Summary
from evoframe.evaluations.table import Heading, StageTable, objectives_of
from evoframe.evaluations.trade_offs import Front
from evoframe.operators.copies import originals
from evoframe.plugin.function import FunctionProblem
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import read_manifest
from evoframe.storage.results import read_result

FORMS = "known= takes a list of (candidate, score) pairs, an earlier result, or its folder"
OF_THAT_RUN = CANDIDATE, "constraint_", "equality_constraint_"


def read_known(known: Any, setup: Setup) -> Evaluations | None:
    """A row for each distinct known candidate, with this run's constraints applied."""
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


def refuse_other_scores(rows: Evaluations, log: EvaluationLog) -> None:
    """On resume, the known scores must be those that the run began with."""
    earlier = log.rows[log.numbers == KNOWN]
    sources = originals(rows.genomes, earlier.genomes)
    again = sources < len(earlier)
    before, now = earlier.figures[sources[again], VIOLATION:], rows.figures[again, VIOLATION:]
    if not np.allclose(before, now, rtol=1e-9, atol=0):
        raise UsageError(
            "Cannot resume: known= gives a candidate another score than it did before. Give the "
            "same, or start a new run in another folder."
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
    """A result's evaluations. Of a plan only the last stage's, as others may score otherwise."""
    problem, tables = setup.evaluator.problem, result.tables()
    if np.size(result.direction) != len(problem.directions):
        raise UsageError(
            f"known= is from a search with {counted(np.size(result.direction), 'objective')}, "
            f"and this one has {len(problem.directions)}."
        )
    if not tables:  # a folder from before there were tables still has its answer
        _refuse_another_problem(result.problem, "", setup)
        front = result.front or Front([result.best], np.array([result.fitness]))
        pairs = zip(front.candidates, front.fitness, strict=True)
        return _of_pairs(pairs if result.feasible else [], setup)
    table = tables[-1]
    rows = table.trusted_rows()
    genomes, figures = _genomes(table, rows, setup.search.encoding), rows.figures.copy()
    _refuse_another_problem(result.problem, table.heading.fingerprint, setup)
    values = (figures[:, COSTS:] * table.heading.signs)[:, _columns(table.heading, setup)]
    failed = figures[:, VIOLATION] == np.inf
    figures[:, COSTS:] = np.where(failed[:, None], np.inf, values * setup.evaluator.signs)

    # Where constraint values were saved, apply this run's tolerance and constraints to them.
    amounts = [column for column in rows.details.values() if column.ndim == 2]
    has_amounts = ~np.isnan(np.hstack([np.empty((len(rows), 0)), *amounts])).all(axis=1) & ~failed
    details = {n: column for n, column in rows.details.items() if not n.startswith(OF_THAT_RUN)}
    figures[has_amounts, VIOLATION] = _violation(details, len(rows), setup)[has_amounts]
    return Evaluations(figures, genomes, details)


def _refuse_another_problem(name: str, fingerprint: str, setup: Setup) -> None:
    """Plain functions are not compared: only the user can tell if they are the same."""
    own = setup.evaluator.problem.name
    if FunctionProblem.name in (name, own):
        return
    if name != own:
        raise UsageError(f"known= is from the problem {name!r}, not {own!r}.")
    if fingerprint != setup.fingerprint:
        raise UsageError(
            f"known= is from a run of {name} with other options or data, so its scores need not "
            "hold. Where the data is split at random, the seed must be the same too."
        )


def _columns(earlier: Heading, setup: Setup) -> list[int]:
    """Where the earlier run has each of this one's objectives: by name, if both name them."""
    before, now = list(earlier.objectives), list(objectives_of(setup.evaluator.problem.direction))
    if list(objectives_of(list(earlier.objectives.values()))) in (before, now):
        return list(range(len(now)))
    if set(before) != set(now):
        raise UsageError(f"known= has the objectives {before}, and this search has {now}.")
    return [before.index(name) for name in now]


def _violation(details: dict[str, Any], count: int, setup: Setup) -> Any:
    kinds = {"violation": None, "equality": setup.evaluator.equality_tolerance}
    amounts = [excess(details[kind], room) for kind, room in kinds.items() if kind in details]
    return total_violation(np.fmax(np.hstack([np.zeros((count, 1)), *amounts]), 0))


def _genomes(table: StageTable, rows: Evaluations, encoding: Encoding) -> Genomes:
    earlier, now = plain(table.heading.encoding), plain(describe(encoding))
    advice = "Give it (candidate, score) pairs of those that suit this one."
    # A folder identifies an object by its position among the options, and by its repr.
    objects = list(_placeholders(earlier))
    looks = [str(each | {OPTION: path}) for path, each in objects]
    places_hold = len(set(looks)) == len(looks) and objects == list(_placeholders(now))
    if json.dumps(earlier) == json.dumps(now) and places_hold:  # the parts' order counts
        return rows.genomes
    if earlier and (rebuild(table.heading.encoding) is None or _kinds(earlier) != _kinds(now)):
        raise UsageError(
            f"known= is from another space: {_kinds(earlier)}, where this search has "
            f"{_kinds(now)}. {advice}"
        )
    try:
        if not (places_hold or table.has_own_encoding):
            raise UsageError("The objects of its Choice are others, or cannot be told apart.")
        return genomes_of(list(table.candidates(rows)), encoding, "known=")
    except UsageError as error:
        raise UsageError(f"known= is from another space. {error} {advice}") from error


def _placeholders(tree: Any, path: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(tree, dict) and OPTION in tree:
        yield path, tree
    elif isinstance(tree, dict):
        for name, part in tree.items():
            yield from _placeholders(part, f"{path}.{name}")
    elif isinstance(tree, list):
        for part in tree:
            yield from _placeholders(part, path)


def _kinds(description: dict[str, Any]) -> Any:
    if description["kind"] == "list_of":
        return [_kinds(description["item"])]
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
    details = {  # one row's values would not add up to the mean violation
        name: np.where(counts > 1, np.nan, column) if column.ndim == 2 else column
        for name, column in rows.details.items()
    }
    return Evaluations(figures, rows.genomes, details)[is_first]
