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
from evoframe_kernel.gaussians import refuse_huge
from evoframe_kernel.svm.genome import Candidate, Settings, kept_columns
from evoframe_kernel.svm.machine import Machine
from evoframe_kernel.svm.panels import widths_panel

if TYPE_CHECKING:
    from evoframe_kernel.svm.validation import Validation

MOST_CLASSES = 200
CALIBRATION_ROWS = 6000
DOUBT = 0.2
"""What a column's departure from the start costs, times the root of the rows validated.

Among so many choices some gain by chance, and a search that took them would do worse on new rows.
"""


class SVMConfig(learn.SupervisedConfig):
    parsimony: float = Field(
        0.0002, ge=0, le=1, description="The charge for each column kept; 0 for none"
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
        description="Fit the final machine on a sample of this many, if there are more",
    )


class SupportVectors(learn.SupervisedProblem[SVMConfig]):
    """Evolve a support vector machine's C, its features and their widths, to classify rows."""

    name = "svm"
    classes_only = True
    predictor_type = Machine

    validation: Validation
    start: Candidate

    def set_up(self, rng: Rng) -> None:
        from evoframe_kernel.svm.validation import Validation

        config, samples = self.config, self.samples
        if len(samples.classes) > MOST_CLASSES:
            raise ef.UsageError(
                f"The target has {len(samples.classes):,} classes, and svm takes {MOST_CLASSES} at "
                "most. Check the target, or use rbf if it holds quantities."
            )
        refuse_huge(samples.X)
        sizes = [len(inputs) for inputs in self.terms.columns().values()]
        columns = np.repeat(range(len(sizes)), sizes)
        scaler = learn.Scaler.fit(samples.X, keep_indicators=True)
        # A category with filled gaps is not all 0s and 1s, but must be left as it is too.
        scaler.deviation[[source.category is not None for source in self.terms.sources]] = 1
        for place, source in enumerate(self.terms.sources):
            if source.is_flag:  # its values lie as far apart as two categories, however it is spelt
                columns_apart = 1 if source.category is not None else np.sqrt(2)
                scaler.deviation[place] = np.ptp(samples.X[:, place]) / columns_apart or 1
        searched = samples.at_most(config.search_rows, rng)
        self.validation = Validation(searched, scaler, columns, rng)
        self.start = self.validation.survey(config.parsimony)
        self._last_rows = samples.at_most(config.fit_rows, rng)

    def encoding(self) -> Settings:
        return Settings.around(self.start)

    def evaluate_one(self, candidate: Candidate) -> float:
        kept, errors = kept_columns(candidate), self.validation.errors(candidate)
        changes = np.sum(kept != self.start["kept"]) + np.sum(np.log(candidate["stretch"]) ** 2)
        doubt = DOUBT * changes / np.sqrt(len(errors) * self.validation.distinct_share)
        return float(errors.mean() + self.config.parsimony * kept.sum() + doubt)

    def defaults(self) -> dict[str, Any]:
        return {"algorithm": "ega", "population": 12, "max_evaluations": 200}

    def predictor(self, result: ef.Result) -> Machine:
        return self.validation.machine(result.best, self._last_rows)

    def calibration_scores(self, result: ef.Result, predictor: Any, rng: Rng) -> learn.Scored:
        fit = partial(self.validation.machine, result.best)
        return learn.held_out_scores(fit, self._last_rows.at_most(CALIBRATION_ROWS, rng), rng)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        machine, kept = result.model.predictor, kept_columns(result.best)
        sizes = {"features_kept": int(kept.sum()), "support_vectors": len(machine.vectors)}
        return super().measure(result) | sizes | {"C": machine.C}

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result)
        searched, fitted = len(self.validation.y), len(self._last_rows)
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
