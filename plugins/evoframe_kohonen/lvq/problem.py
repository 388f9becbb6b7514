"""The problem `lvq`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveInt

import evoframe as ef
from evoframe.arrays import Floats, Ints, Rng
from evoframe.learn import (
    Samples,
    Scored,
    SupervisedConfig,
    SupervisedProblem,
    held_out_scores,
    scores_on,
)
from evoframe.report import Panel
from evoframe_kohonen.lvq.codebook import Codebook
from evoframe_kohonen.lvq.genome import Candidate, Prototypes, split_batch
from evoframe_kohonen.lvq.stretch import stretch_of
from evoframe_kohonen.points import check_size
from evoframe_kohonen.rows import extent
from evoframe_kohonen.scaling import Float32Scaler
from evoframe_kohonen.training import Trainer, evolution_limits, unfinished_note

if TYPE_CHECKING:
    from evoframe_kohonen.lvq.training_set import TrainingSet

LEARNING_RATE, STEEPNESS = 0.1, 20.0
"""The defaults of glvq, both as an algorithm and as the local search."""
METRIC_RATE = 0.1
DEFAULT_PROTOTYPES, DEFAULT_PER_CLASS = 10, 3
MAX_PROTOTYPES = 10_000
LOCAL_EPOCHS, FOLD_EPOCHS = 3, 20
ROWS_PER_COORDINATE = 2
"""With more rows per coordinate than this, overfitting is small enough to calibrate on the training
rows."""
EVOLUTION_WORK = 5e9
"""The default budget of evolution, in rows × prototypes × features × evaluations."""


class PrototypesConfig(SupervisedConfig):
    prototypes: int | None = Field(
        None,
        ge=2,
        le=MAX_PROTOTYPES,
        description="How many prototypes in all; by default 3 per class, and at least 10",
    )
    epochs: PositiveInt | None = Field(
        None, description="The passes of lvq1, glvq or gmlvq over the rows; by default up to 40"
    )


class VectorQuantisation(SupervisedProblem[PrototypesConfig]):
    """Classify a table's rows by the nearest of a few prototypes, which read like typical rows.

    This is the problem `lvq`. It also takes the options of every supervised table problem, such as
    `data`, `target` and `test_size`. A run's `result.model.predictor` is a `Codebook`.

    Parameters
    ----------
    prototypes : int, optional
        The total number of prototypes. By default 3 for each class, and at least 10.
    epochs : int, optional
        The number of passes over the rows. By default up to 40.

    Examples
    --------
    >>> problem = VectorQuantisation(data="sklearn:iris", prototypes=6)
    >>> ef.run(problem, seed=1).metrics["test_accuracy"] > 0.85
    True
    """

    name = "lvq"
    usual_algorithm = "glvq"
    classes_only = True
    predictor_type = Codebook
    missing = "half"

    count: int
    """How many prototypes there are."""
    training_set: TrainingSet

    def set_up(self, rng: Rng) -> None:
        from evoframe_kohonen.lvq.starts import class_centres, prototype_classes
        from evoframe_kohonen.lvq.training_set import TrainingSet

        X, y = np.asarray(self.samples.X, np.float64), self.samples.y.astype(np.int64)
        sizes = np.bincount(y)
        self.count = self._prototype_count(int(np.count_nonzero(sizes)))
        low, high = extent(X)
        self._scaler = Float32Scaler.fit(X, low, high)
        is_stretched = self.inputs and self.config.scale == "standard" and not self.from_format_1
        self._stretch = stretch_of(self.samples, self.terms) if is_stretched else None
        scaler = self._scaler if self._stretch is None else self._scaler.stretched(self._stretch)
        # The best decision boundaries often come from prototypes that lie outside the data.
        bounds = np.array([low - (high - low), high + (high - low)])
        self.training_set = TrainingSet(scaler.scale(X), y, scaler, scaler.scale(bounds))
        classes = prototype_classes(sizes, self.count)
        start = scaler.unscale(class_centres(self.training_set.X, y, classes, rng)).clip(low, high)
        self._encoding = Prototypes(start, bounds[0], bounds[1], classes.tolist())

    def encoding(self) -> Prototypes:
        return self._encoding

    def evaluate_one(self, candidate: Candidate) -> float:
        return self._training_set_for(candidate).score(candidate)

    def improve(self, batch: Candidate, seeds: Ints) -> tuple[list[Candidate], Floats]:
        """Local search: a few epochs of glvq at a random rate and steepness, undone if worse."""
        pairs = zip(split_batch(batch), map(np.random.default_rng, seeds), strict=True)
        scores, improved = zip(*(self._improve_one(*pair) for pair in pairs), strict=True)
        return list(improved), np.array(scores)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Any]:
        if not isinstance(algorithm, Trainer):
            self.refuse_unused(f"under {algorithm.name}; lvq1, glvq and gmlvq take it", "epochs")
        return {}

    def defaults(self) -> dict[str, Any]:
        work = self.samples.X.size * self.count
        return {"algorithm": self.usual_algorithm, **evolution_limits(EVOLUTION_WORK / work)}

    def predictor(self, result: ef.Result) -> Codebook:
        best: Candidate = result.best
        labels, n_classes = self._training_set_for(best).classes(best), len(self.samples.classes)
        stretch = self._stretch if "classes" in best else None
        return Codebook(best["prototypes"], labels, n_classes, best.get("projection"), stretch)

    def calibration_scores(self, result: ef.Result, predictor: Codebook, rng: Rng) -> Scored:
        """Prototypes can overfit a small table, so in that case each fold trains its own."""
        from evoframe_kohonen.lvq.starts import class_centres, prototype_classes

        learnt = predictor.projection
        size = predictor.prototypes.size + (0 if learnt is None else learnt.size)
        if "classes" not in result.best or self.samples.distinct > ROWS_PER_COORDINATE * size:
            return scores_on(predictor, self.samples)
        scaler = self.training_set.scaler

        def fit(rows: Samples) -> Codebook:
            fold = replace(self.training_set, X=scaler.scale(rows.X), y=rows.y.astype(np.int64))
            classes = prototype_classes(np.bincount(fold.y), min(self.count, len(rows)))
            start = scaler.unscale(class_centres(fold.X, fold.y, classes, rng))
            order = _shuffled_epochs(len(rows), FOLD_EPOCHS, rng)
            rates = np.linspace(LEARNING_RATE, 0, len(order))
            first = {"prototypes": start, "classes": classes}
            if learnt is None:
                moved = fold.glvq(first, order, rates, STEEPNESS)
            else:
                first["projection"] = self._encoding.with_projection(len(learnt)).first_projection
                moved = fold.gmlvq(first, order, rates, STEEPNESS, METRIC_RATE)
            metric = moved.get("projection"), self._stretch
            return Codebook(moved["prototypes"], classes, predictor.n_classes, *metric)

        return held_out_scores(fit, self.samples, rng)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        partitions = result.model.predictor.partitions(self.samples.unweighted)
        by_prototype = {"purity": partitions.purity, "partition_rows": partitions.sizes}
        return super().measure(result) | by_prototype

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result) + unfinished_note(result)
        if result.algorithm == "vq":
            sizes = result.model.predictor.partitions(self.samples).sizes
            if 2 * np.count_nonzero(sizes) <= len(sizes):
                notes.append(
                    f"The partitions collapsed: {np.count_nonzero(sizes == 0)} of {len(sizes)} are "
                    f"empty, and one holds {sizes.max() / sizes.sum():.0%} of the rows. glvq, or "
                    "vq without the penalty, makes better use of the prototypes."
                )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        from evoframe_kohonen.lvq.panels import prototype_panels

        yield from super().panels(result)
        codebook = result.model.predictor
        yield from prototype_panels(codebook, self.samples.unweighted, self.terms, self.target_name)

    def _training_set_for(self, candidate: Candidate) -> TrainingSet:
        """vq ignores the classes, so it does not use the stretch, which is computed from them."""
        if "classes" in candidate or self._stretch is None:
            return self.training_set
        return replace(self.training_set, X=self._scaler.scale(self.samples.X), scaler=self._scaler)

    def _improve_one(self, candidate: Candidate, rng: Rng) -> tuple[float, Candidate]:
        order = _shuffled_epochs(len(self.samples), LOCAL_EPOCHS, rng)
        rates = np.linspace(LEARNING_RATE * 10 ** rng.uniform(-1, 0.5), 0, len(order))
        moved = self.training_set.glvq(candidate, order, rates, STEEPNESS * 2 ** rng.uniform(-2, 1))
        moved["prototypes"] = moved["prototypes"].clip(
            self._encoding.least, self._encoding.greatest
        )
        return min(
            ((self.training_set.score(each), each) for each in (moved, candidate)),
            key=lambda s: s[0],
        )

    def _prototype_count(self, classes: int) -> int:
        rows, features = self.samples.X.shape
        count = self.config.prototypes or min(
            max(DEFAULT_PROTOTYPES, DEFAULT_PER_CLASS * classes), rows
        )
        if not classes <= count <= rows:
            raise ef.UsageError(
                f"prototypes={count} does not fit: give at least one for each of the "
                f"{classes:,} classes, and no more than the {rows:,} training rows."
            )
        check_size(count, features, "prototypes")
        return count


def _shuffled_epochs(rows: int, epochs: int, rng: Rng) -> Ints:
    return np.concatenate([rng.permutation(rows) for _ in range(epochs)])
