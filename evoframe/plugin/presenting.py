"""Applying a problem's `present` to the candidates of a result."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.core.errors import PluginError
from evoframe.core.plain import is_data, plain
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.report.text import named


def presented(problem: Problem[Any], result: Result) -> Result:
    """The result with its `answer`, and with the `answers` of its front."""
    front = result.front
    if front is not None:
        front = replace(front, answers=[answer_for(problem, each) for each in front.candidates])
    return replace(result, answer=answer_for(problem, result.best), front=front)


def answer_for(problem: Problem[Any], candidate: Any) -> Any:
    """`present(candidate)` as JSON values. A `Choice`'s objects are replaced by their names."""
    given = problem.present(_copy(candidate))
    answer = plain(given)
    if given is None or (not is_data(answer) and is_data(plain(candidate))):
        raise PluginError(
            f"{type(problem).__name__}.present must return text, or lists and dicts of text and "
            f"numbers. It gave {_first_invalid(answer)}."
        )
    return named(answer)


def _copy(candidate: Any) -> Any:
    """A copy that `present` may modify. A `Choice`'s objects are not copied."""
    if type(candidate) is dict:
        return {name: _copy(part) for name, part in candidate.items()}
    if type(candidate) in (list, tuple):
        return type(candidate)(map(_copy, candidate))
    return candidate.copy() if isinstance(candidate, np.ndarray) else candidate


def _first_invalid(answer: Any) -> str:
    """Describe the first part of the answer that is not a JSON value."""
    if isinstance(text := named(answer), str) or answer is None:
        return f"a {text}" if answer else "None"
    parts = answer.values() if isinstance(answer, dict) else answer
    return _first_invalid(next(part for part in parts if not is_data(part)))
