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
from evoframe.report.listing import Listing, brief
from evoframe.report.slices import Slices, slices_of
from evoframe.report.workers import worker_panels

FIRST_FORMAT_WITH_TABLE = 3


@dataclass(frozen=True)
class Section:
    remarks: list[str]
    known: int
    """How many scores were given, and not evaluated."""
    best: Card | None
    failures: list[Failure]
    other_failures: str
    fatal: Failure | None
    slices: list[Slices]
    workers: list[Card]


def section_of(result: Summary, record: dict[str, Any]) -> Section:
    tables = result.tables()
    listings = [Listing(table) for table in tables]
    lack = incompleteness(tables, result.evaluations)
    if lack and record["format"] < FIRST_FORMAT_WITH_TABLE:
        lack = "The release that made this run listed only its slow and failed evaluations."
    remarks = [lack] if lack else []

    best, slices = None, []
    # A model's weights mean nothing one by one.
    if not record["has_model"] and (listing := _of_the_answer(result, listings)):
        if result.front is None:
            best = best_panel(listing, record["search"]["noisy"])
        else:
            best = front_panel(listing, result)
        slices = slices_of(listing)
        if len(listings) > 1:
            stage = brief(listing.heading.label) or listings.index(listing) + 1
            remarks.append(f"Scores and variables are those of the answer's stage: {stage}.")
    failures, other_failures = failures_of(listings)
    return Section(
        remarks=remarks,
        known=sum(int(np.count_nonzero(each.numbers == KNOWN)) for each in listings),
        best=card_of(best) if best else None,
        failures=failures,
        other_failures=other_failures,
        fatal=fatal_error(listings),
        slices=slices,
        workers=[card_of(panel) for panel in worker_panels(result, listings, lack is None)],
    )


def _of_the_answer(result: Summary, listings: Sequence[Listing]) -> Listing | None:
    """Stages may score different things, so their rows are not ranked together."""
    fitness = np.atleast_1d(result.fitness)
    alike = [
        each
        for each in listings
        if len(each.heading.objectives) == len(fitness)
        and (each.heading.label == result.label or len(listings) == 1)
    ]
    holding = [each for each in alike if (each.costs == each.heading.signs * fitness).all(1).any()]
    return (holding or alike)[-1] if alike else None
