"""Bases for problems that learn from a table."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from evoframe.arrays import Array, Ints, Rng
from evoframe.core.errors import PluginError, UsageError
from evoframe.learn.config import SupervisedConfig, TableConfig
from evoframe.learn.copies import copies_in_columns
from evoframe.learn.metrics import supervised_metrics
from evoframe.learn.model import DetailedPredictor, Predictor, TableModel
from evoframe.learn.panels import quality_panel
from evoframe.learn.samples import Samples
from evoframe.learn.splits import split_rows
from evoframe.learn.terms import Terms
from evoframe.plugin.contract import check_contract
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.report import Panel
from evoframe.storage.archive import restore
from evoframe.tables import Column, Inputs, Table, Target, choose_inputs, read_table

T = TypeVar("T", bound=TableConfig)
S = TypeVar("S", bound=SupervisedConfig)


class TableProblem(Problem[T]):
    """Reads the table into `self.samples`, and saves a model that can read the next one.

    A subclass names its `predictor_type` and writes `predictor`, besides what any problem needs.
    A target is optional: `samples.y` then holds its classes, with −1 for a row that has none.
    """

    table_genes: int | None = 1_000_000  # nobody reads through rejected weights
    predictor_type: ClassVar[type]
    missing: Any = "fill"
    """What becomes of missing inputs: "fill", "keep" (as NaN) or "half" (0.5 for categories)."""

    samples: Samples
    """The rows to learn from, and no others."""
    inputs: Inputs | None = None
    """How the table's columns became `samples.X`. None where the samples were given."""

    def __init__(
        self, config: T | None = None, /, *, samples: Samples | None = None, **options: Any
    ) -> None:
        """Give `samples` to learn from arrays as they are, with no table, split or scaling."""
        super().__init__(config, **options)
        self._reads_table = samples is None
        self._columns: tuple[str, ...] = ()
        self._target: str | None = None
        self._target_holds_bools = False
        self._notes: list[str] = []
        if samples is not None:
            self.samples = samples
            about_tables = SupervisedConfig.model_fields.keys() & type(self.config).model_fields
            self.refuse_unused("on samples, which are taken as they are", *sorted(about_tables))

    @property
    def from_format_1(self) -> bool:
        """Whether this run began in a folder of format 1.

        Its saved scores must still hold, so it keeps its training rows, folds and fitness.
        """
        return self.config.reading_version == 1

    def refuse_unused(self, where: str, *options: str) -> None:
        """Refuse any of these options that is not at its default, as having no effect `where`."""
        for name in () if self.from_format_1 else options:
            value, usual = getattr(self.config, name), type(self.config).model_fields[name].default
            if value is not usual and (usual is None or value != usual):
                raise UsageError(f"The option {name} has no effect {where}. Leave it out.")

    def predictor(self, result: Result) -> Predictor:
        """What the search has found, in a form that answers for new rows."""
        raise PluginError(f"{type(self).__name__} needs a method `predictor`.")

    def set_up(self, rng: Rng) -> None:
        """Called once `samples` is there: the place to check options and to work things out."""

    def measure(self, result: Result) -> dict[str, Any]:
        """The metrics of a run on a table. The predictor is `result.model.predictor`."""
        return {}

    @property
    def terms(self) -> Terms:
        """The table's columns and units behind `samples.X`, for a report."""
        return Terms.of(self.inputs, self.samples)

    @property
    def target_name(self) -> str:
        """What to call the target in a report."""
        return self._target or "target"

    def variant(self, **changes: Any) -> Self:
        """The same problem on the same samples with other options, for a stage of a plan."""
        other = copy(self)
        other.config, other._reads_table = self.config.replace(**changes), False
        return other

    def prepare(self, rng: Rng) -> str | None:
        if hasattr(self, "predictor_type"):
            check_contract(self.predictor_type, DetailedPredictor)
        splitting, own = rng.spawn(2)
        digest = None
        if self._reads_table:
            if self.config.data is None:
                raise UsageError(f"{self.name} needs data: a table's path, or sklearn:wine.")
            table = read_table(self.config.data, self.config)
            self._columns = tuple(column.name for column in table.columns)
            self._notes, digest = list(table.notes), table.digest
            self._take(table, splitting)
            bools = [column.name for column in table.columns if column.holds_bools]
            self._target_holds_bools = self._target in bools
        if self.from_format_1:
            self.samples = replace(self.samples, originals=np.arange(len(self.samples)))
        self.set_up(own)
        return digest

    def model(self, result: Result) -> TableModel:
        model = TableModel(self.predictor(result), self.inputs, self._columns, self._target)
        return replace(model, answers_bools=self._target_holds_bools)

    @classmethod
    def load_model(cls, saved: Any) -> TableModel:
        model = restore(TableModel, saved)
        return replace(model, predictor=restore(cls.predictor_type, model.predictor))

    def metrics(self, result: Result) -> dict[str, Any]:
        return self.measure(result) if self._reads_table else {}

    def notes(self, result: Result) -> list[str]:
        return list(self._notes)

    def _take(self, table: Table, rng: Rng) -> None:
        answers: dict[str, Any] = {}
        column = None if self.config.target is None else table.column(self.config.target)
        if column is not None:
            target, self._target = Target.of(column, "classification"), column.name
            y = np.nan_to_num(target.encode(column), nan=-1).astype(np.int64)
            answers = {"y": y, "classes": target.classes}
        X, names = self._matrix(table, self._input_columns(table, [column]), np.arange(table.rows))
        self.samples = Samples(X, names=names, **answers)

    def _input_columns(self, table: Table, not_inputs: list[Column | None]) -> list[Column]:
        config, exclude = self.config, [column.name for column in not_inputs if column is not None]
        columns, notes = choose_inputs(
            table, features=config.features, drop=config.drop, exclude=exclude
        )
        self._notes += notes
        return columns

    def _matrix(
        self, table: Table, columns: list[Column], training_rows: Ints
    ) -> tuple[Array, tuple[str, ...]]:
        self.inputs = Inputs.fit(columns, training_rows, self.config.scale, missing=self.missing)
        return self.inputs.transform(table), tuple(self.inputs.names)


class SupervisedProblem(TableProblem[S]):
    """Predicts a target. Test rows are held out first, and serve only to measure the model."""

    classes_only: ClassVar[bool] = False
    """Whether the target is always read as classes."""

    test: Samples

    def model(self, result: Result) -> TableModel:
        return replace(super().model(result), classes=self.samples.classes)

    def measure(self, result: Result) -> dict[str, Any]:
        return supervised_metrics(result.model.predictor, self.samples, self.test)

    def panels(self, result: Result) -> Iterator[Panel]:
        tested = self._reads_table and len(self.test) > 0
        rows, part = (self.test, "test") if tested else (self.samples, "training")
        predictions = result.model.predictor.predict(rows.X)
        yield quality_panel(predictions, rows, part, self.target_name)

    def _take(self, table: Table, rng: Rng) -> None:
        config = self.config
        marks = None if config.split_column is None else table.column(config.split_column)
        if marks is not None:
            self.refuse_unused("beside a split column", "test_size", "split")
        column = self._target_column(table, marks)
        if column is marks:
            raise UsageError(f"{column.name!r} cannot be both the target and the split column.")
        target = Target.of(column, "classification" if self.classes_only else config.task)
        y = target.encode(column)
        rows = np.flatnonzero(~np.isnan(y))
        if len(rows) < table.rows:
            self._notes.append(f"Rows without a target, left out: {table.rows - len(rows):,}.")
        y = y[rows].astype(np.int64) if target.classes else y[rows]

        strata = y if target.classes else np.zeros(len(y), np.int64)
        columns = self._input_columns(table, [column, marks])
        copies = copies_in_columns(columns, rows, y)
        together = np.arange(len(rows)) if self.from_format_1 else copies
        train, test, validation = split_rows(table, rows, strata, together, config, rng)
        self._notes += _notes_on_copies(together, left_out=int(np.sum(~train & ~test)))
        if (learnt := test & np.isin(copies, copies[train])).any():
            self._notes.append(f"Test rows that copy a training row, left out: {learnt.sum():,}.")
            test = test & ~learnt
        if len(np.unique(y[train])) < 2:
            raise UsageError(
                f"The target {column.name!r} has only one {'class' if target.classes else 'value'} "
                "in the training rows, so there is nothing to learn. Check the target and split."
            )
        X, names = self._matrix(table, columns, rows[train])
        samples = Samples(X[rows], y, target.classes, names, validation, copies)
        self.samples, self.test, self._target = samples[train], samples[test], column.name

    def _target_column(self, table: Table, marks: Column | None) -> Column:
        if self.classes_only and self.config.task == "regression":
            raise UsageError(
                f"{self.name} predicts classes only, so the task cannot be regression."
            )
        if self.config.target is not None:
            return table.column(self.config.target)
        column = next((c for c in reversed(table.columns) if c is not marks), table.columns[-1])
        self._notes.append(f"The target is the last column, {column.name!r}.")
        return column


def _notes_on_copies(copies: Ints, left_out: int) -> Iterator[str]:
    if count := len(copies) - len(np.unique(copies)):
        yield f"Rows that copy an earlier one, and stay on its side of every split: {count:,}."
    if left_out:
        yield f"Training rows that copy a test row, left out: {left_out:,}."
