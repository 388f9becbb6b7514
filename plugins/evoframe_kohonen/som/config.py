"""The options of the problem `som`."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from evoframe.learn import ShapeOption, TableConfig
from evoframe_kohonen.som.lattice import Topology


class MapConfig(TableConfig):
    target: str | int | None = Field(
        None, description="A column of classes to label the neurons with; it never shapes the map"
    )
    shape: ShapeOption = None
    topology: Topology = Field("rectangular", description="The shape of the neurons' cells")
    toroidal: bool = Field(False, description="Join the map's opposite edges")
    init: Literal["pca", "random"] = Field(
        "pca", description="Start on the plane of the data's two main axes, or at random rows"
    )
    epochs: PositiveInt | None = Field(
        None, description="The passes of kohonen or batch over the rows; else chosen from the data"
    )
    radius: float | None = Field(
        None,
        ge=0.01,
        le=1e6,
        description="σ of the finished map: larger is smoother, smaller fits closer; "
        "else chosen from the map's size",
    )
    fuzzy: bool = Field(False, description="Let each row belong to every neuron by degrees")
    fuzziness: float | None = Field(
        None, gt=1, le=10, description="A fuzzy map's exponent m; else chosen from the data"
    )
    labelling: Literal["vote", "inverse-distance"] = Field(
        "vote",
        description="A neuron's class: that of most of its rows, or the largest Σ 1/distance",
    )
    voters: int = Field(
        5,
        ge=1,
        le=32,
        description="How many of a row's nearest neurons have a say in its class, by nearness",
    )

    @model_validator(mode="after")
    def _fuzziness_needs_fuzzy(self) -> Self:
        if self.fuzziness is not None and not self.fuzzy:
            raise ValueError("Only a fuzzy map has a fuzziness. Set fuzzy too.")
        return self
