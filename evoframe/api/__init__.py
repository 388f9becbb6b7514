"""The functions and classes that start, resume and load a run."""

from evoframe.api.entry import maximize, minimize, optimize, resume, run
from evoframe.api.optimizer import Optimizer
from evoframe.storage.results import load

__all__ = ["Optimizer", "load", "maximize", "minimize", "optimize", "resume", "run"]
