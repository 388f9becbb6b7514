"""The saved model of `svm`. It predicts without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evoframe.arrays import Array, Floats, Ints
from evoframe_kernel.gaussians import gaussians, in_blocks


@dataclass(frozen=True)
class OneVsOne:
    """A binary SVM for each pair of classes, in LIBSVM's layout."""

    classes: Ints
    counts: Ints
    """How many support vectors each class has. The vectors are sorted by class."""
    weights: Floats
    """The dual coefficients, as in `SVC.dual_coef_`."""
    biases: Floats

    @classmethod
    def of(cls, solver: Any) -> Self:
        """From a fitted `SVC`, which flips the signs when there are two classes."""
        sign = -1 if len(solver.classes_) == 2 else 1
        counts = solver.n_support_.astype(np.int64)
        return cls(solver.classes_, counts, sign * solver.dual_coef_, sign * solver.intercept_)

    def margins(self, kernel: Floats) -> Floats:
        """The margin of class i over class j at [row, i, j]. `kernel` is rows × support vectors."""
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
        """Each class's smallest margin over any other class."""
        itself = np.eye(len(self.classes), dtype=bool)
        least: Floats = np.where(itself, np.inf, self.margins(kernel)).min(axis=2)
        return least

    def scores(self, kernel: Floats) -> Floats:
        """Each class's one-vs-one votes, plus a term within ±1/3 from its margins to break ties.

        For two classes, the margins themselves.
        """
        margins = self.margins(kernel)
        total: Floats = margins.sum(axis=2)
        if len(self.classes) == 2:
            return total
        scores: Floats = (margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
        return scores


@dataclass(frozen=True)
class Machine:
    """A fitted support vector machine with a Gaussian kernel and a width for each input.

    A run of `svm` leaves one in `result.model.predictor`. It takes scaled inputs.

    Parameters
    ----------
    kept : array of int
        The indices of the inputs that it uses.
    widths : array of shape (kept,)
        The kernel width of each of those inputs.
    vectors : array of shape (support vectors, kept)
        The support vectors.
    duels : OneVsOne
        The coefficients of the binary SVM for each pair of classes.
    C : float
        The regularisation parameter that it was fitted with.

    Examples
    --------
    >>> model = ef.run("svm", data="sklearn:iris", max_evaluations=1, seed=1).model
    >>> model.predictor.predict(model.matrix("sklearn:iris")[:3]).tolist()
    [0, 0, 0]
    """

    kept: Ints
    widths: Floats
    vectors: Floats
    duels: OneVsOne
    C: float

    def scores(self, X: Floats) -> Floats:
        return self._by_kernel(self.duels.scores, X)

    def class_scores(self, X: Floats) -> Floats:
        """Each class's smallest one-vs-one margin, from which probabilities are calibrated."""
        scores = np.full((len(X), self.duels.classes.max() + 1), -np.inf)
        scores[:, self.duels.classes] = self._by_kernel(self.duels.least_margins, X)
        return scores

    def _by_kernel(self, score: Callable[[Floats], Floats], X: Floats) -> Floats:
        vectors = self.vectors / self.widths

        def block_scores(rows: Floats) -> Floats:
            return score(gaussians(rows[:, self.kept] / self.widths, vectors))

        return in_blocks(block_scores, X, len(vectors) + len(self.duels.classes) ** 2)

    def predict(self, X: Floats) -> Array:
        predictions: Array = self.duels.classes[self.scores(X).argmax(axis=1)]
        return predictions
