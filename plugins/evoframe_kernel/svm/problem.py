"""The problem `svm`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

import evoframe as ef
from evoframe import learn
from evoframe.arrays import Rng
from evoframe.report import Panel
from evoframe_kernel.gaussians import check_magnitude
from evoframe_kernel.svm.genome import Candidate, Hyperparameters, kept_columns
from evoframe_kernel.svm.machine import Machine
from evoframe_kernel.svm.panels import widths_panel

if TYPE_CHECKING:
    from evoframe_kernel.svm.validation import Validation

MAX_CLASSES = 200
CALIBRATION_ROWS = 6000
CHANGE_PENALTY = 0.2
"""The penalty for each change from the start. It is divided by √(distinct validation rows).

Among so many choices, some improve the validation error by chance, and would do worse on new rows.
"""


class SVMConfig(learn.SupervisedConfig):
    parsimony: float = Field(
        0.0002, ge=0, le=1, description="The penalty for each column kept; 0 for none"
    )
    search_rows: int = Field(
        1000,
        ge=10,
        le=5000,
        description="Search on a sample of this many rows, if there are more",
    )
    fit_rows: int = Field(
        30_000,
        ge=10,
        description="Fit the final SVM on a sample of this many rows, if there are more",
    )


class SupportVectors(learn.SupervisedProblem[SVMConfig]):
    """Evolve a support vector machine's C, its features and their widths, to classify rows.

    This is the problem `svm`. It also takes the options of every supervised table problem, such as
    `data`, `target` and `test_size`. A run's `result.model.predictor` is a `Machine`.

    Parameters
    ----------
    parsimony : float
        The penalty for each column that is kept. 0 switches it off.
    search_rows : int
        If there are more rows than this, the search uses a sample of this many.
    fit_rows : int
        If there are more rows than this, the final SVM is fitted on a sample of this many.

    Examples
    --------
    >>> problem = SupportVectors(data="sklearn:iris")
    >>> ef.run(problem, max_evaluations=5, seed=1).metrics["test_accuracy"] > 0.85
    True
    """

    name = "svm"
    classes_only = True
    predictor_type = Machine

    validation: Validation
    start: Candidate

    def set_up(self, rng: Rng) -> None:
        from evoframe_kernel.svm.validation import Validation

        config, samples = self.config, self.samples
        if len(samples.classes) > MAX_CLASSES:
            raise ef.UsageError(
                f"The target has {len(samples.classes):,} classes, and svm takes {MAX_CLASSES} at "
                "most. Check the target, or use rbf if it holds quantities."
            )
        check_magnitude(samples.X)
        sizes = [len(inputs) for inputs in self.terms.columns().values()]
        columns = np.repeat(range(len(sizes)), sizes)
        scaler = learn.Scaler.fit(samples.X, keep_indicators=True)
        # A one-hot column with filled missing values is not all 0s and 1s, but stays unscaled too.
        scaler.deviation[[source.category is not None for source in self.terms.sources]] = 1
        for index, source in enumerate(self.terms.sources):
            # A binary column's values end up as far apart as two one-hot categories: √2.
            if source.is_flag:
                distance = 1 if source.category is not None else np.sqrt(2)
                scaler.deviation[index] = np.ptp(samples.X[:, index]) / distance or 1
        searched = samples.at_most(config.search_rows, rng)
        self.validation = Validation(searched, scaler, columns, rng)
        self.start = self.validation.first_candidate(config.parsimony)
        self._final_rows = samples.at_most(config.fit_rows, rng)

    def encoding(self) -> Hyperparameters:
        return Hyperparameters.around(self.start)

    def evaluate_one(self, candidate: Candidate) -> float:
        kept, errors = kept_columns(candidate), self.validation.errors(candidate)
        changes = np.sum(kept != self.start["kept"]) + np.sum(np.log(candidate["stretch"]) ** 2)
        penalty = CHANGE_PENALTY * changes / np.sqrt(len(errors) * self.validation.distinct_share)
        return float(errors.mean() + self.config.parsimony * kept.sum() + penalty)

    def defaults(self) -> dict[str, Any]:
        return {"algorithm": "ega", "population": 12, "max_evaluations": 200}

    def predictor(self, result: ef.Result) -> Machine:
        return self.validation.machine(result.best, self._final_rows)

    def calibration_scores(self, result: ef.Result, predictor: Any, rng: Rng) -> learn.Scored:
        fit = partial(self.validation.machine, result.best)
        return learn.held_out_scores(fit, self._final_rows.at_most(CALIBRATION_ROWS, rng), rng)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        machine, kept = result.model.predictor, kept_columns(result.best)
        sizes = {"features_kept": int(kept.sum()), "support_vectors": len(machine.vectors)}
        return super().measure(result) | sizes | {"C": machine.C}

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result)
        searched, fitted = len(self.validation.y), len(self._final_rows)
        if min(searched, fitted) < len(self.samples):
            rows = "weighted rows" if self.config.balance else "training rows"
            notes.append(
                f"Of {len(self.samples):,} {rows}, the search saw {searched:,} "
                f"(search_rows), and the machine was fitted on {fitted:,} (fit_rows)."
            )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        yield from super().panels(result)
        yield widths_panel(result.model.predictor, self.terms)
