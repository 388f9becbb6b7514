"""The ways to start, continue and reopen a run."""

from evoframe.api.entry import load, maximize, minimize, resume, run

__all__ = ["load", "maximize", "minimize", "resume", "run"]
