"""The options of a layered network, and of the problem `weights`."""

from numbers import Integral
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from evoframe import Config
from evoframe.learn import NormOption, SupervisedConfig
from evoframe_neural.names import ActivationName


class NetworkConfig(Config):
    hidden: tuple[PositiveInt, ...] = Field(
        (5,), description="The neurons in each hidden layer, as in 5 or 8,4; 0 for no such layer"
    )
    activation: tuple[ActivationName, ...] = Field(
        ("tanh",), description="The hidden layers' activation, or one for each layer"
    )
    decay: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="The penalty on the sum of squared weights; by default chosen by validation",
    )
    descent: bool = Field(True, description="Let ega use gradient descent as its local search")

    @field_validator("hidden", "activation", mode="before")
    @classmethod
    def _as_layers(cls, given: Any) -> Any:
        layers = [given] if isinstance(given, str | Integral) else given
        return () if isinstance(layers, list | tuple) and list(layers) in ([0], ["0"]) else layers

    @model_validator(mode="after")
    def _an_activation_for_each_layer(self) -> Self:
        if len(self.activation) not in (1, len(self.hidden)):
            raise ValueError(
                f"Give one activation, or one for each of the {len(self.hidden)} hidden layers, "
                f"not {len(self.activation)}."
            )
        return self


class WeightsConfig(NetworkConfig, SupervisedConfig):
    output_activation: Literal["auto", ActivationName] = Field(
        "auto", description="The outputs' activation; auto picks one to suit the norm"
    )
    norm: NormOption = Field(
        "auto", description="The error to minimise; auto is log_loss for classes, or else mse"
    )
