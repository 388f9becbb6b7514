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
from evoframe_kohonen.frame import Frame
from evoframe_kohonen.points import blank_rows, extent, refuse_too_many
from evoframe_kohonen.som.config import MapConfig
from evoframe_kohonen.som.correction import FLOOR, correction_for
from evoframe_kohonen.som.genome import MapCoordinates
from evoframe_kohonen.som.lattice import Lattice
from evoframe_kohonen.som.map import Map
from evoframe_kohonen.som.starts import MainAxes, random_rows
from evoframe_kohonen.training import FEWEST_EVALUATIONS, Trainer, evolution_limits, unfinished

if TYPE_CHECKING:
    from evoframe_kohonen.som.energy import MapEnergy

MOST_NEURONS = 250_000
COOLING_STEPS, SETTLING_STEPS = 8, 12
"""The batch steps of a local search: while its radius shrinks, and at most afterwards."""
EVOLUTION_WORK = 2e9
"""Rows × neurons × features × evaluations in an evolution that is given no budget."""
FUZZY_FEATURES = 100
"""A membership takes as long as a distance over this many features."""


class SelfOrganisingMap(TableProblem[MapConfig]):
    """Lay a table's rows out on a self-organising map, where like rows lie close together."""

    name = "som"
    usual_algorithm = "kohonen"
    predictor_type = Map
    missing = "keep"
    file_names = ("neurons.csv",)

    lattice: Lattice
    objective: MapEnergy
    radius: float
    """σ of the energy, and at the end of training."""

    def set_up(self, rng: Rng) -> None:
        from evoframe_kohonen.som.energy import MapEnergy

        config = self.config
        if (blank := blank_rows(self.samples.X)).all():
            raise ef.UsageError("A map needs at least one row with a value in it.")
        self._blank_rows = int(blank.sum())
        self._placed = self.samples[~blank] if self._blank_rows else self.samples
        if not self._labelled:
            self.refuse_unused("without a target", "labelling", "voters")
        X: Floats = np.asarray(self._placed.X, np.float64)
        X = self._rows = X if self.from_format_1 else tamed(X)
        low, high = extent(X)
        frame = Frame.around(X, low, high)
        self._axes = MainAxes.of(X, frame.centre, rng)
        self.lattice = self._lattice()
        self.radius = config.radius or usual_radius(self.lattice)
        fuzziness = (config.fuzziness or self._axes.fuzziness) if config.fuzzy else None
        self.objective = MapEnergy(frame.enter(X), frame, self.lattice, self.radius, fuzziness)

        # By way of the frame, which rounds off what depends on the linear algebra's threads.
        self._plane = frame.leave(frame.enter(self._axes.plane(self.lattice)))
        low, high = np.fmin(low, self._plane.min(axis=0)), np.fmax(high, self._plane.max(axis=0))
        self._encoding = MapCoordinates(self.lattice, low, high)
        self._labelling_seed = int(rng.integers(2**63))

    def encoding(self) -> MapCoordinates:
        return self._encoding

    def evaluate(self, codebooks: Floats) -> Floats:
        return np.array([self.objective.energy(self._points(each)) for each in codebooks])

    def improve(self, codebooks: Floats, seeds: Ints) -> tuple[Floats, Floats]:
        """Batch steps, from a radius of any size down to the map's own. Wide ones undo twists."""
        settled = np.empty((len(codebooks), self._encoding.length))
        widest = max(max(self.lattice.shape) / 2 / self.radius, 1)
        for genome, codebook, seed in zip(settled, codebooks, seeds, strict=True):
            heat = np.random.default_rng(seed).uniform(-0.5, 1)
            shares = np.linspace(heat, 0, COOLING_STEPS if heat > 0 else 0, endpoint=False)
            radii = self.radius * widest**shares
            genome[:] = self.objective.settle(self._points(codebook), radii, SETTLING_STEPS).ravel()
        improved = self._encoding.decode(self._encoding.repair(settled))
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
        """Wide enough to order the whole map, unless it starts in order."""
        ordered = self.config.init == "pca" and not self.lattice.toroidal
        return max(self.lattice.shape) / (3 if ordered else 2)

    def defaults(self) -> dict[str, Any]:
        rows, features = self.objective.X.shape
        work = rows * self.lattice.size * (features + FUZZY_FEATURES * self.config.fuzzy)
        algorithm = "kohonen"
        if self.config.fuzzy:
            trains = self.config.epochs and not self.from_format_1
            algorithm = "batch" if trains or EVOLUTION_WORK / work < FEWEST_EVALUATIONS else "ega"
        return {"algorithm": algorithm, **evolution_limits(EVOLUTION_WORK / work)}

    def predictor(self, result: ef.Result) -> Map:
        from evoframe_kohonen.som.labelling import NeuronVotes

        trained = Map(self.lattice, result.best, self.objective.fuzziness)
        if not self._labelled:
            return trained
        trained, known = replace(trained, voters=self.config.voters), self._known
        neuron_votes = NeuronVotes.of(trained, known)
        trained = replace(trained, shares=neuron_votes.shares(self._by_vote))
        if trained.voters == 1 or self.from_format_1:  # one voter means the neurons' own labels
            return trained
        rows = replace(known, X=trained.impute(known.X), originals=known.copies)
        unseen = np.concatenate([*neuron_votes.row_shares(self._by_vote, leave_one_out=True)])
        correction = correction_for(rows, unseen, np.random.default_rng(self._labelling_seed))
        return replace(trained, correction=correction)

    @property
    def predicted_classes(self) -> tuple[str, ...]:
        return self.samples.classes * self._labelled

    def calibration_scores(self, result: ef.Result, predictor: Map, rng: Rng) -> Scored | None:
        """The votes that rows get from labels made without them. A correction needs none."""
        from evoframe_kohonen.som.labelling import NeuronVotes

        if predictor.correction is not None:
            return None
        votes = NeuronVotes.of(predictor, self._known)
        shares = np.concatenate([*votes.row_shares(self._by_vote, leave_one_out=True)])
        return Scored(np.log(shares + FLOOR), votes.y)

    def file_text(self, name: str, result: ef.Result) -> str:
        trained, placed = result.model.predictor, self._placed
        rows = np.flatnonzero(~blank_rows(self.samples.X))
        places = {"neuron": trained.neurons(placed.X)} | trained.details(placed.X)
        return self.rows_as_csv(rows, places)

    def measure(self, result: ef.Result) -> dict[str, Any]:
        from evoframe_kohonen.som.labelling import NeuronVotes

        trained: Map = result.model.predictor
        metrics: dict[str, Any] = {
            "quantization_error": trained.quantization_error(self._placed.X),
            "topographic_error": trained.topographic_error(self._placed.X),
            "map": str(self.lattice),
            "radius": self.radius,
        }
        if trained.fuzziness is not None:
            metrics["fuzziness"] = trained.fuzziness
        if self._labelled:
            known = self._known
            if trained.correction is None:
                unseen = NeuronVotes.of(trained, known).accuracy(self._by_vote, leave_one_out=True)
            else:
                unseen = trained.correction.accuracy
            metrics |= {
                "train_accuracy": np.mean(trained.predict(known.X) == known.y),
                "leave_one_out_accuracy": unseen,
                "baseline_accuracy": np.bincount(known.y).max() / len(known),
            }
        return metrics

    def notes(self, result: ef.Result) -> list[str]:
        notes = super().notes(result) + unfinished(result)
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

        yield from name_panels(result.model.predictor, self._placed, self.identifiers)
        yield from map_panels(result.model.predictor, self._placed, self.terms)

    @property
    def _labelled(self) -> bool:
        return bool(self.samples.classes) and bool((self._placed.y >= 0).any())

    @property
    def _known(self) -> Samples:
        """The rows that have a class."""
        labelled = self._placed.y >= 0
        return self._placed if labelled.all() else self._placed[labelled]

    @property
    def _by_vote(self) -> bool:
        return self.config.labelling == "vote"

    def _points(self, codebook: Floats) -> Floats:
        return codebook.reshape(self.lattice.size, -1)

    def _lattice(self) -> Lattice:
        config, (rows, features) = self.config, self._placed.X.shape
        even_rows = config.toroidal and config.topology == "hexagonal"
        shape = config.shape or self._axes.shape_for(rows, even_rows)
        if math.prod(shape) > MOST_NEURONS:
            raise ef.UsageError(
                f"A {shape[0]}×{shape[1]} map is too large: the limit is {MOST_NEURONS:,} neurons."
            )
        refuse_too_many(math.prod(shape), features, "neurons")
        return Lattice(*shape, config.topology, config.toroidal)


def usual_radius(lattice: Lattice) -> float:
    """A small map needs each neuron to fit its own rows, and a large one help to keep order."""
    return min(0.3 * lattice.size**0.25, 1.3)
