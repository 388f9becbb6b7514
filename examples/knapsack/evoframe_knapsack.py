"""A whole plugin. Install this folder, then: evoframe run knapsack --config items.toml"""

from pydantic import Field, PositiveFloat, model_validator

import evoframe as ef


class KnapsackConfig(ef.Config):
    values: list[float] = Field(min_length=1, description="What each item is worth")
    weights: list[PositiveFloat] = Field(description="What each item weighs")
    capacity: PositiveFloat = Field(description="The most that can be carried")

    @model_validator(mode="after")
    def _a_weight_for_each_value(self):
        if len(self.values) != len(self.weights):
            raise ValueError("Give as many weights as values.")
        return self


class Knapsack(ef.Problem[KnapsackConfig]):
    """Pack the most value within a weight limit."""

    name = "knapsack"
    direction = "maximize"

    def encoding(self):
        return ef.Bits(len(self.config.values))

    def evaluate(self, packed):
        excess = packed @ self.config.weights - self.config.capacity
        return ef.Score(packed @ self.config.values, violations=excess)


@ef.hookimpl
def evoframe_problems():
    return [Knapsack]
