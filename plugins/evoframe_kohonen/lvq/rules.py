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

DEFAULT_EPOCHS, MIN_EPOCHS = 40, 5
FIRST_STEEPNESS = 2.0
MAX_STEPS = 2_000_000
MAX_VQ_STEPS = 10**8
DEFAULT_RANK = 128
PENALTY_REACH = 300
"""How far the penalty may push a prototype beyond the usual bounds, in multiples of their width."""


class VQ(Trainer):
    """Quantise `lvq`'s rows without their classes, then label each prototype by majority.

    Parameters
    ----------
    steps : int
        The number of consecutive rows to train on, starting at a random one.
    learning_rate : float
        The initial learning rate c. It falls linearly to 0.
    penalty : bool
        Also push all other prototypes away from each row. This diverges, and one prototype ends up
        with every row.

    Examples
    --------
    >>> result = ef.run("lvq", data="sklearn:iris", algorithm=VQ(steps=500), seed=1)
    >>> result.metrics["train_accuracy"] > 0.7
    True
    """

    name = "vq"

    steps: int = Field(
        1000, ge=0, le=MAX_VQ_STEPS, description="How many consecutive rows to train on"
    )
    learning_rate: float = Field(0.5, gt=0, le=1, description="The initial rate c; it falls to 0")
    penalty: bool = Field(False, description="Push the other prototypes away, which diverges")

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        """Do all the training here, so that its end is the result even if its start was better."""
        from evoframe_kohonen.lvq.kernels import vq

        lvq = _lvq(search, self.name)
        X, encoding = np.ascontiguousarray(lvq.samples.X, np.float64), _prototypes(search)
        count = self.steps
        if "steps" in self.model_fields_set:
            lvq.refuse_unused("beside vq's steps", "epochs")
        elif lvq.config.epochs:
            count = lvq.config.epochs * len(X)
            if count > MAX_VQ_STEPS:
                raise ef.UsageError(f"vq takes at most {MAX_VQ_STEPS:,} steps. Give fewer epochs.")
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
    """One epoch: its rows, the rate for each, and the fraction of training done at its end."""

    order: Ints
    rates: Floats
    progress: float


class Supervised(Trainer):
    """A rule that shuffles the rows each epoch, with a learning rate that falls linearly to 0."""

    learning_rate: float

    def start(self, search: ef.Search) -> ef.Rounds[Training]:
        lvq, encoding = _lvq(search, self.name), _prototypes(search)
        default_epochs = min(
            max(math.ceil(MAX_STEPS / len(lvq.samples)), MIN_EPOCHS), DEFAULT_EPOCHS
        )
        default_start = encoding.encode([{"prototypes": encoding.first}])
        first = yield search.initial[:1] if len(search.initial) else default_start
        return Training(first, 0, epochs_within_limits(lvq.config.epochs or default_epochs, search))

    def step(self, state: Training, search: ef.Search) -> ef.Rounds[Training]:
        lvq, encoding = _lvq(search, self.name), _prototypes(search)
        order = _epoch_order(lvq.training_set.y, self.class_power(state.span[1]), search.rng)
        first, last = (self.learning_rate * (1 - share) for share in state.span)
        rates = np.linspace(first, last, len(order), endpoint=False)
        current = encoding.candidates(state.population.genomes)[0]
        moved = self.epoch(lvq.training_set, current, Schedule(order, rates, state.span[1]))
        trained = yield encoding.repair(encoding.encode([moved]))
        return Training(trained, state.epoch + 1, state.epochs)

    @abstractmethod
    def class_power(self, progress: float) -> float:
        """Rows are drawn in proportion to their class's size to this power. −1 balances classes."""

    @abstractmethod
    def epoch(
        self, training_set: "TrainingSet", current: Candidate, schedule: Schedule
    ) -> Candidate:
        """The candidate after these steps."""


class LVQ1(Supervised):
    """Move `lvq`'s nearest prototype towards a row of its class, and away from any other.

    This is Kohonen's LVQ1 rule.

    Parameters
    ----------
    learning_rate : float
        The initial learning rate. It falls linearly to 0.

    Examples
    --------
    >>> result = ef.run("lvq", data="sklearn:iris", algorithm=LVQ1(learning_rate=0.05), seed=1)
    >>> result.metrics["train_accuracy"] > 0.9
    True
    """

    name = "lvq1"

    learning_rate: float = Field(0.03, gt=0, le=1, description="The initial rate; it falls to 0")

    def epoch(
        self, training_set: "TrainingSet", current: Candidate, schedule: Schedule
    ) -> Candidate:
        return training_set.lvq1(current, schedule.order, schedule.rates)

    def class_power(self, progress: float) -> float:
        """With all rows drawn equally often, this rule gives a rare class too large a region."""
        return progress / 2


class GLVQ(Supervised):
    """Move `lvq`'s nearest right and nearest wrong prototype so as to widen each row's margin.

    This is Sato and Yamada's generalised LVQ: stochastic gradient descent on a sigmoid of (d⁺ −
    d⁻)/(d⁺ + d⁻), where d⁺ and d⁻ are the squared distances to those two prototypes.

    Parameters
    ----------
    learning_rate : float
        The initial learning rate. It falls linearly to 0.
    steepness : float
        The sigmoid's final steepness. With a larger one, only rows near a decision boundary count.
    first_steepness : float
        The sigmoid's initial steepness. By default 2, or `steepness` if that is smaller.

    Examples
    --------
    >>> result = ef.run("lvq", data="sklearn:iris", algorithm=GLVQ(steepness=10), seed=1)
    >>> result.metrics["train_accuracy"] > 0.9
    True
    """

    name = "glvq"

    learning_rate: float = Field(
        LEARNING_RATE, gt=0, le=1, description="The initial rate; it falls to 0"
    )
    steepness: float = Field(
        STEEPNESS,
        gt=0,
        le=500,
        description="The sigmoid's final steepness; if large, only rows near a boundary count",
    )
    first_steepness: float = Field(
        FIRST_STEEPNESS,
        gt=0,
        le=500,
        description="The sigmoid's initial steepness; by default 2, or steepness if smaller",
    )

    def epoch(
        self, training_set: "TrainingSet", current: Candidate, schedule: Schedule
    ) -> Candidate:
        return training_set.glvq(current, schedule.order, schedule.rates, self._steepness(schedule))

    def class_power(self, progress: float) -> float:
        """Under a gentle sigmoid, a common class pushes a rare one's prototypes out of the data."""
        return progress - 1

    def _steepness(self, schedule: Schedule) -> float:
        """Start gently: a steep sigmoid has no gradient for rows that are far on the wrong side."""
        first = self.first_steepness
        if first == FIRST_STEEPNESS:
            first = min(first, self.steepness)
        return float(first * (self.steepness / first) ** schedule.progress)


class GMLVQ(GLVQ):
    """As glvq, and learn the metric too: which features matter, alone and together.

    This is generalised matrix LVQ. The distance from x to w is ‖Ω(x − w)‖, and Ω is learnt.

    Parameters
    ----------
    learning_rate, steepness, first_steepness : float
        As for `GLVQ`.
    metric_rate : float
        The learning rate of Ω, as a multiple of the prototypes'.
    rank : int
        The most rows that Ω may have.

    Examples
    --------
    >>> result = ef.run("lvq", data="sklearn:iris", algorithm=GMLVQ(rank=2), seed=1)
    >>> result.model.predictor.projection.shape
    (2, 4)
    """

    name = "gmlvq"

    metric_rate: float = Field(
        METRIC_RATE,
        gt=0,
        le=10,
        description="The metric's learning rate, as a multiple of the prototypes'",
    )
    rank: PositiveInt = Field(
        DEFAULT_RANK, description="The most dimensions that the metric may use"
    )

    def epoch(
        self, training_set: "TrainingSet", current: Candidate, schedule: Schedule
    ) -> Candidate:
        steepness = self._steepness(schedule)
        return training_set.gmlvq(
            current, schedule.order, schedule.rates, steepness, self.metric_rate
        )

    def genome(self, encoding: ef.Encoding) -> ef.Encoding:
        if not isinstance(encoding, Prototypes):
            return encoding
        return encoding.with_projection(min(self.rank, encoding.features))


def _epoch_order(y: Ints, power: float, rng: Rng) -> Ints:
    """An epoch's rows, resampled by class size and shuffled. Their number stays about the same."""
    repeats = np.bincount(y)[y] ** float(power)
    repeats = repeats / repeats.mean() + rng.random(len(y))
    return rng.permutation(np.repeat(np.arange(len(y)), repeats.astype(np.int64)))


def _lvq(search: ef.Search, algorithm: str) -> VectorQuantisation:
    return required_problem(search, VectorQuantisation, algorithm, "lvq")


def _prototypes(search: ef.Search) -> Prototypes:
    assert isinstance(search.encoding, Prototypes)
    return search.encoding
