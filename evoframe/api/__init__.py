"""The ways to start, continue and reopen a run."""

from evoframe.api.entry import maximize, minimize, optimize, resume, run
from evoframe.api.keeping import load
from evoframe.api.optimizer import Optimizer

__all__ = ["Optimizer", "load", "maximize", "minimize", "optimize", "resume", "run"]
