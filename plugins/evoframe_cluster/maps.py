"""Getting a map from the problem `som`: as a stage, or from the folder of an earlier run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evoframe as ef
from evoframe.arrays import Floats
from evoframe.learn import Samples, TableProblem
from evoframe.tables import Inputs

BUDGET_SHARE = 0.25
"""The fraction of the budget that a new map may use."""
MANY_ROWS, LARGE_SHAPE = 2000, (15, 15)
"""Above this many rows, `som`'s default map is larger than clustering needs, so this shape is
used."""


@dataclass(frozen=True, eq=False)
class Map:
    neurons: Floats
    """A row for each neuron, in the space of the samples."""
    positions: Floats
    """Each neuron's x and y in a drawing of the map."""


def train_map(stages: ef.Stages, X: Floats, shape: tuple[int, int] | None) -> Map:
    kind = ef.find_problem("som")
    assert issubclass(kind, TableProblem)
    som = kind(samples=Samples(X), shape=shape or (LARGE_SHAPE if len(X) > MANY_ROWS else None))
    trained: Any = som.predictor(stages.search(som, share=BUDGET_SHARE, label="map"))
    return Map(trained.codebook.reshape(-1, X.shape[1]), trained.positions)


def load_map(folder: Path, inputs: Inputs | None, features: int) -> Map:
    """A saved map, converted from its own scaling to that of `inputs`."""
    run = ef.load(folder)
    if run.problem != "som":
        raise ef.UsageError(f"{folder} holds a run of {run.problem}, and a map comes from som.")
    trained, theirs = run.model.predictor, run.model.inputs
    neurons = trained.codebook.reshape(len(trained.positions), -1)
    if neurons.shape[1] != features or (theirs and inputs and theirs.names != inputs.names):
        raise ef.UsageError(
            f"The map in {folder} was trained on other columns. "
            "Give the same data, target, features and drop as its run had."
        )
    if theirs:
        neurons = theirs.unscale(neurons)
    return Map((neurons - inputs.shift) / inputs.spread if inputs else neurons, trained.positions)
