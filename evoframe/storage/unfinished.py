"""The result of a running or killed run, rebuilt from its checkpoint and journal."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.core.population import Population
from evoframe.evaluations.front import Archive, compromise
from evoframe.evaluations.history import History, chain
from evoframe.evaluations.progress import Progress
from evoframe.evaluations.table import StageTable, fitness_columns, fitness_of, objectives_of
from evoframe.evaluations.trade_offs import Front
from evoframe.plugin.result import Result
from evoframe.storage.checkpoint import Checkpoint
from evoframe.storage.manifest import Manifest

ROWS_AT_A_TIME = 2000


def latest_result(
    result: Result | None, manifest: Manifest, checkpoint: Checkpoint, tables: dict[int, StageTable]
) -> Result | None:
    """The checkpoint's `result`, updated with the later evaluations. None if there is no score."""
    snapshot = checkpoint.stages[-1] if checkpoint.stages else None
    table = tables.get(max(len(checkpoint.stages) - 1, 0))
    if manifest.format < 3 and snapshot:
        return result or _from_old_checkpoint(manifest, checkpoint, table)
    if table is None:
        return result
    later = table.rows[np.flatnonzero(table.rows.numbers >= 0)[checkpoint.listed :]]
    if result and not len(later):
        return result
    if result is None and not len(table.rows):
        return None
    is_of_this_stage = bool(result and snapshot and snapshot.progress.best)
    result = result or _empty_result(manifest)
    found = _best_of(table, manifest.search.population)
    rank = found["violation"], *(table.heading.signs * found["fitness"])
    if is_of_this_stage and not found["front"]:
        before = result.violation, *(table.heading.signs * result.fitness)
        found = found if rank < before and not manifest.search.noisy else {}
    result = replace(
        result,
        **found,
        evaluations=result.evaluations + len(later),
        generations=result.generations + is_of_this_stage,
        failures=result.failures + int(np.count_nonzero(later.scored.violation == np.inf)),
        seconds=float(later.ended.max(initial=result.seconds)),
        stop_reason="unfinished",
    )
    return replace(result, history=_with_last_row(result))


def _from_old_checkpoint(
    manifest: Manifest, checkpoint: Checkpoint, table: StageTable | None
) -> Result | None:
    """Format 1 kept no result in its checkpoint, but after Ctrl-C run.json has the best."""
    saved, result = manifest.result, _empty_result(manifest)
    if saved and saved["feasible"]:
        front = saved.get("front")
        front = front and Front(front["candidates"], np.array(front["fitness"], np.float64))
        fitness = tuple(saved["fitness"]) if front else saved["fitness"]
        result = replace(result, best=saved["best"], fitness=fitness, violation=0.0, front=front)
    elif table is not None:
        result = replace(result, **_best_of(table, manifest.search.population))
    else:
        return None
    counts = [stage.progress for stage in checkpoint.stages]
    result = replace(
        result,
        evaluations=sum(progress.evaluations for progress in counts),
        generations=sum(max(progress.generation, 0) for progress in counts),
        failures=sum(progress.failures for progress in counts),
        seconds=checkpoint.seconds,
        history=chain([stage.history for stage in checkpoint.stages]),
    )
    return replace(result, history=_with_last_row(result))


def _empty_result(manifest: Manifest) -> Result:
    search = manifest.search
    directions = tuple(objectives_of(search.direction).values())
    return Result(
        problem=search.problem,
        algorithm=search.algorithm["name"],
        direction=directions if len(directions) > 1 else directions[0],
        seed=search.seed,
        best=None,
        fitness=np.nan,
        violation=np.inf,
        evaluations=0,
        generations=0,
        failures=0,
        stop_reason="unfinished",
        seconds=0.0,
        population=[],
        history={},
    )


def _best_of(table: StageTable, size: int) -> dict[str, Any]:
    """A result's `best`, `fitness`, `violation` and `front`, computed from the table alone."""
    rows, signs = table.trusted_rows() or table.rows, table.heading.signs
    scored = replace(rows.scored, genomes=np.arange(len(rows))[:, None])  # row indices for genomes
    progress = Progress.at_start(Archive(scored[:0]) if len(signs) > 1 else None)
    for first in range(0, len(rows), ROWS_AT_A_TIME):
        progress.offer(scored[first : first + ROWS_AT_A_TIME], size)

    def candidates(chosen: Population) -> list[Any]:
        return list(table.candidates(rows[chosen.genomes[:, 0]]))

    best, front = progress.best, None
    if progress.front:
        members = progress.front.shown(size)
        best, front = (
            compromise(members),
            Front(candidates(members), fitness_columns(members, signs)),
        )
        front = front.described(table.heading.objectives, table.heading.encoding, not best.key()[0])
    assert best is not None
    answer = {"best": candidates(best)[0], "fitness": fitness_of(best, signs), "front": front}
    return answer | {"violation": best.key()[0]}


def _with_last_row(result: Result) -> dict[str, Any]:
    """The history, plus a row with what is known of the unfinished generation."""
    history = History(result.history)
    names = ["best", *(f"best_{n}" for n in range(2, np.size(result.fitness) + 1))]
    bests = [result.fitness]
    if result.front is not None:
        values = zip(result.direction, result.front.fitness.T, strict=True)
        bests = [(min if way == "minimize" else max)(column) for way, column in values]
    row = {
        **({"stage": history.last("stage")} if "stage" in result.history else {}),
        "gen": history.last("gen") + bool(history.rows),
        "nevals": result.evaluations - history.last("evaluations"),
        "evaluations": result.evaluations,
        **dict(zip(names, bests, strict=True)),
    }
    if row["nevals"] or not history.rows:
        history.append(row | dict.fromkeys(("min", "avg", "max", "std", "diversity"), np.nan))
    return history.columns()
