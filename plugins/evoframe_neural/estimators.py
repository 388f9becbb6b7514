"""The problem `weights` as scikit-learn estimators. Slow to import: import it late."""

from collections.abc import Sequence
from typing import Any

from evoframe.learn import Norm
from evoframe.learn.estimators import Estimator, ProbabilisticClassifier, Regressor
from evoframe_neural.weights import Weights


class GeneticMLP(Estimator):
    problem_type = Weights
    standardises = True

    def __init__(
        self,
        hidden: int | Sequence[int] = (5,),
        *,
        activation: str | Sequence[str] = "tanh",
        output_activation: str = "auto",
        norm: str | Norm = "auto",
        decay: float | None = None,
        descent: bool = True,
        algorithm: Any = "auto",
        population: int | None = None,
        max_evaluations: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.output_activation = output_activation
        self.norm = norm
        self.decay = decay
        self.descent = descent
        self.algorithm = algorithm
        self.population = population
        self.max_evaluations = max_evaluations
        self.random_state = random_state


class GeneticMLPClassifier(ProbabilisticClassifier, GeneticMLP):
    """A layered perceptron with evolved weights and an output for each class.

    The parameters are the options of the problem `weights` and of its run. Inputs are
    standardised. After fitting, `predictor_` is the network and `result_` the run's result.
    """


class GeneticMLPRegressor(Regressor, GeneticMLP):
    """A layered perceptron with evolved weights that predicts a quantity.

    The parameters are the options of the problem `weights` and of its run. Inputs and targets are
    standardised. After fitting, `predictor_` is the network and `result_` the run's result.
    """
