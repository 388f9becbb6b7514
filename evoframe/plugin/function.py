"""A `Problem` that wraps a plain function."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evoframe.core.config import Config
from evoframe.core.errors import UsageError
from evoframe.encodings import Encoding
from evoframe.plugin.problem import Direction, Problem


class FunctionProblem(Problem[Config]):
    name = "function"

    def __init__(
        self,
        function: Callable[..., Any],
        encoding: Encoding,
        direction: Direction | Sequence[Direction] | Mapping[str, Direction],
        batch: bool,
    ) -> None:
        if not callable(function):
            raise UsageError(f"The fitness function comes first, and {function!r} is not one.")
        super().__init__()
        given: Any = tuple(direction) if isinstance(direction, list) else direction
        self.direction = dict(given) if isinstance(given, Mapping) else given
        self._encoding, self._batch = encoding, batch
        vars(self)["evaluate" if batch else "evaluate_one"] = function

    def encoding(self) -> Encoding:
        return self._encoding

    @property
    def batched(self) -> bool:
        return self._batch
