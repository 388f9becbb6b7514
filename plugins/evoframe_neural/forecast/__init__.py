"""The problem `forecast`: a network that continues a time series."""

from evoframe_neural.forecast.model import ForecastModel
from evoframe_neural.forecast.problem import Forecast

__all__ = ["Forecast", "ForecastModel"]
