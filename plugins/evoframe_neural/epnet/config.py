"""The options of the problem `epnet`."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from evoframe.learn import SupervisedConfig
from evoframe_neural.config import NetworkConfig

Fraction = Annotated[float, Field(gt=0, le=1)]


class ArchitectureConfig(SupervisedConfig):
    max_hidden: NonNegativeInt = Field(16, description="The most hidden nodes in a network")
    start_hidden: tuple[NonNegativeInt, ...] = Field(
        (1, 8), description="The range of hidden nodes in an initial network, as in 1,8"
    )
    start_density: tuple[Fraction, ...] = Field(
        (0.75, 1.0), description="The range of the fraction of possible links in an initial network"
    )
    norm: Literal["auto", "mse", "log_loss"] = Field(
        "auto", description="The error to minimise; auto is mse, or for a truth table log_loss"
    )
    validation_size: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="The fraction of training rows held out for validation, by default 0.3; "
        "with 0, all rows serve for both",
    )
    training_weight: float = Field(
        0.5, ge=0, le=1, description="The training error's weight in the fitness; 0 for none"
    )
    parsimony: float = Field(
        0.05, ge=0, allow_inf_nan=False, description="The penalty for each connection; 0 for none"
    )
    decay: float | None = NetworkConfig.model_fields["decay"]  # type: ignore[assignment]
    momentum: float = Field(
        0.95, ge=0, lt=1, description="The momentum of backpropagation (MBP); 0 for none"
    )
    max_deleted: PositiveInt = Field(3, description="The most nodes that one mutation deletes")
    final_epochs: NonNegativeInt = Field(
        200, description="The epochs of the final training, on training and validation rows"
    )

    @field_validator("start_hidden", "start_density", mode="before")
    @classmethod
    def _one_or_two(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str | int | float) else given

    @field_validator("start_hidden", "start_density")
    @classmethod
    def _a_range(cls, ends: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(ends) not in (1, 2) or ends[0] > ends[-1]:
            raise ValueError("Give one number, or the least and then the greatest")
        return ends[0], ends[-1]
