"""The saved model of `svm`. It answers without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe_kernel.gaussians import gaussians, in_blocks


@dataclass(frozen=True)
class OneVsOne:
    """A two-class machine for each pair of classes, laid out as LIBSVM does."""

    classes: Ints
    counts: Ints
    """Each class's support vectors, which are in the order of the classes."""
    weights: Floats
    """For each other class, each support vector's weight against it."""
    biases: Floats

    @classmethod
    def of(cls, solver: Any) -> Self:
        """From a fitted `SVC`, which turns the signs round when there are two classes."""
        sign = -1 if len(solver.classes_) == 2 else 1
        counts = solver.n_support_.astype(np.int64)
        return cls(solver.classes_, counts, sign * solver.dual_coef_, sign * solver.intercept_)

    def margins(self, kernel: Floats) -> Floats:
        """By how much class i beats class j, at [row, i, j], given rows × support vectors."""
        ends, size = np.cumsum(self.counts), len(self.classes)
        spans = map(slice, ends - self.counts, ends)
        sums = np.stack([kernel[:, own] @ self.weights[:, own].T for own in spans], axis=1)
        first, second = np.nonzero(np.less.outer(range(size), range(size)))
        margins = np.zeros((len(kernel), size, size))
        margins[:, first, second] = (
            sums[:, first, second - 1] + sums[:, second, first] + self.biases
        )
        return margins - margins.transpose(0, 2, 1)

    def least_margins(self, kernel: Floats) -> Floats:
        itself = np.eye(len(self.classes), dtype=bool)
        least: Floats = np.where(itself, np.inf, self.margins(kernel)).min(axis=2)
        return least

    def scores(self, kernel: Floats) -> Floats:
        """The duels that each class wins. Its margins add up to a third, to break ties.

        With one duel, the margins themselves.
        """
        margins = self.margins(kernel)
        total: Floats = margins.sum(axis=2)
        if len(self.classes) == 2:
            return total
        scores: Floats = (margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
        return scores


@dataclass(frozen=True)
class Machine:
    kept: Ints
    """The inputs that it reads. `widths` and `vectors` have a column for each."""
    widths: Floats
    vectors: Floats
    duels: OneVsOne
    C: float

    def scores(self, X: Floats) -> Floats:
        return self._by_kernel(self.duels.scores, X)

    def class_scores(self, X: Floats) -> Floats:
        """Each class's margin in its closest duel, from which probabilities are made."""
        scores = np.full((len(X), self.duels.classes.max() + 1), -np.inf)
        scores[:, self.duels.classes] = self._by_kernel(self.duels.least_margins, X)
        return scores

    def _by_kernel(self, reading: Callable[[Floats], Floats], X: Floats) -> Floats:
        vectors = self.vectors / self.widths

        def of(rows: Floats) -> Floats:
            return reading(gaussians(rows[:, self.kept] / self.widths, vectors))

        return in_blocks(of, X, len(vectors) + len(self.duels.classes) ** 2)

    def predict(self, X: Floats) -> Array:
        answers: Array = self.duels.classes[self.scores(X).argmax(axis=1)]
        return answers
