"""The base of problems that predict a table's target."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from evoframe.arrays import Rng
from evoframe.core.errors import PluginError, UsageError
from evoframe.learn import panels
from evoframe.learn.assessment import Assessment, guesses_of
from evoframe.learn.calibration import Scored, scores_on
from evoframe.learn.config import SupervisedConfig
from evoframe.learn.dividing import Divider, Division
from evoframe.learn.importance import importances
from evoframe.learn.leaks import notes_on_leaks
from evoframe.learn.metrics import scores_of, verdicts
from evoframe.learn.model import TableModel
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.report import Panel
from evoframe.tables import Column, Table

S = TypeVar("S", bound=SupervisedConfig)

PREDICTIONS = "test_predictions.csv"
FEWEST_SCORED = 2


class SupervisedProblem(TableProblem[S]):
    """Predicts a target. Test rows are held out first, and serve only to measure the model."""

    classes_only: ClassVar[bool] = False
    """Whether the target is always read as classes."""
    file_names: ClassVar[tuple[str, ...]] = (PREDICTIONS,)

    test: Samples
    _folds: "tuple[SupervisedProblem[S], ...]" = ()
    """Under cross-validation, this problem on each fold's rows."""
    _fold_model: TableModel
    _assessed: tuple[TableModel, Assessment] | None = None

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        return self.samples.classes

    def calibration_scores(self, result: Result, predictor: Any, rng: Rng) -> Scored | None:
        """By default the training rows calibrate a predictor that has no `probabilities`."""
        if callable(getattr(predictor, "probabilities", None)):
            return None
        return scores_on(predictor, self.samples)

    def measure(self, result: Result) -> dict[str, Any]:
        assessment, train = self._assessment(result), self.samples.unweighted
        metrics = assessment.metrics()
        if assessment.part == "test":
            scores = scores_of(guesses_of(result.model, train.X), train)
            metrics |= {f"train_{name}": value for name, (value, _) in scores.items()}
        metrics |= {"train_rows": len(train), "test_rows": self._test_rows}
        return metrics | ({"folds": len(self._folds)} if self._folds else {})

    def notes(self, result: Result) -> list[str]:
        notes = super().notes(result)
        if self._reads_table and result.metrics:
            assessment = self._assessment(result)
            notes += verdicts(assessment.guesses, assessment.rows) if self._tests else []
        return notes

    def panels(self, result: Result) -> Iterator[Panel]:
        if not self._reads_table:
            own = guesses_of(result.model, self.samples.X)
            yield panels.quality_panel(own.predictions, self.samples, "training", self.target_name)
            return
        assessment = self._assessment(result)
        if self._tests:
            tested = [(model, test) for model, _, test in self._tested(result)]
            if rises := importances(tested, self._measuring()):
                yield from panels.importance_panels(rises, bool(self.samples.classes))
        yield from panels.assessment_panels(assessment, self.target_name)

    def file_text(self, name: str, result: Result) -> str:
        if name != PREDICTIONS:
            raise PluginError(f"{type(self).__name__} needs a method `file_text` for {name}.")
        if not (self._reads_table and self._tests):
            return "row,prediction,actual\n"
        assessment = self._assessment(result)
        columns = assessment.columns(result.model)
        columns |= {"fold": assessment.folds} if self._folds else {}
        assert assessment.rows.rows is not None
        order = np.argsort(assessment.rows.rows)
        in_order = {name: column[order] for name, column in columns.items()}
        return self.rows_as_csv(assessment.rows.rows[order], in_order)

    def _trials(self) -> Iterator[tuple[Problem[Any], str, Callable[[Result], None]]]:
        def keep_model(fold: SupervisedProblem[S], result: Result) -> None:
            fold._fold_model = fold.model(result)

        for number, fold in enumerate(self._folds, 1):
            yield fold, f"fold {number} of {len(self._folds)}", partial(keep_model, fold)

    @property
    def _test_rows(self) -> int:
        return sum(len(problem.test) for problem in self._folds or [self])

    @property
    def _tests(self) -> bool:
        return self._test_rows >= FEWEST_SCORED

    def _tested(self, result: Result) -> list[tuple[TableModel, Samples, Samples]]:
        if self._folds:
            return [(f._fold_model, f.samples, f.test) for f in self._folds if len(f.test)]
        return [(result.model, self.samples, self.test)]

    def _assessment(self, result: Result) -> Assessment:
        if self._assessed is None or self._assessed[0] is not result.model:
            trials, part = self._tested(result), "test"
            if not self._tests:
                trials, part = [(result.model, self.samples, self.samples.unweighted)], "train"
            found = Assessment.of(trials, part, self.config.scale, self._measuring())
            self._assessed = result.model, found
        return self._assessed[1]

    def _take(self, table: Table, rng: Rng) -> None:
        config, self._folds, self._assessed = self.config, (), None
        marks, group = (
            None if name is None else table.column(name)
            for name in (config.split_column, config.group)
        )
        if marks is not None:
            self.refuse_unused("beside a split column", "test_size", "split", "folds", "group")
        if config.folds:
            self.refuse_unused("beside folds, which test every row", "test_size", "split")
        target = self._target_column(table, marks or group)
        columns = self._assign_roles(table, target, marks, group, config.reading_version > 2)
        task = "classification" if self.classes_only else config.task
        divider = Divider(table, columns, target, config, task, self.missing)
        self._learn_from(divider.once(rng))
        if config.folds:
            self._folds = tuple(map(self._on_fold, divider.in_folds(config.folds, rng)))
        self._notes += [*divider.notes, *self._notes_on_the_test()]
        self._notes += notes_on_leaks(self.samples, self.terms, target.name, self._measuring())

    def _learn_from(self, division: Division) -> None:
        self.inputs, self.samples, self.test = division.inputs, division.train, division.test

    def _on_fold(self, division: Division) -> Self:
        """Made before `set_up`, so that it holds nothing that was worked out from other rows."""
        fold = copy(self)
        fold._reads_table, fold.identifiers = False, {}
        fold._learn_from(division)
        return fold

    def _notes_on_the_test(self) -> Iterator[str]:
        config = self.config
        if self._folds:
            yield (
                f"The test scores are those of {len(self._folds)} models, each on the fold that it "
                "did not see. The saved model has then learnt from all rows."
            )
        if 0 < len(self.test) < FEWEST_SCORED:
            yield "One test row is too few for a score, so those given are on the training rows."
        if self.test.groups is not None and len(np.unique(self.test.groups)) == 1:
            yield "Only one group was tested, which gives no interval. Test them all with --folds."
        if config.balance:
            yield "The classes weigh equally, so probabilities are as if they were equally common."
        dates = [source.column for source in self.terms.sources if source.is_date]
        if dates and self._tests and config.split == "shuffled" and config.split_column is None:
            yield (
                f"{dates[0]!r} is an input, and test rows lie among training rows in time. To see "
                "how the model does on later dates, sort the rows by it and give --split ordered."
            )

    def _target_column(self, table: Table, marks: Column | None) -> Column:
        """`marks` is the column that decides the split."""
        if self.classes_only and self.config.task == "regression":
            raise UsageError(
                f"{self.name} predicts classes only, so the task cannot be regression."
            )
        if self.config.target is not None:
            column = table.column(self.config.target)
        else:
            column = next((c for c in reversed(table.columns) if c is not marks), table.columns[-1])
            self._notes.append(f"The target is the last column, {column.name!r}.")
        if column is marks:
            role = "split" if self.config.group is None else "group"
            raise UsageError(f"{column.name!r} cannot be both the target and the {role} column.")
        return column
