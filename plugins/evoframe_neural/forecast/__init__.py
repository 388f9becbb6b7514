"""The problem `forecast`: the future values of a time series, with prediction intervals."""

from evoframe_neural.forecast.grouping import ForecastModels
from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.problem import Forecast

__all__ = ["Forecast", "ForecastModel", "ForecastModels"]
