"""Cross-validation of an SVM's hyperparameters. Slow to import: import it late."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC

from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.learn import Samples, Scaler
from evoframe_kernel.gaussians import gaussians
from evoframe_kernel.svm.genome import Candidate, kept_columns
from evoframe_kernel.svm.machine import Machine, OneVsOne
from evoframe_kernel.svm.relevance import relevance

FOLDS = 5
STANDARD_ERRORS = 2
"""At the start, a subset of the columns must beat all columns by this many standard errors."""
SOFTNESS = 0.3
"""The scale of the sigmoid that smooths the 0/1 error, as a fraction of the fold's mean
|margin|."""
MAJORITY, SOFTNESS_WITH_MAJORITY = 0.7, 0.1
"""If one class has over this share of the rows, the sigmoid is sharper. A soft one would reward
always predicting that class, which has the fewest small margins."""
FIRST_GUESSES = (3, 0.7), (1, 0.7), (10, 0.7), (100, 0.7), (3, 0.45), (3, 0.25), (10, 2), (100, 2)
"""The pairs of C and the common width that are tried for the start."""


class Validation:
    """The folds on which every candidate is scored. `columns` maps each input to its column."""

    def __init__(self, rows: Samples, scaler: Scaler, columns: Ints, rng: Rng) -> None:
        self.X, self.y, self.scaler, self.columns = scaler.scale(rows.X), rows.y, scaler, columns
        self.folds = rows.for_cross_validation(FOLDS, rng)
        self.distinct_share = rows.distinct / len(rows)
        has_majority = np.bincount(rows.y).max() > MAJORITY * len(rows)
        self.softness = SOFTNESS_WITH_MAJORITY if has_majority else SOFTNESS
        self.variances = self.X.var(axis=0)

    def errors(self, candidate: Candidate, folds: Sequence[Mask] | None = None) -> Floats:
        """Each held-out row's error: 1 if wrong, 0 if right, and between for a small margin."""
        kept, widths = self._widths(candidate)
        rows = self.X[:, kept] / widths
        kernel, errors = gaussians(rows, rows), []
        for held in folds or self.folds:
            train, y = np.flatnonzero(~held), self.y[held]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                solver = SVC(C=candidate["C"], kernel="precomputed", random_state=0)
                solver.fit(kernel[np.ix_(train, train)], self.y[train])
            pairwise = OneVsOne.of(solver)
            margins = pairwise.least_margins(kernel[np.ix_(held, train[solver.support_])])
            own = y[:, None] == pairwise.classes
            own_margins = margins[np.arange(len(y)), own.argmax(axis=1)]
            scale = self.softness * np.abs(own_margins).mean() or 1.0
            errors += np.where(own.any(axis=1), expit(-own_margins / scale), 1).tolist()
        return np.array(errors or [0.5])

    def first_candidate(self, parsimony: float) -> Candidate:
        """The first candidate: the best number of top-ranked columns, all with the same width.

        Each fold ranks the columns without its held-out rows. Otherwise selection bias would always
        favour few columns.
        """
        total = int(self.columns.max()) + 1

        def tuned(kept: Mask) -> Candidate:
            even = {"stretch": np.ones(total), "kept": kept}
            guesses = [{"C": C, "width": width} | even for C, width in FIRST_GUESSES]
            return min(guesses, key=lambda guess: self.errors(guess).mean())

        def cost(count: int) -> float:
            pairs = zip(ranks, self.folds, strict=True)
            errors = [
                self.errors(all_columns | {"kept": own < count}, [held]) for own, held in pairs
            ]
            increase = np.concatenate(errors) - baseline
            uncertainty = (
                STANDARD_ERRORS * increase.std() / np.sqrt(len(increase) * self.distinct_share)
            )
            return float(increase.mean() + uncertainty) + parsimony * count

        all_columns = tuned(np.ones(total, bool))
        if not self.folds:
            return all_columns
        baseline, ranks = self.errors(all_columns), [self._ranks(~held) for held in self.folds]
        count = min(np.unique(np.geomspace(1, total, 12).round()).tolist(), key=cost)
        return (
            all_columns
            if count == total
            else tuned(self._ranks(np.ones(len(self.y), bool)) < count)
        )

    def machine(self, candidate: Candidate, rows: Samples) -> Machine:
        """An SVM with the candidate's hyperparameters, fitted on these rows."""
        kept, widths = self._widths(candidate)
        solver = SVC(C=candidate["C"], gamma=0.5, random_state=0)
        solver.fit(self.scaler.scale(rows.X)[:, kept] / widths, rows.y)
        vectors, widths = rows.X[solver.support_][:, kept], widths * self.scaler.deviation[kept]
        return Machine(kept, widths, vectors, OneVsOne.of(solver), float(candidate["C"]))

    def _widths(self, candidate: Candidate) -> tuple[Ints, Floats]:
        """The inputs kept, and their widths, which grow with the inputs' count as distances do."""
        kept = np.flatnonzero(kept_columns(candidate)[self.columns])
        stretch = candidate["stretch"][self.columns[kept]]
        spread = np.sqrt(np.sum(self.variances[kept] / stretch**2)) or 1.0
        return kept, candidate["width"] * spread * stretch

    def _ranks(self, rows: Mask) -> Ints:
        """Each column's rank by relevance, from 0."""
        # Drop duplicates, which would be each other's nearest neighbours.
        distinct = np.flatnonzero(rows)[np.sort(np.unique(self.X[rows], True, axis=0)[1])]
        by_column = np.bincount(self.columns, relevance(self.X[distinct], self.y[distinct]))
        return np.argsort(np.argsort(-by_column, kind="stable"))
