"""Numbers as people read them."""

from typing import Any

import numpy as np


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def as_text(fitness: Any) -> str:
    return ", ".join(f"{value:.6g}" for value in np.ravel(fitness))
