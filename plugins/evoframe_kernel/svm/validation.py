"""Cross-validating a machine's settings. Slow to import: import it late."""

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
"""By how many of these fewer columns must beat all of them in the survey."""
SOFTNESS = 0.3
"""The margin over which a row goes from right to wrong, as a share of the fold's mean margin."""
MAJORITY, SOFTNESS_WITH_MAJORITY = 0.7, 0.1
"""Where one class has this share of the rows, answering it always makes the fewest close calls."""
FIRST_GUESSES = (3, 0.7), (1, 0.7), (10, 0.7), (100, 0.7), (3, 0.45), (3, 0.25), (10, 2), (100, 2)
"""C and the common width."""


class Validation:
    """The folds that every candidate meets. `columns` says which column each input is from."""

    def __init__(self, rows: Samples, scaler: Scaler, columns: Ints, rng: Rng) -> None:
        self.X, self.y, self.scaler, self.columns = scaler.scale(rows.X), rows.y, scaler, columns
        self.folds = rows.for_cross_validation(FOLDS, rng)
        self.distinct_share = rows.distinct / len(rows)
        has_majority = np.bincount(rows.y).max() > MAJORITY * len(rows)
        self.softness = SOFTNESS_WITH_MAJORITY if has_majority else SOFTNESS
        self.variances = self.X.var(axis=0)

    def errors(self, candidate: Candidate, folds: Sequence[Mask] | None = None) -> Floats:
        """For each held-out row, 1 if it is wrong and 0 if right. A close call counts in part."""
        kept, widths = self._widths(candidate)
        rows = self.X[:, kept] / widths
        kernel, errors = gaussians(rows, rows), []
        for held in folds or self.folds:
            train, y = np.flatnonzero(~held), self.y[held]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                solver = SVC(C=candidate["C"], kernel="precomputed", random_state=0)
                solver.fit(kernel[np.ix_(train, train)], self.y[train])
            duels = OneVsOne.of(solver)
            margins = duels.least_margins(kernel[np.ix_(held, train[solver.support_])])
            own = y[:, None] == duels.classes
            closest = margins[np.arange(len(y)), own.argmax(axis=1)]
            close = self.softness * np.abs(closest).mean() or 1.0
            errors += np.where(own.any(axis=1), expit(-closest / close), 1).tolist()
        return np.array(errors or [0.5])

    def survey(self, charge: float) -> Candidate:
        """A start: the most relevant columns, as many as validate best, all of one width.

        Each fold ranks the columns without its held-out rows. Otherwise few columns would always
        seem better than many.
        """
        total = int(self.columns.max()) + 1

        def tuned(kept: Mask) -> Candidate:
            even = {"stretch": np.ones(total), "kept": kept}
            guesses = [{"C": C, "width": width} | even for C, width in FIRST_GUESSES]
            return min(guesses, key=lambda guess: self.errors(guess).mean())

        def cost(count: int) -> float:
            pairs = zip(places, self.folds, strict=True)
            errors = [self.errors(whole | {"kept": own < count}, [held]) for own, held in pairs]
            rise = np.concatenate(errors) - usual
            chance = STANDARD_ERRORS * rise.std() / np.sqrt(len(rise) * self.distinct_share)
            return float(rise.mean() + chance) + charge * count

        whole = tuned(np.ones(total, bool))
        if not self.folds:
            return whole
        usual, places = self.errors(whole), [self._places(~held) for held in self.folds]
        count = min(np.unique(np.geomspace(1, total, 12).round()).tolist(), key=cost)
        return whole if count == total else tuned(self._places(np.ones(len(self.y), bool)) < count)

    def machine(self, candidate: Candidate, rows: Samples) -> Machine:
        kept, widths = self._widths(candidate)
        solver = SVC(C=candidate["C"], gamma=0.5, random_state=0)
        solver.fit(self.scaler.scale(rows.X)[:, kept] / widths, rows.y)
        vectors, widths = rows.X[solver.support_][:, kept], widths * self.scaler.deviation[kept]
        return Machine(kept, widths, vectors, OneVsOne.of(solver), float(candidate["C"]))

    def _widths(self, candidate: Candidate) -> tuple[Ints, Floats]:
        """The inputs kept, and their widths. These grow with the inputs, as distances do."""
        kept = np.flatnonzero(kept_columns(candidate)[self.columns])
        stretch = candidate["stretch"][self.columns[kept]]
        spread = np.sqrt(np.sum(self.variances[kept] / stretch**2)) or 1.0
        return kept, candidate["width"] * spread * stretch

    def _places(self, rows: Mask) -> Ints:
        """Each column's place by relevance, from 0."""
        # A row's own copies would be its nearest neighbours.
        once = np.flatnonzero(rows)[np.sort(np.unique(self.X[rows], True, axis=0)[1])]
        by_column = np.bincount(self.columns, relevance(self.X[once], self.y[once]))
        return np.argsort(np.argsort(-by_column, kind="stable"))
