"""The problem `som`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Genomes, Ints, Rng
from evoframe.learn import Samples, Scored, TableProblem, tamed
from evoframe.report import Panel, shorten
from evoframe_kohonen.points import check_size
from evoframe_kohonen.rows import blank_rows, extent
from evoframe_kohonen.scaling import Float32Scaler
from evoframe_kohonen.som.config import MapConfig
from evoframe_kohonen.som.correction import FLOOR, correction_for
from evoframe_kohonen.som.genome import MapCoordinates
from evoframe_kohonen.som.lattice import Lattice
from evoframe_kohonen.som.map import Map
from evoframe_kohonen.som.starts import PrincipalAxes, random_rows
from evoframe_kohonen.training import MIN_EVALUATIONS, Trainer, evolution_limits, unfinished_note

if TYPE_CHECKING:
    from evoframe_kohonen.som.energy import MapEnergy

MAX_NEURONS = 250_000
COOLING_STEPS, FINAL_STEPS = 8, 12
"""The batch steps of a local search: while its radius shrinks, and the most at the final radius."""
EVOLUTION_WORK = 2e9
"""The default budget of evolution, in rows × neurons × features × evaluations."""
FUZZY_FEATURES = 100
"""A membership takes as long as a distance over this many features."""


class SelfOrganisingMap(TableProblem[MapConfig]):
    """Lay a table's rows out on a self-organising map, where similar rows lie close together.

    This is the problem `som`. It also takes the options of every table problem, such as `data`,
    `features`, `drop` and `scale`. A run's `result.model.predictor` is a `Map`.

    Parameters
    ----------
    target : str or int, optional
        A column of classes to label the neurons with. It is not used in training.
    shape : (int, int), optional
        The map's rows and columns. By default they are chosen from the data.
    epochs : int, optional
        The passes of "kohonen" or "batch" over the rows. By default chosen from the data.
    topology : "rectangular" or "hexagonal"
        The shape of the neurons' cells.
    toroidal : bool
        Join the map's opposite edges.
    init : "pca" or "random"
        Start on the plane of the first two principal components, or at random rows.
    radius : float, optional
        The final neighbourhood radius σ. A larger one gives a smoother map, and a smaller one a
        closer fit. By default it is chosen from the map's size.
    fuzzy : bool
        Give each row a degree of membership in every neuron, as in fuzzy c-means.
    fuzziness : float, optional
        A fuzzy map's exponent m, above 1. By default it is chosen from the data.
    labelling : "vote" or "inverse-distance"
        Give a neuron the majority class of its rows, or the class with the largest Σ 1/distance.
    voters : int
        How many of a row's nearest neurons vote on its class, weighted by distance. With 1, a row
        takes the label of its best-matching unit.

    Examples
    --------
    >>> problem = SelfOrganisingMap(data="sklearn:iris", target="target", shape=(4, 5))
    >>> ef.run(problem, seed=1).model.predictor.codebook.shape
    (4, 5, 4)
    """

    name = "som"
    usual_algorithm = "kohonen"
    predictor_type = Map
    missing = "keep"
    file_names = ("neurons.csv",)

    lattice: Lattice
    objective: MapEnergy
    radius: float
    """The neighbourhood radius σ in the energy, and at the end of training."""

    def set_up(self, rng: Rng) -> None:
        from evoframe_kohonen.som.energy import MapEnergy

        config = self.config
        if (blank := blank_rows(self.samples.X)).all():
            raise ef.UsageError("A map needs at least one row with a value in it.")
        self._blank_rows = int(blank.sum())
        self._non_blank = self.samples[~blank] if self._blank_rows else self.samples
        if not self._labelled:
            self.refuse_unused("without a target", "labelling", "voters")
        X: Floats = np.asarray(self._non_blank.X, np.float64)
        X = self._rows = X if self.from_format_1 else tamed(X)
        low, high = extent(X)
        scaler = Float32Scaler.fit(X, low, high)
        self._axes = PrincipalAxes.of(X, scaler.centre, rng)
        self.lattice = self._lattice()
        self.radius = config.radius or default_radius(self.lattice)
        fuzziness = (config.fuzziness or self._axes.fuzziness) if config.fuzzy else None
        self.objective = MapEnergy(scaler.scale(X), scaler, self.lattice, self.radius, fuzziness)

        # Rounding to float32 removes the digits that depend on the number of BLAS threads.
        self._plane = scaler.unscale(scaler.scale(self._axes.plane(self.lattice)))
        low, high = np.fmin(low, self._plane.min(axis=0)), np.fmax(high, self._plane.max(axis=0))
        self._encoding = MapCoordinates(self.lattice, low, high)
        self._labelling_seed = int(rng.integers(2**63))

    def encoding(self) -> MapCoordinates:
        return self._encoding

    def evaluate(self, codebooks: Floats) -> Floats:
        return np.array([self.objective.energy(self._points(each)) for each in codebooks])

    def improve(self, codebooks: Floats, seeds: Ints) -> tuple[Floats, Floats]:
        """Local search: batch steps from a random radius down to the final one.

        A wide radius can undo a twist in the map.
        """
        genomes = np.empty((len(codebooks), self._encoding.length))
        widest = max(max(self.lattice.shape) / 2 / self.radius, 1)
        for genome, codebook, seed in zip(genomes, codebooks, seeds, strict=True):
            exponent = np.random.default_rng(seed).uniform(-0.5, 1)
            exponents = np.linspace(
                exponent, 0, COOLING_STEPS if exponent > 0 else 0, endpoint=False
            )
            radii = self.radius * widest**exponents
            genome[:] = self.objective.descend(self._points(codebook), radii, FINAL_STEPS).ravel()
        improved = self._encoding.decode(self._encoding.repair(genomes))
        before, after = self.evaluate(codebooks), self.evaluate(improved)
        improved[before < after] = codebooks[before < after]
        return improved, np.minimum(before, after)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Any]:
        if not isinstance(algorithm, Trainer):
            self.refuse_unused(f"under {algorithm.name}; kohonen and batch take it", "epochs")
        return {}

    def first_genome(self, rng: Rng) -> Genomes:
        if self.config.init == "pca":
            return self._plane.reshape(1, -1).copy()
        return random_rows(self._rows, self.lattice.size, self._axes.mean, rng).reshape(1, -1)

    @property
    def first_radius(self) -> float:
        """Wide enough to order the whole map. A flat map from a PCA start is ordered already."""
        ordered = self.config.init == "pca" and not self.lattice.toroidal
        return max(self.lattice.shape) / (3 if ordered else 2)

    def defaults(self) -> dict[str, Any]:
        rows, features = self.objective.X.shape
        work = rows * self.lattice.size * (features + FUZZY_FEATURES * self.config.fuzzy)
        algorithm = "kohonen"
        if self.config.fuzzy:
            trains = self.config.epochs and not self.from_format_1
            algorithm = "batch" if trains or EVOLUTION_WORK / work < MIN_EVALUATIONS else "ega"
        return {"algorithm": algorithm, **evolution_limits(EVOLUTION_WORK / work)}

    def predictor(self, result: ef.Result) -> Map:
        from evoframe_kohonen.som.labelling import NeuronVotes

        trained = Map(self.lattice, result.best, self.objective.fuzziness)
        if not self._labelled:
            return trained
        trained, known = replace(trained, voters=self.config.voters), self._with_class
        neuron_votes = NeuronVotes.of(trained, known)
        trained = replace(trained, shares=neuron_votes.shares(self._by_vote))
        if trained.voters == 1 or self.from_format_1:  # one voter means the neurons' own labels
            return trained
        rows = replace(known, X=trained.impute(known.X), originals=known.copies)
        left_out = neuron_votes.leave_one_out_shares(self._by_vote)
        correction = correction_for(rows, left_out, np.random.default_rng(self._labelling_seed))
        return replace(trained, correction=correction)

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        return self.samples.classes * self._labelled

    def calibration_scores(self, result: ef.Result, predictor: Map, rng: Rng) -> Scored | None:
        """The leave-one-out vote shares. A corrected map needs no calibration."""
        from evoframe_kohonen.som.labelling import NeuronVotes

        if predictor.correction is not None:
            return None
        votes = NeuronVotes.of(predictor, self._with_class)
        shares = votes.leave_one_out_shares(self._by_vote)
        return Scored(np.log(shares + FLOOR), votes.y)

    def file_text(self, name: str, result: ef.Result) -> str:
        trained, non_blank = result.model.predictor, self._non_blank
        rows = np.flatnonzero(~blank_rows(self.samples.X))
        columns = {"neuron": trained.neurons(non_blank.X)} | trained.details(non_blank.X)
        return self.rows_as_csv(rows, columns)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        from evoframe_kohonen.som.labelling import NeuronVotes

        trained: Map = result.model.predictor
        metrics: dict[str, Any] = {
            "quantization_error": trained.quantization_error(self._non_blank.X),
            "topographic_error": trained.topographic_error(self._non_blank.X),
            "map": str(self.lattice),
            "radius": self.radius,
        }
        if trained.fuzziness is not None:
            metrics["fuzziness"] = trained.fuzziness
        if self._labelled:
            known = self._with_class
            if trained.correction is None:
                left_out = NeuronVotes.of(trained, known).leave_one_out_accuracy(self._by_vote)
            else:
                left_out = trained.correction.accuracy
            metrics |= {
                "train_accuracy": np.mean(trained.predict(known.X) == known.y),
                "leave_one_out_accuracy": left_out,
                "baseline_accuracy": np.bincount(known.y).max() / len(known),
            }
        return metrics

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result) + unfinished_note(result)
        if self._blank_rows:
            notes.append(f"Rows without any input, left out: {self._blank_rows:,}.")
        if result.model.predictor.correction is not None:
            notes.append(
                "The neurons' vote alone would lose a class, so a linear model of the inputs "
                "corrects it. A row's class may differ from its neuron's."
            )
        if self._labelled:
            won = set(result.model.predictor.labels.tolist())
            lost = [shorten(name) for c, name in enumerate(self.samples.classes) if c not in won]
            if lost:
                notes.append(
                    f"No neuron has the class {', '.join(lost[:8])}{', …' * (len(lost) > 8)}. "
                    "A larger map may have room."
                )
        return notes

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        from evoframe_kohonen.som.names import name_panels
        from evoframe_kohonen.som.panels import map_panels

        yield from name_panels(result.model.predictor, self._non_blank, self.identifiers)
        yield from map_panels(result.model.predictor, self._non_blank, self.terms)

    @property
    def _labelled(self) -> bool:
        return bool(self.samples.classes) and bool((self._non_blank.y >= 0).any())

    @property
    def _with_class(self) -> Samples:
        """The rows that have a class."""
        labelled = self._non_blank.y >= 0
        return self._non_blank if labelled.all() else self._non_blank[labelled]

    @property
    def _by_vote(self) -> bool:
        return self.config.labelling == "vote"

    def _points(self, codebook: Floats) -> Floats:
        return codebook.reshape(self.lattice.size, -1)

    def _lattice(self) -> Lattice:
        config, (rows, features) = self.config, self._non_blank.X.shape
        even_rows = config.toroidal and config.topology == "hexagonal"
        shape = config.shape or self._axes.shape_for(rows, even_rows)
        if math.prod(shape) > MAX_NEURONS:
            raise ef.UsageError(
                f"A {shape[0]}×{shape[1]} map is too large: the limit is {MAX_NEURONS:,} neurons."
            )
        check_size(math.prod(shape), features, "neurons")
        return Lattice(*shape, config.topology, config.toroidal)


def default_radius(lattice: Lattice) -> float:
    """A small map needs each neuron to fit its own rows. A large one needs help to stay ordered."""
    return min(0.3 * lattice.size**0.25, 1.3)
