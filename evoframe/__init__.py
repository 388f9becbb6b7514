from evoframe.config import Config
from evoframe.errors import UsageError

__all__ = ["Config", "UsageError"]
