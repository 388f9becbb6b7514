"""The options of the problem `cluster`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from evoframe.learn import ShapeOption, TableConfig
from evoframe_cluster.class_metrics import ClassMetric

MAX_GROUPS = 2000


class ClusterConfig(TableConfig):
    target: str | int | None = Field(
        None, description="A column of known classes to compare the groups with; not used to fit"
    )
    groups: Literal["auto"] | int = Field(
        "auto", description="How many groups to make, or auto to choose by silhouette"
    )
    max_groups: int = Field(
        20, ge=2, le=MAX_GROUPS, description="The most groups that auto will try"
    )
    metric: Literal["sse", ClassMetric] = Field(
        "sse", description="The objective: the sum of squares, or a class metric on a map"
    )
    min_size: PositiveInt | None = Field(
        None,
        description="The fewest rows in a group; by default 1, "
        "or half the mean group size under a class metric",
    )
    bare: bool = Field(False, description="Use a plain genetic algorithm, without the k-means step")
    neurons: bool = Field(
        False, description="Group a map's neurons; a row takes its neuron's group"
    )
    shape: ShapeOption = None
    map: Path | None = Field(
        None, description="The folder of a som run, whose map is used instead of a new one"
    )

    @property
    def of_neurons(self) -> bool:
        """Whether the genes are a map's neurons. Under `sse`, a saved map has no other use."""
        return self.neurons or (self.map is not None and self.metric == "sse")

    @property
    def needs_map(self) -> bool:
        return self.of_neurons or self.metric != "sse"

    @field_validator("groups", mode="before")
    @classmethod
    def _count_or_auto(cls, groups: Any) -> Any:
        if groups != "auto" and not (str(groups).isdecimal() and 1 <= int(groups) <= MAX_GROUPS):
            raise ValueError(f"Give auto, or a whole number from 1 to {MAX_GROUPS:,}")
        return groups

    @field_validator("map")
    @classmethod
    def _absolute_path(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().absolute()

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.neurons and self.metric != "sse":
            raise ValueError("A class metric groups rows, not neurons. It paints the map anyway.")
        if self.of_neurons and self.min_size:
            raise ValueError("min_size counts rows, so it cannot hold when neurons are grouped.")
        if self.shape and (self.map or not self.needs_map):
            raise ValueError("Only a new map takes a shape: one for neurons, or a class metric.")
        return self
