"""The base class of problems that learn from a table."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from evoframe.arrays import Array, Ints, Rng
from evoframe.core.errors import PluginError, UsageError
from evoframe.learn.calibration import Calibration, Scored
from evoframe.learn.config import SupervisedConfig, TableConfig
from evoframe.learn.identifiers import as_csv, as_spelt, beside, row_identifiers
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
    """The base class of a problem that learns from a table, with no test split.

    It reads and preprocesses the table into `self.samples`, and saves a `TableModel` that does the
    same to new rows. A subclass sets `predictor_type` and defines `predictor`, in addition to what
    every `Problem` needs.

    Parameters
    ----------
    config : TableConfig, optional
    samples : Samples, optional
        Arrays to learn from as they are, in place of a table. They are not split or scaled.
    **options
        The config's fields, as keywords.

    Attributes
    ----------
    samples : Samples
        The training rows. If a target is named, `samples.y` holds its class indices, with −1 for
        an unlabelled row.
    inputs : Inputs or None
        The preprocessing that made `samples.X`. None if `samples` was given.
    identifiers : dict of ndarray
        The cells of the table's identifier columns, by name. Index them with `samples.rows`.
    missing : {"fill", "keep", "half"}
        Set this to choose what missing inputs become: the mean, NaN, or 0.5 in one-hot inputs.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from evoframe.learn import TableConfig
    >>> @dataclass(frozen=True)
    ... class Centre:
    ...     point: np.ndarray
    ...
    ...     def predict(self, X):
    ...         return np.linalg.norm(X - self.point, axis=1)
    >>> class Median(TableProblem[TableConfig]):
    ...     predictor_type = Centre
    ...
    ...     def encoding(self):
    ...         return ef.Reals(-1, 1, size=self.samples.X.shape[1])
    ...
    ...     def evaluate_one(self, point):
    ...         return Centre(point).predict(self.samples.X).mean()
    ...
    ...     def predictor(self, result):
    ...         return Centre(result.best)
    >>> result = ef.run(Median, data="sklearn:iris", target="target", max_evaluations=10, seed=1)
    >>> result.model.predict("sklearn:iris").shape
    (150,)
    """

    table_genes: int | None = 1_000_000  # a log of rejected weights is of little use
    predictor_type: ClassVar[type]
    missing: Any = "fill"

    samples: Samples
    inputs: Inputs | None = None
    identifiers: Mapping[str, Array] = {}

    def __init__(
        self, config: T | None = None, /, *, samples: Samples | None = None, **options: Any
    ) -> None:
        super().__init__(config, **options)
        self._reads_table = samples is None
        self._columns: tuple[str, ...] = ()
        self._target: str | None = None
        self._target_holds_bools = False
        self._identifier_names: tuple[str, ...] = ()
        self._notes: list[str] = []
        if samples is not None:
            self.samples = samples
            table_options = SupervisedConfig.model_fields.keys() & type(self.config).model_fields
            self.refuse_unused("on samples, which are taken as they are", *sorted(table_options))

    @property
    def from_format_1(self) -> bool:
        """Whether this run began in a folder of format 1, and so keeps its old rows and genome."""
        return self.config.reading_version == 1

    def refuse_unused(self, where: str, *options: str) -> None:
        """Raise UsageError if any of these options is set, saying that it has no effect `where`."""
        for name in () if self.from_format_1 else options:
            value, default = (
                getattr(self.config, name),
                type(self.config).model_fields[name].default,
            )
            if value is not default and (default is None or value != default):
                raise UsageError(f"The option {name} has no effect {where}. Leave it out.")

    def predictor(self, result: Result) -> Predictor:
        """Build the trained predictor from the search's result."""
        raise PluginError(f"{type(self).__name__} needs a method `predictor`.")

    def set_up(self, rng: Rng) -> None:
        """Called once `samples` is loaded. Override it to check options and to precompute."""

    def measure(self, result: Result) -> dict[str, Any]:
        """The metrics of a run on a table. The predictor is `result.model.predictor`."""
        return {}

    def calibration_scores(self, result: Result, predictor: Any, rng: Rng) -> Scored | None:
        """Return the class scores on which to calibrate the predictor's probabilities.

        They should be for rows that it has not memorised. None uses the predictor's own
        `probabilities` without calibration.
        """
        return None

    def rows_as_csv(self, rows: Ints, answers: Mapping[str, Array]) -> str:
        """CSV for these rows of the table: `row` (from 1), the `answers`, and the identifiers."""
        own = {name: cells[rows] for name, cells in self.identifiers.items()}
        return as_csv(beside({"row": rows + 1, **answers}, own))

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        """The class labels, if the predictor returns class indices."""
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
            self._load_samples(table, splitting)
        if self.from_format_1:
            self.samples = replace(self.samples, originals=np.arange(len(self.samples)))
        self.set_up(own)
        return digest

    def model(self, result: Result) -> TableModel:
        predictor, classes = self.predictor(result), self.predicted_classes
        scored = (
            self.calibration_scores(result, predictor, self._measuring_rng()) if classes else None
        )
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

    def _measuring_rng(self) -> Rng:
        """A new generator each time, so that no metric or panel depends on the order of calls."""
        return np.random.default_rng(self._measuring_seed)

    def _load_samples(self, table: Table, rng: Rng) -> None:
        labels: dict[str, Any] = {}
        column = None if self.config.target is None else table.column(self.config.target)
        if column is not None:
            target = Target.of(column, "classification")
            y = np.nan_to_num(target.encode(column), nan=-1).astype(np.int64)
            labels = {"y": y, "classes": target.classes}
        columns, rows = self._assign_roles(table, column), np.arange(table.rows)
        self.inputs = Inputs.fit(columns, rows, self.config.scale, missing=self.missing)
        X = self.inputs.transform(table)
        self.samples = Samples(X, names=self.inputs.names, rows=rows, **labels)

    def _assign_roles(
        self,
        table: Table,
        target: Column | None,
        split_column: Column | None = None,
        group: Column | None = None,
        dates: bool = False,
    ) -> list[Column]:
        """Record the target and the identifiers, and return the input columns."""
        config, taken = (
            self.config,
            [each for each in (target, split_column, group) if each is not None],
        )
        if target is not None:
            self._target, self._target_holds_bools = target.name, target.holds_bools
        exclude = [column.name for column in taken]
        inputs, notes = choose_inputs(
            table, features=config.features, drop=config.drop, exclude=exclude, dates=dates
        )
        self._notes += notes
        others = row_identifiers(c for c in table.columns if c not in (*taken, *inputs))
        others += [group] if group else []
        self._identifier_names = tuple(column.name for column in others)
        # The cells of a dropped column are never written to the run folder.
        dropped = table.select(config.drop)
        self.identifiers = as_spelt(column for column in others if column not in dropped)
        return inputs
