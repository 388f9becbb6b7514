"""The one loop: ask, evaluate, tell, record, checkpoint, stop."""

from evoframe.engine.options import RunOptions
from evoframe.engine.stages import Stages

__all__ = ["RunOptions", "Stages"]
