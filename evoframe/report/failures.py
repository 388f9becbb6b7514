"""Failed evaluations, grouped by their error message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoframe.core.text import counted
from evoframe.evaluations.rows import ERROR, FATAL
from evoframe.report.sorted_table import SortedTable
from evoframe.report.text import brief

MAX_GROUPS = 15
MAX_MESSAGE_LENGTH, MAX_CANDIDATE_LENGTH = 400, 160
NUMBER = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d.]*(?:e[-+]?\d+)?")


@dataclass
class Failure:
    message: str
    count: int
    example: str
    """The first candidate that failed in this way."""
    variants: int = 1
    """How many distinct messages were merged because they differ only in their numbers."""


@dataclass
class _Group:
    stage: SortedTable
    index: int
    message: str
    count: int = 0
    variants: int = 1

    def described(self) -> Failure:
        candidate = self.stage.candidates(np.array([self.index]))[0]
        example = brief(candidate, MAX_CANDIDATE_LENGTH)
        return Failure(brief(self.message, MAX_MESSAGE_LENGTH), self.count, example, self.variants)


def failures_of(stages: Sequence[SortedTable]) -> tuple[list[Failure], str]:
    """The most common failures, and a sentence that counts the rest."""
    groups = _grouped(stages, fatal=False)
    if len(groups) > MAX_GROUPS:
        groups = _merge_similar(groups)
    groups.sort(key=lambda group: -group.count)
    rest = groups[MAX_GROUPS:]
    count = counted(sum(group.count for group in rest), "more failure")
    remark = f"{count} had {counted(len(rest), 'other message')}." if rest else ""
    return [group.described() for group in groups[:MAX_GROUPS]], remark


def fatal_error(stages: Sequence[SortedTable]) -> Failure | None:
    """The error that ended the run. For a batch function, it counts once per row."""
    groups = _grouped(stages, fatal=True)
    return groups[0].described() if groups else None


def _grouped(stages: Sequence[SortedTable], fatal: bool) -> list[_Group]:
    groups: dict[str, _Group] = {}
    for stage in stages:
        among = stage.numbers == FATAL if fatal else stage.numbers >= 0
        indices = np.flatnonzero(among & stage.failed)
        if not len(indices):
            continue
        errors = stage.table.rows.details.get(ERROR)
        messages = [None] * len(indices) if errors is None else stage.column(errors)[indices]
        unscored = "The score was NaN" + " or infinite" * (len(stage.heading.objectives) > 1)
        for index, error in zip(indices.tolist(), messages, strict=True):
            message = error if isinstance(error, str) else unscored
            if message not in groups:
                groups[message] = _Group(stage, index, message)
            groups[message].count += 1
    return list(groups.values())


def _merge_similar(groups: list[_Group]) -> list[_Group]:
    """Merge messages such as "diverged at step 17" and "diverged at step 204"."""
    kinds: dict[str, _Group] = {}
    for group in groups:
        first = kinds.setdefault(NUMBER.sub("#", group.message[:MAX_MESSAGE_LENGTH]), group)
        if first is not group:
            first.count += group.count
            first.variants += 1
    return list(kinds.values())
