"""Splitting a table into training and test rows, with preprocessing fitted on the former."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evoframe.arrays import Array, Ints, Rng
from evoframe.core.errors import UsageError
from evoframe.learn.config import SupervisedConfig
from evoframe.learn.copies import copies_in_columns
from evoframe.learn.samples import Samples
from evoframe.learn.splits import Parts, folds, group_folds, split_rows
from evoframe.learn.weighting import balanced_weights
from evoframe.tables import Column, Inputs, Table, Target


@dataclass(frozen=True)
class Split:
    inputs: Inputs
    train: Samples
    test: Samples


@dataclass
class Splitter:
    table: Table
    columns: list[Column]
    """The input columns."""
    target: Column
    config: SupervisedConfig
    task: Any
    missing: Any
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        target = Target.of(self.target, self.task)
        y, self.classes = target.encode(self.target), target.classes
        if self.config.balance and not self.classes:
            raise UsageError(
                f"The option balance is for classes, and {self.target.name!r} holds quantities. "
                "Leave it out, or set the task to classification."
            )
        self.rows = np.flatnonzero(~np.isnan(y))
        self.y: Array = y[self.rows].astype(np.int64) if self.classes else y[self.rows]
        self.strata = self.y if self.classes else np.zeros(len(self.y), np.int64)
        self._count("Rows without a target, left out", self.table.rows - len(self.rows))
        self.copies = copies_in_columns(self.columns, self.rows, self.y)
        self.groups = None if self.config.group is None else self._groups(self.config.group)
        self.kept_together = self.copies if self.groups is None else self.groups
        if self.config.reading_version == 1:
            self.kept_together = np.arange(len(self.rows))
        elif self.groups is None:
            repeats = len(self.copies) - len(np.unique(self.copies))
            self._count(
                "Rows that copy an earlier one, and stay on its side of every split", repeats
            )

    def main_split(self, rng: Rng) -> Split:
        """The saved model's training and test rows. With cross-validation, all rows train."""
        config, every = self.config, np.ones(len(self.rows), bool)
        if config.folds:
            return self._preprocess(Parts(every, ~every))
        parts = split_rows(self.table, self.rows, self.strata, self.kept_together, config, rng)
        self._count(
            "Training rows that copy a test row, left out", np.sum(~parts.train & ~parts.test)
        )
        if config.test_size and not parts.test.any() and config.split_column is None:
            self.notes.append(
                f"The table is too small to split, with {len(self.rows):,} rows, so nothing was "
                "tested. Scores on training rows are optimistic: cross-validate with --folds 5."
            )
        return self._preprocess(self._without_leaked([parts])[0])

    def in_folds(self, count: int, rng: Rng) -> list[Split]:
        if (sets := len(np.unique(self.kept_together))) < count:
            units = "different rows" if self.groups is None else "groups"
            raise UsageError(f"{count} folds need as many {units}, and there are {sets}.")
        assign_folds = folds if self.groups is None else group_folds
        fold = assign_folds(self.strata, count, rng, self.kept_together)
        parts = [Parts(fold != number, fold == number) for number in range(count)]
        return [*map(self._preprocess, self._without_leaked(parts))]

    def _without_leaked(self, splits: list[Parts]) -> list[Parts]:
        """Drop the test rows that duplicate a training row."""
        leaked = [p.test & np.isin(self.copies, self.copies[p.train]) for p in splits]
        self._count("Test rows that copy a training row, left out", np.sum(leaked))
        return [p._replace(test=p.test & ~own) for p, own in zip(splits, leaked, strict=True)]

    def _preprocess(self, parts: Parts) -> Split:
        config = self.config
        if len(np.unique(self.y[parts.train])) < 2:
            raise UsageError(
                f"The target {self.target.name!r} has only one "
                f"{'class' if self.classes else 'value'} in the training rows, so there is nothing "
                "to learn. Check the target and split."
            )
        inputs = Inputs.fit(
            self.columns,
            self.rows[parts.train],
            config.scale,
            missing=self.missing,
            derive=config.reading_version > 2,
        )
        X = inputs.transform(self.table)[self.rows]
        metadata = parts.validation, self.copies, self.groups, self.rows
        samples = Samples(X, self.y, self.classes, inputs.names, *metadata)
        train = samples[parts.train]
        train = train.weighted(balanced_weights(train.y)) if config.balance else train
        return Split(inputs, train, samples[parts.test])

    def _groups(self, name: str | int) -> Ints:
        column = self.table.column(name)
        blank, cells = column.missing[self.rows], column.levels.codes[self.rows]
        self._count(f"Rows without a {column.name!r}, each a group of its own", blank.sum())
        groups: Ints = np.where(blank, -1 - np.arange(len(blank)), cells)
        count = len(np.unique(groups))
        if count < 2:
            raise UsageError(f"All rows have the same {column.name!r}, so it cannot group them.")
        self.notes.append(f"The rows of each {column.name!r} stay together: {count:,} groups.")
        return groups

    def _count(self, what: str, count: Any) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}.")
