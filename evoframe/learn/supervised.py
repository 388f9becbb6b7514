"""The base class of problems that predict a table's target."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.errors import PluginError, UsageError
from evoframe.learn import panels
from evoframe.learn.assessment import Assessment, predictions_of
from evoframe.learn.calibration import Scored, has_method, scores_on
from evoframe.learn.config import SupervisedConfig
from evoframe.learn.importance import importances
from evoframe.learn.leaks import notes_on_leaks
from evoframe.learn.metrics import named_metrics, notes_on_baselines
from evoframe.learn.model import TableModel
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples
from evoframe.learn.train_test import Split, Splitter
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.report import Panel
from evoframe.tables import Column, Table

S = TypeVar("S", bound=SupervisedConfig)

PREDICTIONS = "test_predictions.csv"
MIN_SCORED_ROWS = 2


class SupervisedProblem(TableProblem[S]):
    """The base class of a classification or regression problem on a table.

    Test rows are held out before anything is fitted, and are used only to score the model. The base
    class supplies the metrics, baselines, calibration, cross-validation and report panels. A
    subclass sets `predictor_type` and defines `predictor`, as for a `TableProblem`.

    Parameters
    ----------
    config : SupervisedConfig, optional
    samples, **options
        See `TableProblem`. If `samples` is given, no test rows are held out.

    Attributes
    ----------
    samples, test : Samples
        The training rows and the test rows.
    classes_only : bool
        Set this to True if the problem cannot do regression.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from evoframe.learn import SupervisedConfig
    >>> @dataclass(frozen=True)
    ... class Line:
    ...     weights: np.ndarray
    ...
    ...     def predict(self, X):
    ...         return X @ self.weights[1:] + self.weights[0]
    >>> class LeastAbsolute(SupervisedProblem[SupervisedConfig]):
    ...     predictor_type = Line
    ...
    ...     def encoding(self):
    ...         return ef.Reals(-9, 9, size=self.samples.X.shape[1] + 1)
    ...
    ...     def evaluate_one(self, weights):
    ...         return np.abs(Line(weights).predict(self.samples.X) - self.samples.y).mean()
    ...
    ...     def predictor(self, result):
    ...         return Line(result.best)
    >>> result = ef.run(LeastAbsolute, data="sklearn:iris", target=1, max_evaluations=10, seed=1)
    >>> result.metrics["test_rows"], "test_rmse" in result.metrics
    (30, True)
    """

    classes_only: ClassVar[bool] = False
    file_names: ClassVar[tuple[str, ...]] = (PREDICTIONS,)

    test: Samples
    _folds: "tuple[SupervisedProblem[S], ...]" = ()
    """With cross-validation, a copy of this problem for each fold."""
    _fold_model: TableModel
    _assessed: tuple[TableModel, Assessment] | None = None

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        return self.samples.classes

    def calibration_scores(self, result: Result, predictor: Any, rng: Rng) -> Scored | None:
        """By default, a predictor without `probabilities` is calibrated on the training rows."""
        if has_method(predictor, "probabilities"):
            return None
        return scores_on(predictor, self.samples)

    def measure(self, result: Result) -> dict[str, Any]:
        assessment, train = self._assessment(result), self.samples.unweighted
        metrics = assessment.metrics()
        if assessment.part == "test":
            on_train = predictions_of(result.model, train.X)
            metrics |= named_metrics({"train": on_train}, train, with_intervals=False)
        metrics |= {"train_rows": len(train), "test_rows": self._test_rows}
        return metrics | ({"folds": len(self._folds)} if self._folds else {})

    def notes(self, result: Result) -> list[str]:
        notes = super().notes(result)
        if self._reads_table and result.metrics:
            assessment = self._assessment(result)
            notes += (
                notes_on_baselines(assessment.predictions, assessment.rows)
                if self._has_test_set
                else []
            )
        return notes

    def panels(self, result: Result) -> Iterator[Panel]:
        if not self._reads_table:
            own = predictions_of(result.model, self.samples.X)
            yield panels.quality_panel(own.values, self.samples, "training", self.target_name)
            return
        assessment = self._assessment(result)
        if self._has_test_set:
            tested = [(model, test) for model, _, test in self._splits(result)]
            if increases := importances(tested, self._measuring_rng()):
                yield from panels.importance_panels(increases, bool(self.samples.classes))
        yield from panels.assessment_panels(assessment, self.target_name)

    def file_text(self, name: str, result: Result) -> str:
        if name != PREDICTIONS:
            raise PluginError(f"{type(self).__name__} needs a method `file_text` for {name}.")
        if not (self._reads_table and self._has_test_set):
            return "row,prediction,actual\n"
        assessment = self._assessment(result)
        columns = assessment.columns(result.model)
        columns |= {"fold": assessment.folds} if self._folds else {}
        assert assessment.rows.rows is not None
        order = np.argsort(assessment.rows.rows)
        in_order = {name: column[order] for name, column in columns.items()}
        return self.rows_as_csv(assessment.rows.rows[order], in_order)

    def _preliminary_runs(self) -> Iterator[tuple[Problem[Any], str, Callable[[Result], None]]]:
        def keep_model(fold: SupervisedProblem[S], result: Result) -> None:
            fold._fold_model = fold.model(result)

        for number, fold in enumerate(self._folds, 1):
            yield fold, f"fold {number} of {len(self._folds)}", partial(keep_model, fold)

    @property
    def _test_rows(self) -> int:
        return sum(len(problem.test) for problem in self._folds or [self])

    @property
    def _has_test_set(self) -> bool:
        return self._test_rows >= MIN_SCORED_ROWS

    def _splits(self, result: Result) -> list[tuple[TableModel, Samples, Samples]]:
        if self._folds:
            return [(f._fold_model, f.samples, f.test) for f in self._folds if len(f.test)]
        return [(result.model, self.samples, self.test)]

    def _assessment(self, result: Result) -> Assessment:
        if self._assessed is None or self._assessed[0] is not result.model:
            splits, part = self._splits(result), "test"
            if not self._has_test_set:
                splits, part = [(result.model, self.samples, self.samples.unweighted)], "train"
            found = Assessment.of(splits, part, self.config.scale, self._measuring_rng())
            self._assessed = result.model, found
        return self._assessed[1]

    def _load_samples(self, table: Table, rng: Rng) -> None:
        config, self._folds, self._assessed = self.config, (), None
        split_column, group = (
            None if name is None else table.column(name)
            for name in (config.split_column, config.group)
        )
        if split_column is not None:
            self.refuse_unused("beside a split column", "test_size", "split", "folds", "group")
        if config.folds:
            self.refuse_unused("beside folds, which test every row", "test_size", "split")
        target = self._target_column(table, split_column or group)
        columns = self._assign_roles(table, target, split_column, group, config.reading_version > 2)
        task = "classification" if self.classes_only else config.task
        splitter = Splitter(table, columns, target, config, task, self.missing)
        self._use_split(splitter.main_split(rng))
        if config.folds:
            self._folds = tuple(map(self._on_fold, splitter.in_folds(config.folds, rng)))
        self._notes += [*splitter.notes, *self._notes_on_the_test()]
        self._notes += notes_on_leaks(self.samples, self.terms, target.name, self._measuring_rng())

    def _use_split(self, split: Split) -> None:
        self.inputs, self.samples, self.test = split.inputs, split.train, split.test

    def _on_fold(self, split: Split) -> Self:
        """Copy the problem for a fold. This precedes `set_up`, so nothing from other rows leaks."""
        fold = copy(self)
        fold._reads_table, fold.identifiers = False, {}
        fold._use_split(split)
        return fold

    def _notes_on_the_test(self) -> Iterator[str]:
        config = self.config
        if self._folds:
            yield (
                f"The test scores are those of {len(self._folds)} models, each on the fold that it "
                "did not see. The saved model has then learnt from all rows."
            )
        if 0 < len(self.test) < MIN_SCORED_ROWS:
            yield "One test row is too few for a score, so those given are on the training rows."
        if self.test.groups is not None and len(np.unique(self.test.groups)) == 1:
            yield "Only one group was tested, which gives no interval. Test them all with --folds."
        if config.balance:
            yield "Classes are weighted equally, so probabilities assume they are equally common."
        dates = [source.column for source in self.terms.sources if source.is_date]
        if (
            dates
            and self._has_test_set
            and config.split == "shuffled"
            and config.split_column is None
        ):
            yield (
                f"{dates[0]!r} is an input, and test rows lie among training rows in time. To see "
                "how the model does on later dates, sort the rows by it and give --split ordered."
            )

    def _target_column(self, table: Table, split_column: Column | None) -> Column:
        """`split_column` is the column that decides the split: of parts, or of groups."""
        if self.classes_only and self.config.task == "regression":
            raise UsageError(
                f"{self.name} predicts classes only, so the task cannot be regression."
            )
        if self.config.target is not None:
            column = table.column(self.config.target)
        else:
            column = next(
                (c for c in reversed(table.columns) if c is not split_column), table.columns[-1]
            )
            self._notes.append(f"The target is the last column, {column.name!r}.")
        if column is split_column:
            role = "split" if self.config.group is None else "group"
            raise UsageError(f"{column.name!r} cannot be both the target and the {role} column.")
        return column
