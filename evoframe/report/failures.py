"""The evaluations that gave no score, grouped by their message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoframe.core.text import counted
from evoframe.evaluations.rows import ERROR, FATAL
from evoframe.report.listing import Listing, brief

MOST_GROUPS = 15
LONGEST_MESSAGE, LONGEST_CANDIDATE = 400, 160
NUMBER = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d.]*(?:e[-+]?\d+)?")


@dataclass
class Failure:
    message: str
    count: int
    example: str
    """The first candidate that failed in this way."""
    wordings: int = 1
    """How many messages it stands for, which differ only in their numbers."""


@dataclass
class _Group:
    listing: Listing
    place: int
    message: str
    count: int = 0
    wordings: int = 1

    def described(self) -> Failure:
        candidate = self.listing.candidates(np.array([self.place]))[0]
        example = brief(candidate, LONGEST_CANDIDATE)
        return Failure(brief(self.message, LONGEST_MESSAGE), self.count, example, self.wordings)


def failures_of(listings: Sequence[Listing]) -> tuple[list[Failure], str]:
    """The commonest kinds of failure, and a sentence on the rest."""
    groups = _grouped(listings, fatal=False)
    if len(groups) > MOST_GROUPS:
        groups = _without_numbers(groups)
    groups.sort(key=lambda group: -group.count)
    rest = groups[MOST_GROUPS:]
    count = counted(sum(group.count for group in rest), "more failure")
    remark = f"{count} had {counted(len(rest), 'other message')}." if rest else ""
    return [group.described() for group in groups[:MOST_GROUPS]], remark


def fatal_error(listings: Sequence[Listing]) -> Failure | None:
    """The error that ended the run. A batch function's counts for each row of its batch."""
    groups = _grouped(listings, fatal=True)
    return groups[0].described() if groups else None


def _grouped(listings: Sequence[Listing], fatal: bool) -> list[_Group]:
    groups: dict[str, _Group] = {}
    for listing in listings:
        among = listing.numbers == FATAL if fatal else listing.numbers >= 0
        places = np.flatnonzero(among & listing.failed)
        if not len(places):
            continue
        errors = listing.table.rows.details.get(ERROR)
        messages = [None] * len(places) if errors is None else listing.column(errors)[places]
        unscored = "The score was NaN" + " or infinite" * (len(listing.heading.objectives) > 1)
        for place, error in zip(places.tolist(), messages, strict=True):
            message = error if isinstance(error, str) else unscored
            if message not in groups:
                groups[message] = _Group(listing, place, message)
            groups[message].count += 1
    return list(groups.values())


def _without_numbers(groups: list[_Group]) -> list[_Group]:
    """As one kind, messages such as "diverged at step 17" and "diverged at step 204"."""
    kinds: dict[str, _Group] = {}
    for group in groups:
        first = kinds.setdefault(NUMBER.sub("#", group.message[:LONGEST_MESSAGE]), group)
        if first is not group:
            first.count += group.count
            first.wordings += 1
    return list(kinds.values())
