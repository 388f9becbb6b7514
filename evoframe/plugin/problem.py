"""The base class of problems, with its optional methods."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    TypeVar,
    Unpack,
    cast,
    get_args,
)

from evoframe.algorithms import Algorithm
from evoframe.arrays import Ints, Rng
from evoframe.core.config import Config, with_absolute_paths
from evoframe.core.encoding import Encoding, Operators
from evoframe.core.errors import PluginError
from evoframe.plugin.keywords import StageKeywords
from evoframe.plugin.result import Result
from evoframe.report import Panel

C = TypeVar("C", bound=Config)
Direction: TypeAlias = Literal["minimize", "maximize"]

PARTNERS = {
    "model": "load_model",
    "load_model": "model",
    "file_text": "file_names",
    "file_names": "file_text",
}
"""Optional members that take effect only together with another."""


class Stages(Protocol):
    """The argument of a problem's `plan`, through which it runs several searches in turn.

    On resume `plan` runs again, and must request the same searches.

    Examples
    --------
    >>> class RoughThenFine(ef.find_problem("onemax")):
    ...     def plan(self, stages):
    ...         rough = stages.search(self, share=0.25, algorithm="sga")
    ...         return stages.search(self, initial=[rough.best])
    >>> len(ef.run(RoughThenFine, max_evaluations=1000, seed=1).stages)
    2
    """

    def search(
        self,
        problem: "Problem[Any]",
        *,
        share: float = 1.0,
        label: str = "",
        **options: Unpack[StageKeywords],
    ) -> Result:
        """Run one stage.

        Parameters
        ----------
        problem : Problem
            The problem to search. If it has the class of the run's own problem, the user's search
            options apply to it.
        share : float
            This stage's fraction of the user's remaining budget.
        label : str
            The stage's name in the progress bar and the report.
        **options
            Run options for this stage, such as `initial`, `algorithm` or a tighter limit.

        Returns
        -------
        Result
            The stage's result.
        """

    @property
    def asked(self) -> dict[str, Any]:
        """The search options and limits that the user gave."""

    @property
    def evaluations_left(self) -> float:
        """What is left of the user's `max_evaluations`, or infinity. A stage needs at least 1."""


class Problem(Generic[C]):
    """The base class of problems, which define a search space and a fitness function.

    Implement `encoding`, and either `evaluate_one` for one candidate or `evaluate` for a batch.

    Parameters
    ----------
    config : Config, optional
        The problem's options: an instance of `MyConfig`, for a `Problem[MyConfig]`.
    **options
        The same options, as keywords.

    Examples
    --------
    >>> class Goal(ef.Config):
    ...     total: int = 10
    >>> class Coins(ef.Problem[Goal]):
    ...     name = "coins"
    ...
    ...     def encoding(self):
    ...         return ef.Integers(0, 5, size=2)
    ...
    ...     def evaluate_one(self, counts):
    ...         return abs(counts @ [5, 2] - self.config.total)
    >>> ef.run(Coins, total=9, seed=1).best
    array([1, 2])
    """

    name: ClassVar[str] = "problem"
    direction: Direction | tuple[Direction, ...] | dict[str, Direction] = "minimize"
    """With several objectives, a tuple with a direction for each, or a dict that names them."""
    noisy: bool = False
    """Whether a candidate's fitness varies from call to call."""
    table_genes: int | None = None
    """The size limit of the table of evaluations, in genes. The default is ten million."""
    usual_algorithm: ClassVar[str] = "ega"
    """The algorithm whose options the command line offers when none is named."""
    config_type: ClassVar[type[Config]] = Config
    """The class of the options: `MyConfig`, for a `Problem[MyConfig]`."""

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
        """The search space."""
        raise PluginError(f"{type(self).__name__} needs a method `encoding`.")

    def evaluate(self, candidates: Any, /) -> Any:
        """A fitness for each row of a decoded batch, or a `Score` of them. NaN ranks last."""
        raise PluginError(f"{type(self).__name__} needs a method `evaluate` or `evaluate_one`.")

    def evaluate_one(self, candidate: Any, /) -> Any:
        """The fitness of one decoded candidate, or a `Score`."""
        raise PluginError(f"{type(self).__name__} needs a method `evaluate` or `evaluate_one`.")

    # The rest is optional.

    def prepare(self, rng: Rng, /) -> str | None:
        """Load the data, before any other method is called. May return a hash of the data."""
        return None

    def defaults(self) -> Mapping[str, Any]:
        """Default run options, such as `algorithm` or `patience`. The user's override them."""
        return {}

    def operators(self, algorithm: Algorithm[Any], /) -> Operators:
        """Operators by slot name, which override the algorithm's and the encoding's."""
        return {}

    def improve(self, candidates: Any, seeds: Ints, /) -> tuple[Any, Any]:
        """A `LocalSearch` that is applied to every new candidate."""
        raise NotImplementedError

    def plan(self, stages: Stages, /) -> Result:
        """Run several searches with `stages.search`, and return the result of one of them."""
        return stages.search(self)

    def present(self, candidate: Any, /) -> Any:
        """A candidate in a readable form: text, or JSON values such as a list of routes."""
        return candidate

    def metrics(self, result: Result, /) -> Mapping[str, Any]:
        """Metrics of the result, as JSON values. `result.model` is already set."""
        return {}

    def notes(self, result: Result, /) -> list[str]:
        """Sentences to show with the result."""
        return []

    def panels(self, result: Result, /) -> Iterable[Panel]:
        """Figures and tables for the report. Called only for a run with a folder."""
        return ()

    file_names: ClassVar[tuple[str, ...]] = ()
    """Extra files for the run folder. They are declared so that no user's file is overwritten."""

    def file_text(self, name: str, result: Result, /) -> str:
        """The contents of one of the `file_names`."""
        raise NotImplementedError

    def model(self, result: Result, /) -> Any:
        """The model to save in the run folder: a dataclass of arrays and JSON values."""
        return None

    @classmethod
    def load_model(cls, saved: Any, /) -> Any:
        """Rebuild the model from its saved fields, usually `evoframe.restore(ItsClass, saved)`."""
        raise NotImplementedError

    def _preliminary_runs(self) -> Iterable[tuple["Problem[Any]", str, Callable[[Result], None]]]:
        """Problems to run before this one, such as the folds of a cross-validation.

        Each comes with a label, and with a callback that receives its result.
        """
        return ()

    @property
    def directions(self) -> tuple[Direction, ...]:
        """The direction of each objective, always as a tuple."""
        given = self.direction
        if isinstance(given, str):
            return (given,)
        return tuple(given.values() if isinstance(given, dict) else given)

    @property
    def batched(self) -> bool:
        """Whether the search calls `evaluate`, rather than `evaluate_one`."""
        return type(self).evaluate is not Problem.evaluate


def fitness_function(problem: Problem[Any]) -> Callable[..., Any]:
    """The one of `evaluate` and `evaluate_one` that a search calls."""
    return problem.evaluate if problem.batched else problem.evaluate_one


def overrides(problem: Problem[Any] | type[Problem[Any]], method: str) -> bool:
    """Whether the problem implements an optional method, and does not just reuse its name.

    `model` often names a simulation or a network, so it counts only in a class with `load_model`.
    """
    if method == "model":
        kind = problem if isinstance(problem, type) else type(problem)
        if not (overrides(kind, "load_model") and kind.model is not Problem.model):
            return False
    if method == "file_text" and not problem.file_names:
        return False
    own, declared = (getattr(holder, method) for holder in (problem, Problem))
    if not callable(own) or _function(own) is _function(declared):
        return False
    return method != "present" or accepts(own, 1 + isinstance(problem, type))


def accepts(function: Callable[..., Any], count: int) -> bool:
    """Whether it can be called with this many positional arguments."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True


def _function(method: Any) -> Any:
    return getattr(method, "__func__", method)
