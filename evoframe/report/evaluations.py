"""The report's section on the table of evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.evaluations.rows import KNOWN
from evoframe.evaluations.summary import Summary
from evoframe.evaluations.table import incompleteness
from evoframe.report.best import best_panel, front_panel
from evoframe.report.cards import Card, card_of
from evoframe.report.failures import Failure, failures_of, fatal_error
from evoframe.report.slices import Slices, slices_of
from evoframe.report.sorted_table import SortedTable
from evoframe.report.text import brief
from evoframe.report.workers import worker_panels

FIRST_FORMAT_WITH_TABLE = 3


@dataclass(frozen=True)
class Section:
    remarks: list[str]
    known: int
    """How many scores came from `known=`."""
    best: Card | None
    failures: list[Failure]
    other_failures: str
    fatal: Failure | None
    slices: list[Slices]
    workers: list[Card]


def section_of(result: Summary, manifest: dict[str, Any]) -> Section:
    tables = result.tables()
    stages = [SortedTable(table) for table in tables]
    missing = incompleteness(tables, result.evaluations)
    if missing and manifest["format"] < FIRST_FORMAT_WITH_TABLE:
        missing = "The release that made this run listed only its slow and failed evaluations."
    remarks = [missing] if missing else []

    best, slices = None, []
    # A model's individual weights are not worth listing or plotting.
    if not manifest["has_model"] and (stage := _stage_of_result(result, stages)):
        if result.front is None:
            best = best_panel(stage, manifest["search"]["noisy"])
        else:
            best = front_panel(stage, result)
        slices = slices_of(stage)
        if len(stages) > 1:
            label = brief(stage.heading.label) or stages.index(stage) + 1
            remarks.append(
                f"Fitness and variables are from the stage that gave the result: {label}."
            )
    failures, other_failures = failures_of(stages)
    return Section(
        remarks=remarks,
        known=sum(int(np.count_nonzero(each.numbers == KNOWN)) for each in stages),
        best=card_of(best) if best else None,
        failures=failures,
        other_failures=other_failures,
        fatal=fatal_error(stages),
        slices=slices,
        workers=[card_of(panel) for panel in worker_panels(result, stages, missing is None)],
    )


def _stage_of_result(result: Summary, stages: Sequence[SortedTable]) -> SortedTable | None:
    """The table of the stage that gave the result. Other stages' fitness may not be comparable."""
    fitness = np.atleast_1d(result.fitness)
    compatible = [
        each
        for each in stages
        if len(each.heading.objectives) == len(fitness)
        and (each.heading.label == result.label or len(stages) == 1)
    ]
    containing = [
        each for each in compatible if (each.costs == each.heading.signs * fitness).all(1).any()
    ]
    return (containing or compatible)[-1] if compatible else None
