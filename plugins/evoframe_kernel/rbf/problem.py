"""The problem `rbf`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

import evoframe as ef
from evoframe import learn
from evoframe.arrays import Floats, Ints, Rng
from evoframe.report import Panel
from evoframe_kernel.gaussians import check_magnitude
from evoframe_kernel.rbf.genome import Units
from evoframe_kernel.rbf.network import RBFNetwork
from evoframe_kernel.rbf.panels import centre_panels

if TYPE_CHECKING:
    from evoframe_kernel.rbf.objective import Objective

DEFAULT_CENTRES, DEFAULT_PER_CLASS = 10, 2
MAX_GENES = 200_000
MAX_CELLS = 20_000_000
"""The limit on rows × centres in the final fit of the output layer."""
LOCAL_STEPS, FOLD_STEPS = 15, 100
"""L-BFGS steps for each new candidate, and for the network of each calibration fold."""


class RBFConfig(learn.SupervisedConfig):
    centres: int | None = Field(
        None, ge=1, le=1000, description="How many centres; by default 2 per class, and at least 10"
    )
    norm: learn.NormOption = Field("auto", description="The loss to minimise; auto is mse")
    decay: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="The weight decay of the output layer; by default chosen by cross-validation",
    )
    descent: bool = Field(True, description="Improve each new candidate by gradient descent")
    search_rows: int = Field(
        5000, ge=10, description="Search on a sample of this many rows, if there are more"
    )


class RadialBasis(learn.SupervisedProblem[RBFConfig]):
    """Evolve the centres and widths of an RBF network, for classification or regression.

    This is the problem `rbf`. It also takes the options of every supervised table problem, such as
    `data`, `target` and `test_size`. A run's `result.model.predictor` is an `RBFNetwork`.

    Parameters
    ----------
    centres : int, optional
        The number of Gaussian units. By default 2 for each class, and at least 10.
    norm : str or callable
        The loss: "mse", "mae", "mee", "sae", "log_loss", or a function of the targets and the
        outputs. "auto" is "mse".
    decay : float, optional
        Weight decay: the penalty on the sum of squared output weights. By default it is chosen by
        cross-validation.
    descent : bool
        Improve each new candidate by gradient descent.
    search_rows : int
        If there are more rows than this, the search uses a sample of this many.

    Examples
    --------
    >>> problem = RadialBasis(data="sklearn:iris", centres=6, decay=0.001)
    >>> ef.run(problem, max_evaluations=10, seed=1).metrics["test_accuracy"] > 0.85
    True
    """

    name = "rbf"
    predictor_type = RBFNetwork

    objective: Objective

    def set_up(self, rng: Rng) -> None:
        from evoframe_kernel.rbf.objective import Objective, choose_decay

        config, samples = self.config, self.samples
        norm = "mse" if callable(config.norm) or config.norm == "auto" else config.norm
        learn.check_norm(norm, samples.classes)
        check_magnitude(samples.X)
        check_magnitude(samples.y)
        # One scale for all inputs, so that the units do not matter and distances keep their ratios.
        clipped = samples.X if self.from_format_1 else learn.tamed(samples.X)
        spread = np.sqrt(clipped.var(axis=0).sum())
        self._input_scaler = learn.Scaler(clipped.mean(axis=0), np.array(spread or 1.0))
        self._target_scaler = learn.Scaler.fit(
            samples.targets, keep_indicators=bool(samples.classes)
        )

        searched = samples.at_most(config.search_rows, rng)
        rows, self._true_targets = self._scaled(searched), searched.targets
        count = self._centre_count(len(rows))
        self._final_rows = samples.at_most(max(MAX_CELLS // count, config.search_rows), rng)
        offsets = (count + 1) * rows.targets.shape[1] if callable(config.norm) else 0
        self._genome = Units.among(rows, count, offsets)
        decay = config.decay
        if decay is None and norm == "sae":
            decay = 0.0  # whoever asks for the maximum error wants exactly that minimised
        elif decay is None:
            decay = choose_decay(
                rows, self._genome, "log_loss" if norm == "log_loss" else "mse", rng
            )
        self.objective = Objective(rows.X, rows.targets, norm, decay)
        self._calibration_seed = int(rng.integers(2**63))

    def encoding(self) -> Units:
        return self._genome

    def evaluate_one(self, genes: Floats) -> float:
        hidden, layer = self._layers(genes, self.objective)
        if callable(self.config.norm):
            outputs = self._target_scaler.unscale(hidden @ layer)
            return learn.score_by(self.config.norm, self._true_targets, outputs)
        return self.objective.error(hidden @ layer) + self.objective.penalty(layer)

    def descend(self, candidates: Floats, seeds: Ints) -> tuple[Floats, Floats]:
        """Local search: a few gradient steps on the centres and widths, undone if they do harm."""
        moved = candidates.copy()
        for genes in moved:
            units = self._genome.split(genes)[0]
            units[:] = self.objective.descend(units, self._genome, LOCAL_STEPS)
        before, after = (np.array([*map(self.evaluate_one, each)]) for each in (candidates, moved))
        undone = (before < after) | np.isnan(after)
        return np.where(undone[:, None], candidates, moved), np.fmin(before, after)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Any]:
        return {"improve": self.descend} if self.config.descent else {}

    def defaults(self) -> dict[str, Any]:
        if not self.config.descent:
            return {"algorithm": "ega", "population": 30, "max_evaluations": 5000}
        budget = 1000 if callable(self.config.norm) else 150
        return {"algorithm": "ega", "population": 10, "max_evaluations": budget}

    def predictor(self, result: ef.Result) -> RBFNetwork:
        network = self._network(result.best, self._scaled(self._final_rows))
        if not self.samples.classes:
            return network
        scored = self._held_out_scores(np.random.default_rng(self._calibration_seed))
        return replace(network, calibration=learn.Calibration.fit(*scored))

    def _held_out_scores(self, rng: Rng) -> learn.Scored:
        """The best network was fitted to every row, so each fold trains a new one from scratch."""

        def fit(samples: learn.Samples) -> RBFNetwork:
            rows = self._scaled(samples)
            genes = Units.among(rows, self._genome.count_of_units).sample(1, rng)[0]
            units = self._genome.split(genes)[0]
            objective = replace(self.objective, X=rows.X, targets=rows.targets)
            units[:] = objective.descend(units, self._genome, FOLD_STEPS)
            return self._network(genes, rows)

        return learn.held_out_scores(fit, self.samples.at_most(self.config.search_rows, rng), rng)

    def _network(self, genes: Floats, rows: learn.Samples) -> RBFNetwork:
        units = self._genome.split(genes)[0]
        _, layer = self._layers(genes, replace(self.objective, X=rows.X, targets=rows.targets))
        logits = self.objective.norm == "log_loss"
        return RBFNetwork(
            self._input_scaler.unscale(units[:, :-1]),
            np.exp(units[:, -1]) * self._input_scaler.deviation,
            layer[:-1] * self._target_scaler.deviation,
            self._target_scaler.unscale(layer[-1]),
            "logits" if logits else "shares" if rows.classes else "quantity",
        )

    def measure(self, result: ef.Result) -> dict[str, Any]:
        centres = len(result.model.predictor.centres)
        return super().measure(result) | {"centres": centres, "decay": self.objective.decay}

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result)
        if len(self.objective.X) < len(self.samples):
            notes.append(
                f"Of {len(self.samples):,} training rows, the search saw {len(self.objective.X):,} "
                f"and the output layer was solved on {len(self._final_rows):,}."
            )
        if self.config.norm == "sae" and self.samples.classes and result.fitness > 0.49:
            notes.append(
                "No network was found that gets every training row right, and until one is, sae "
                "cannot tell a good classifier from a bad one. Use more centres or another norm."
            )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        yield from super().panels(result)
        network = result.model.predictor
        yield from centre_panels(network, self.samples, self.terms, self.target_name)

    def _layers(self, genes: Floats, objective: Objective) -> tuple[Floats, Floats]:
        units, offsets = self._genome.split(genes)
        hidden = objective.hidden(units)
        layer = objective.solve(hidden)
        return hidden, layer + offsets.reshape(layer.shape) if len(offsets) else layer

    def _scaled(self, rows: learn.Samples) -> learn.Samples:
        y = rows.y if rows.classes else self._target_scaler.scale(rows.y)
        return replace(rows, X=self._input_scaler.scale(rows.X), y=y)

    def _centre_count(self, rows: int) -> int:
        default = max(DEFAULT_CENTRES, DEFAULT_PER_CLASS * len(self.samples.classes))
        count, inputs = self.config.centres or min(default, rows, 1000), self.samples.X.shape[1]
        if count > rows:
            raise ef.UsageError(
                f"centres={count} does not fit: give no more than the {rows:,} rows searched."
            )
        if count * inputs > MAX_GENES:
            raise ef.UsageError(
                f"{count:,} centres of {inputs:,} inputs are too many: the limit is "
                f"{MAX_GENES:,} coordinates in all. Use fewer centres or inputs."
            )
        return count
