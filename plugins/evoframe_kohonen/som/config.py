"""The options of the problem `som`."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from evoframe.learn import ShapeOption, TableConfig
from evoframe_kohonen.som.lattice import Topology


class MapConfig(TableConfig):
    target: str | int | None = Field(
        None, description="A column of classes to label the neurons with; not used in training"
    )
    shape: ShapeOption = None
    topology: Topology = Field("rectangular", description="The shape of the neurons' cells")
    toroidal: bool = Field(False, description="Join the map's opposite edges")
    init: Literal["pca", "random"] = Field(
        "pca", description="Start on the first two principal components, or at random rows"
    )
    epochs: PositiveInt | None = Field(
        None, description="The passes of kohonen or batch over the rows; by default from the data"
    )
    radius: float | None = Field(
        None,
        ge=0.01,
        le=1e6,
        description="The final neighbourhood radius σ: larger is smoother, smaller fits closer; "
        "by default chosen from the map's size",
    )
    fuzzy: bool = Field(False, description="Give each row a degree of membership in every neuron")
    fuzziness: float | None = Field(
        None, gt=1, le=10, description="A fuzzy map's exponent m; by default chosen from the data"
    )
    labelling: Literal["vote", "inverse-distance"] = Field(
        "vote",
        description="Label a neuron by the majority of its rows, or by the largest Σ 1/distance",
    )
    voters: int = Field(
        5,
        ge=1,
        le=32,
        description="How many of a row's nearest neurons vote on its class, weighted by distance",
    )

    @model_validator(mode="after")
    def _fuzziness_needs_fuzzy(self) -> Self:
        if self.fuzziness is not None and not self.fuzzy:
            raise ValueError("Only a fuzzy map has a fuzziness. Set fuzzy too.")
        return self
