"""A result's candidates, as their problem presents them to a reader."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoframe.core.errors import PluginError
from evoframe.core.plain import is_data, plain
from evoframe.plugin.problem import Problem
from evoframe.plugin.result import Result
from evoframe.report.cards import named


def presented(problem: Problem[Any], result: Result) -> Result:
    """The result with its `answer`, and with the `answers` of its front."""
    front = result.front
    if front is not None:
        front = replace(front, answers=[answer_for(problem, each) for each in front.candidates])
    return replace(result, answer=answer_for(problem, result.best), front=front)


def answer_for(problem: Problem[Any], candidate: Any) -> Any:
    """What `present` makes of a candidate, as JSON values. A `Choice`'s objects become names."""
    given = problem.present(_copy(candidate))
    answer = plain(given)
    if given is None or (not is_data(answer) and is_data(plain(candidate))):
        raise PluginError(
            f"{type(problem).__name__}.present must return text, or lists and dicts of text and "
            f"numbers. It gave {_culprit(answer)}."
        )
    return named(answer)


def _copy(candidate: Any) -> Any:
    """A copy that `present` may change. The objects of a `Choice` stay the user's own."""
    if type(candidate) is dict:
        return {name: _copy(part) for name, part in candidate.items()}
    if type(candidate) in (list, tuple):
        return type(candidate)(map(_copy, candidate))
    return candidate.copy() if isinstance(candidate, np.ndarray) else candidate


def _culprit(answer: Any) -> str:
    """The name of the first thing in it that is not data."""
    if isinstance(text := named(answer), str) or answer is None:
        return f"a {text}" if answer else "None"
    parts = answer.values() if isinstance(answer, dict) else answer
    return _culprit(next(part for part in parts if not is_data(part)))
