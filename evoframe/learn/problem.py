"""The base of problems that learn from a table."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from evoframe.arrays import Array, Ints, Rng
from evoframe.core.errors import PluginError, UsageError
from evoframe.learn.calibration import Calibration, Scored
from evoframe.learn.config import SupervisedConfig, TableConfig
from evoframe.learn.identifiers import as_csv, as_spelt, beside, identifying
from evoframe.learn.model import DetailedPredictor, Predictor, TableModel
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms
from evoframe.plugin.contract import check_contract
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.storage.archive import restore
from evoframe.tables import Column, Inputs, Table, Target, choose_inputs, read_table

T = TypeVar("T", bound=TableConfig)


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
    identifiers: Mapping[str, Array] = {}
    """The cells of the columns that tell the table's rows apart, by name. See `samples.rows`."""

    def __init__(
        self, config: T | None = None, /, *, samples: Samples | None = None, **options: Any
    ) -> None:
        """Give `samples` to learn from arrays as they are, with no table, split or scaling."""
        super().__init__(config, **options)
        self._reads_table = samples is None
        self._columns: tuple[str, ...] = ()
        self._target: str | None = None
        self._target_holds_bools = False
        self._identifier_names: tuple[str, ...] = ()
        self._notes: list[str] = []
        if samples is not None:
            self.samples = samples
            about_tables = SupervisedConfig.model_fields.keys() & type(self.config).model_fields
            self.refuse_unused("on samples, which are taken as they are", *sorted(about_tables))

    @property
    def from_format_1(self) -> bool:
        """Whether this run began in a folder of format 1, and so keeps its rows and genome."""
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

    def calibration_scores(self, result: Result, predictor: Any, rng: Rng) -> Scored | None:
        """Scores of rows that the predictor has not learnt, from which its probabilities are made.

        None takes the predictor's own `probabilities` as they are.
        """
        return None

    def rows_as_csv(self, rows: Ints, answers: Mapping[str, Array]) -> str:
        """CSV for these of the table's rows: `row` from 1, the answers, and the identifiers."""
        own = {name: cells[rows] for name, cells in self.identifiers.items()}
        return as_csv(beside({"row": rows + 1, **answers}, own))

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        """The classes among which the predictor chooses, if that is what it answers."""
        return ()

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
        splitting, own, measuring = rng.spawn(3)
        self._measuring_seed = int(measuring.integers(2**63))
        digest = None
        if self._reads_table:
            if self.config.data is None:
                raise UsageError(f"{self.name} needs data: a table's path, or sklearn:wine.")
            table = read_table(self.config.data, self.config)
            self._columns = tuple(column.name for column in table.columns)
            self._notes, digest = list(table.notes), table.digest
            self._take(table, splitting)
        if self.from_format_1:
            self.samples = replace(self.samples, originals=np.arange(len(self.samples)))
        self.set_up(own)
        return digest

    def model(self, result: Result) -> TableModel:
        predictor, classes = self.predictor(result), self.predicted_classes
        scored = self.calibration_scores(result, predictor, self._measuring()) if classes else None
        return TableModel(
            predictor,
            self.inputs,
            self._columns,
            self._target,
            classes,
            self._target_holds_bools,
            None if scored is None else Calibration.fit(*scored),
            self._identifier_names,
        )

    @classmethod
    def load_model(cls, saved: Any) -> TableModel:
        model = restore(TableModel, saved)
        return replace(model, predictor=restore(cls.predictor_type, model.predictor))

    def metrics(self, result: Result) -> dict[str, Any]:
        return self.measure(result) if self._reads_table else {}

    def notes(self, result: Result) -> list[str]:
        return list(self._notes)

    def _measuring(self) -> Rng:
        """Fresh each time, so that no figure depends on which was asked for first."""
        return np.random.default_rng(self._measuring_seed)

    def _take(self, table: Table, rng: Rng) -> None:
        answers: dict[str, Any] = {}
        column = None if self.config.target is None else table.column(self.config.target)
        if column is not None:
            target = Target.of(column, "classification")
            y = np.nan_to_num(target.encode(column), nan=-1).astype(np.int64)
            answers = {"y": y, "classes": target.classes}
        columns, rows = self._assign_roles(table, column), np.arange(table.rows)
        self.inputs = Inputs.fit(columns, rows, self.config.scale, missing=self.missing)
        X = self.inputs.transform(table)
        self.samples = Samples(X, names=self.inputs.names, rows=rows, **answers)

    def _assign_roles(
        self,
        table: Table,
        target: Column | None,
        marks: Column | None = None,
        group: Column | None = None,
        dates: bool = False,
    ) -> list[Column]:
        """Note the target and the identifiers, and give the inputs."""
        config, taken = self.config, [each for each in (target, marks, group) if each is not None]
        if target is not None:
            self._target, self._target_holds_bools = target.name, target.holds_bools
        exclude = [column.name for column in taken]
        inputs, notes = choose_inputs(
            table, features=config.features, drop=config.drop, exclude=exclude, dates=dates
        )
        self._notes += notes
        others = identifying(c for c in table.columns if c not in (*taken, *inputs))
        others += [group] if group else []
        self._identifier_names = tuple(column.name for column in others)
        # The cells of a dropped column never reach the run folder.
        dropped = [*map(table.column, config.drop)]
        self.identifiers = as_spelt(column for column in others if column not in dropped)
        return inputs
