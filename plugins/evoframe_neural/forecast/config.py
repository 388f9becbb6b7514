"""The options of the problem `forecast`."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from evoframe.learn import SupervisedConfig, TableConfig
from evoframe.tables import ReadOptions
from evoframe_neural.config import NetworkConfig


class SeriesConfig(ReadOptions):
    data: Any = Field(None, description="The path of a table with a row for each period")
    target: str | int | None = Field(
        None,
        description="The column to forecast, by name or position; by default the last numeric one",
    )
    date: str | int | None = Field(
        None, description="The column of dates, by name or position; by default the first found"
    )
    dated: bool = Field(True, description="Use the dates; if not, take the rows in order")
    horizon: int = Field(12, ge=1, le=10_000, description="How many periods to forecast")
    by: tuple[str | int, ...] = Field(
        (), description="The columns that identify several series; each is forecast separately"
    )
    level: float = Field(
        0.8, gt=0, lt=100, description="The coverage of the prediction interval, as 0.8 or 80"
    )
    test_size: float | None = Field(
        None,
        ge=0,
        description="The final test's periods: a fraction, a count or 0; by default horizon",
    )
    lags: int | None = Field(
        None,
        ge=1,
        description="The past values in a window; by default 12, fewer in a short series",
    )
    season: PositiveInt | None = Field(
        None, description="The periods in a seasonal cycle, 1 for none; by default detected"
    )

    @model_validator(mode="after")
    def _dates_are_used(self) -> Self:
        if self.date is not None and not self.dated:
            raise ValueError("The option date is of no use with --no-dated. Leave one out.")
        return self

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Any) -> Any:
        return TableConfig(data=data).data

    @field_validator("by", mode="before")
    @classmethod
    def _one_or_many(cls, columns: Any) -> Any:
        return TableConfig(features=columns or ()).features

    @field_validator("level")
    @classmethod
    def _as_share(cls, level: float) -> float:
        if 1 <= level < 10:
            raise ValueError("Give a share below 1, or a percentage from 10")
        return level / 100 if level > 1 else level

    @field_validator("test_size")
    @classmethod
    def _share_or_count(cls, size: float | None) -> float | None:
        return size and SupervisedConfig(test_size=size).test_size


class ForecastConfig(NetworkConfig, SeriesConfig):
    hidden: tuple[PositiveInt, ...] = Field(
        (2,), description=NetworkConfig.model_fields["hidden"].description
    )
    norm: Literal["mse", "mae", "mee", "sae"] = Field("mse", description="The error to minimise")
    bare: bool = Field(False, description="Forecast with the network alone, as the lecture does")
    architecture: Literal["layered", "evolved"] = Field(
        "layered", description="The layers that hidden sets, or a network evolved by EPNet"
    )

    @model_validator(mode="after")
    def _no_unused_options(self) -> Self:
        for name in "hidden", "activation", "descent", "norm":
            changed = getattr(self, name) != type(self).model_fields[name].default
            if changed and self.architecture == "evolved":
                raise ValueError(f"The option {name} is for a layered architecture. Leave it out.")
        if not self.hidden and self.activation != ("tanh",):
            raise ValueError("The option activation is for hidden layers, and there are none.")
        return self
