"""The rules that train prototypes."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

import evoframe as ef
from evoframe.arrays import Floats, Ints, Rng
from evoframe_kohonen.lvq.genome import Candidate, Prototypes
from evoframe_kohonen.lvq.problem import LEARNING_RATE, METRIC_RATE, STEEPNESS, VectorQuantisation
from evoframe_kohonen.training import Trainer, Training, epochs_within_limits, required_problem

if TYPE_CHECKING:
    from evoframe_kohonen.lvq.training_set import TrainingSet

USUAL_EPOCHS, FEWEST_EPOCHS = 40, 5
FIRST_STEEPNESS = 2.0
MOST_STEPS = 2_000_000
MOST_VQ_STEPS = 10**8
MOST_RANK_CHOSEN = 128
PENALTY_REACH = 300
"""How many times the usual bounds' width the penalty may drive a prototype beyond them."""


class VQ(Trainer):
    """Quantise `lvq`'s rows without their classes, then give each partition its commonest."""

    name = "vq"

    steps: int = Field(
        1000, ge=0, le=MOST_VQ_STEPS, description="The consecutive rows that are shown"
    )
    learning_rate: float = Field(0.5, gt=0, le=1, description="c at first; it falls evenly to 0")
    penalty: bool = Field(False, description="Push the losers away; the partitions collapse")

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        """All the training, so that its end is the answer even where its start was better."""
        from evoframe_kohonen.lvq.kernels import vq

        lvq = required_problem(search, VectorQuantisation, self.name, "lvq")
        X, encoding = np.ascontiguousarray(lvq.samples.X, np.float64), _prototypes(search)
        count = self.steps
        if "steps" in self.model_fields_set:
            lvq.refuse_unused("beside vq's steps", "epochs")
        elif lvq.config.epochs:
            count = lvq.config.epochs * len(X)
            if count > MOST_VQ_STEPS:
                raise ef.UsageError(f"vq shows at most {MOST_VQ_STEPS:,} rows. Give fewer epochs.")
        if len(search.initial):
            points = search.initial[0].reshape(-1, X.shape[1]).copy()
        else:
            points = np.array([block.mean(axis=0) for block in np.array_split(X, lvq.count)])
        steps = np.arange(count)
        first = search.rng.integers(len(X) - count + 1 if count < len(X) else len(X))
        rates = self.learning_rate * (1 - steps / max(count, 1))
        low, high = np.array(encoding.least), np.array(encoding.greatest)
        vq(points, X, (first + steps) % len(X), rates, self.penalty, low, high)
        return Training((yield encoding.repair(points.reshape(1, -1))), 0, 0)

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        raise AssertionError("vq has finished once it has started.")

    def genome(self, encoding: ef.Encoding) -> ef.Encoding:
        if not isinstance(encoding, Prototypes):
            return encoding
        low, high = np.array(encoding.least), np.array(encoding.greatest)
        room = PENALTY_REACH * (high - low)
        return Prototypes(encoding.first, low - room, high + room)


class Schedule(NamedTuple):
    """An epoch's rows, with a rate for each, and the share of the schedule that it completes."""

    order: Ints
    rates: Floats
    progress: float


class Supervised(Trainer):
    """Shows the rows in a new order each epoch, at a rate that falls evenly to 0."""

    learning_rate: float

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        lvq, encoding = (
            required_problem(search, VectorQuantisation, self.name, "lvq"),
            _prototypes(search),
        )
        usual = min(max(math.ceil(MOST_STEPS / len(lvq.samples)), FEWEST_EPOCHS), USUAL_EPOCHS)
        usual_start = encoding.encode([{"prototypes": encoding.first}])
        first = yield search.initial[:1] if len(search.initial) else usual_start
        return Training(first, 0, epochs_within_limits(lvq.config.epochs or usual, search))

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        lvq, encoding = (
            required_problem(search, VectorQuantisation, self.name, "lvq"),
            _prototypes(search),
        )
        order = _shown(lvq.training_set.y, self.class_power(state.span[1]), search.rng)
        first, last = (self.learning_rate * (1 - share) for share in state.span)
        rates = np.linspace(first, last, len(order), endpoint=False)
        now = encoding.candidates(state.population.genomes)[0]
        moved = self.epoch(lvq.training_set, now, Schedule(order, rates, state.span[1]))
        trained = yield encoding.repair(encoding.encode([moved]))
        return Training(trained, state.epoch + 1, state.epochs)

    @abstractmethod
    def class_power(self, progress: float) -> float:
        """A row is shown as often as this power of its class's size. At −1 classes are even."""

    @abstractmethod
    def epoch(self, training_set: "TrainingSet", now: Candidate, schedule: Schedule) -> Candidate:
        """The candidate after these steps."""


class LVQ1(Supervised):
    """Move `lvq`'s nearest prototype towards a row of its class, and away from any other."""

    name = "lvq1"

    learning_rate: float = Field(0.03, gt=0, le=1, description="The rate at first; it falls to 0")

    def epoch(self, training_set: "TrainingSet", now: Candidate, schedule: Schedule) -> Candidate:
        return training_set.lvq1(now, schedule.order, schedule.rates)

    def class_power(self, progress: float) -> float:
        """With all rows shown alike, this rule gives a rare class too much ground."""
        return progress / 2


class GLVQ(Supervised):
    """Move `lvq`'s nearest right and nearest wrong prototype so as to widen each row's margin."""

    name = "glvq"

    learning_rate: float = Field(
        LEARNING_RATE, gt=0, le=1, description="The rate at first; it falls to 0"
    )
    steepness: float = Field(
        STEEPNESS,
        gt=0,
        le=500,
        description="Of the last sigmoid: larger heeds only rows near a border",
    )
    first_steepness: float = Field(
        FIRST_STEEPNESS,
        gt=0,
        le=500,
        description="Of the first sigmoid; else the gentler of 2 and the last",
    )

    def epoch(self, training_set: "TrainingSet", now: Candidate, schedule: Schedule) -> Candidate:
        return training_set.glvq(now, schedule.order, schedule.rates, self._steepness(schedule))

    def class_power(self, progress: float) -> float:
        """Under a gentle sigmoid, a common class pushes a rare one's prototypes out of the data."""
        return progress - 1

    def _steepness(self, schedule: Schedule) -> float:
        """A gentle sigmoid first, since a steep one gives up on rows that start far astray."""
        first = self.first_steepness
        if first == FIRST_STEEPNESS:
            first = min(first, self.steepness)
        return float(first * (self.steepness / first) ** schedule.progress)


class GMLVQ(GLVQ):
    """As glvq, and learn the metric too: which features matter, alone and together."""

    name = "gmlvq"

    metric_rate: float = Field(
        METRIC_RATE,
        gt=0,
        le=10,
        description="The metric's learning rate, as a share of the prototypes'",
    )
    rank: PositiveInt = Field(
        MOST_RANK_CHOSEN, description="The most dimensions that the metric may use"
    )

    def epoch(self, training_set: "TrainingSet", now: Candidate, schedule: Schedule) -> Candidate:
        steepness = self._steepness(schedule)
        return training_set.gmlvq(now, schedule.order, schedule.rates, steepness, self.metric_rate)

    def genome(self, encoding: ef.Encoding) -> ef.Encoding:
        if not isinstance(encoding, Prototypes):
            return encoding
        return encoding.with_projection(min(self.rank, encoding.features))


def _shown(y: Ints, power: float, rng: Rng) -> Ints:
    """An epoch's rows in a random order: about as many as there are, some twice and some not."""
    showings = np.bincount(y)[y] ** float(power)
    showings = showings / showings.mean() + rng.random(len(y))
    return rng.permutation(np.repeat(np.arange(len(y)), showings.astype(np.int64)))


def _prototypes(search: ef.Search) -> Prototypes:
    assert isinstance(search.encoding, Prototypes)
    return search.encoding
