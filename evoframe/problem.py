"""What a problem is, and the optional things that it may offer besides."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    TypeGuard,
    TypeVar,
    cast,
    get_args,
    runtime_checkable,
)

from evoframe.config import Config, with_absolute_paths
from evoframe.errors import PluginError

if TYPE_CHECKING:
    from evoframe.algorithms import Algorithm
    from evoframe.arrays import Ints, Rng
    from evoframe.encodings import Encoding
    from evoframe.engine import Stages
    from evoframe.operators import Operators
    from evoframe.report import Panel
    from evoframe.result import Result

C = TypeVar("C", bound=Config)
P = TypeVar("P")
Direction: TypeAlias = Literal["minimize", "maximize"]


@dataclass(frozen=True)
class Score:
    """A fitness with its violations: one amount or several per candidate, each met at 0 or less."""

    value: Any
    violations: Any = 0.0


class Problem(Generic[C]):
    """Says what a candidate is and how good it is. Write `evaluate` or `evaluate_one`."""

    name: ClassVar[str] = "problem"
    direction: Direction | tuple[Direction, ...] = "minimize"
    """With several objectives, one for each. The fitness then has a column for each."""
    noisy: bool = False
    """Whether the same candidate may score differently each time."""
    usual_algorithm: ClassVar[str] = "ega"
    """The algorithm whose options the command line offers when none is named."""
    config_type: ClassVar[type[Config]] = Config
    """The options' class, taken from the brackets in `Problem[...]`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()
        for base in vars(cls).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Config):
                    cls.config_type = argument

    def __init__(self, config: C | None = None, /, **options: Any) -> None:
        if config is None:
            config = cast(C, self.config_type(**options))
        elif options:
            config = config.replace(**options)
        self.config: C = with_absolute_paths(config)

    def encoding(self) -> Encoding:
        raise PluginError(f"{type(self).__name__} needs a method `encoding`.")

    def evaluate(self, candidates: Any, /) -> Any:
        """A fitness for each row of a decoded batch, or a `Score` of them. NaN ranks last."""
        raise PluginError(f"{type(self).__name__} needs a method `evaluate` or `evaluate_one`.")

    def evaluate_one(self, candidate: Any, /) -> Any:
        """The fitness of one decoded candidate, or a `Score`."""
        raise PluginError(f"{type(self).__name__} needs a method `evaluate` or `evaluate_one`.")

    @property
    def directions(self) -> tuple[Direction, ...]:
        return (self.direction,) if isinstance(self.direction, str) else tuple(self.direction)

    @property
    def batched(self) -> bool:
        return type(self).evaluate is not Problem.evaluate


def fitness_function(problem: Problem[Any]) -> Callable[..., Any]:
    """The one of `evaluate` and `evaluate_one` that a search calls."""
    return problem.evaluate if problem.batched else problem.evaluate_one


def offers(problem: object, protocol: Callable[..., P]) -> TypeGuard[P]:
    """Whether it has the protocol's methods. Its own data under such a name does not count."""
    methods = [name for name in vars(protocol) if not name.startswith("_")]
    return isinstance(problem, cast(type, protocol)) and all(
        callable(getattr(problem, name)) for name in methods
    )


@runtime_checkable
class Prepares(Protocol):
    def prepare(self, rng: Rng) -> str | None:
        """Load what the run needs, before anything else is asked. May return the data's hash."""


@runtime_checkable
class HasDefaults(Protocol):
    def defaults(self) -> Mapping[str, Any]:
        """Run options for the user who gives none, such as `algorithm` or `patience`."""


@runtime_checkable
class HasOperators(Protocol):
    def operators(self, algorithm: Algorithm[Any]) -> Operators:
        """Operators by slot, in place of the algorithm's and the encoding's."""


@runtime_checkable
class Improves(Protocol):
    def improve(self, candidates: Any, seeds: Ints, /) -> tuple[Any, Any]:
        """A `LocalSearch` for the slot `improve`, which every new candidate goes through."""


@runtime_checkable
class HasPlan(Protocol):
    def plan(self, stages: Stages) -> Result:
        """Run several searches with `stages.search`, and return the one that is the answer."""


@runtime_checkable
class HasMetrics(Protocol):
    def metrics(self, result: Result) -> Mapping[str, Any]:
        """Figures about the answer, as JSON values. `result.model` is already there."""


@runtime_checkable
class HasNotes(Protocol):
    def notes(self, result: Result) -> list[str]:
        """Plain sentences that the user should read with the answer."""


@runtime_checkable
class HasPanels(Protocol):
    def panels(self, result: Result) -> Iterable[Panel]:
        """Figures and tables for the report. Called only for a run with a folder."""


@runtime_checkable
class HasFiles(Protocol):
    file_names: ClassVar[tuple[str, ...]]
    """Further files for the run folder, named up front so that none is overwritten."""

    def file_text(self, name: str, result: Result) -> str:
        """What one of them holds."""


@runtime_checkable
class HasModel(Protocol):
    def model(self, result: Result) -> Any:
        """What the run folder keeps for later use: a dataclass of arrays and JSON values."""

    @classmethod
    def load_model(cls, saved: Any) -> Any:
        """The model again, from its saved fields: `evoframe.restore(ItsClass, saved)`."""
