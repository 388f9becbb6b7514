"""Reading what the user's functions return. Readers copy, in case a function reuses its array."""

import math
import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.core.errors import UsageError
from evoframe.core.score import Score
from evoframe.evaluations.rows import Details

MAX_VIOLATION = float(np.finfo(np.float64).max)
"""Infinity is kept for candidates that could not be scored."""
EXACT_INTEGERS = 2**53
EXACT_SQUARES = 2.0**106
INTEGERS = int, np.integer


class FaultyFunction(UsageError):
    """An error in the function itself, not in one candidate. Skipping it would only hide it."""


def read_score(
    answer: Score, objectives: int, tolerance: float, source: str
) -> tuple[float | Floats, float, dict[str, Any]]:
    """One candidate's fitness, its total violation, and its constraint values by kind."""
    violation, details = 0.0, {}
    for name, given, room in _constraints_in(answer, tolerance):
        details[name] = read_amount_list(given, source)
        violation += violation_of(details[name], room)
    return read_fitness(answer.value, objectives, source), min(violation, MAX_VIOLATION), details


def read_batch(
    answer: Any, count: int, objectives: int, tolerance: float, source: str
) -> tuple[Floats, Floats, Details]:
    """The same for `count` candidates, with a row for each."""
    if not isinstance(answer, Score):
        return _columns(answer, count, objectives, source), np.zeros(count), {}
    values = _columns(answer.value, count, objectives, source)
    excesses: list[Floats] = [np.zeros((count, 1))]
    details = {}
    for name, given, room in _constraints_in(answer, tolerance):
        amounts = read_amounts(given, source)
        amounts = np.full(count, amounts) if amounts.ndim == 0 else amounts
        details[name] = by_candidate(amounts, count, source)
        excesses.append(excess(details[name], room))
    return values, total_violation(np.hstack(excesses)), details


def read_plain_batch(answer: Any, count: int) -> Floats | None:
    """The usual answer, read quickly: an array of finite numbers that floats hold exactly."""
    if type(answer) is np.ndarray and answer.shape == (count,) and answer.dtype.kind in "fiu":
        values = answer.astype(np.float64)
        if np.vdot(values, values) < EXACT_SQUARES:
            return values
    return None


def _constraints_in(score: Score, tolerance: float) -> Iterator[tuple[str, Any, float | None]]:
    if score.violations is not None:
        yield "violation", score.violations, None
    if score.equalities is not None:
        yield "equality", score.equalities, tolerance


def read_amount_list(answer: Any, source: str) -> list[float]:
    """One candidate's constraint values. For so few, Python is faster than NumPy."""
    amounts = _floats(answer, source, amounts=True)
    return [amounts] if isinstance(amounts, float) else amounts.ravel().tolist()


def violation_of(amounts: list[float], tolerance: float | None) -> float:
    """The total violation of inequalities, or with a tolerance, of equalities."""
    if tolerance is not None:
        amounts = [abs(amount) - tolerance for amount in amounts]
    return min(sum(amount for amount in amounts if not amount <= 0), MAX_VIOLATION)


def excess(amounts: Floats, tolerance: float | None) -> Floats:
    return amounts if tolerance is None else np.abs(amounts) - tolerance


def as_matrix(rows: Sequence[Sequence[float]]) -> Floats:
    """Rows of constraint values, the shorter ones padded with NaN."""
    width = max(map(len, rows))
    return np.array([[*row, *[math.nan] * (width - len(row))] for row in rows], np.float64)


def read_amounts(answer: Any, source: str) -> Floats:
    """Constraint values, in any shape."""
    return np.asarray(_floats(answer, source, amounts=True))


def by_candidate(amounts: Floats, count: int, source: str) -> Floats:
    """A batch's constraint values, with a row for each candidate."""
    if amounts.shape[:1] != (count,):
        raise FaultyFunction(
            f"{source} must give violations with a row for each of {count} candidates, "
            f"but gave the shape {amounts.shape}."
        )
    return amounts.reshape(count, -1)


def total_violation(amounts: Floats) -> Any:
    """The sum of the positive values along the last axis."""
    with np.errstate(over="ignore"):
        return np.minimum(np.maximum(amounts, 0).sum(axis=-1), MAX_VIOLATION)


def read_fitness(value: Any, objectives: int, source: str) -> float | Floats:
    numbers = _floats(value, source)
    if objectives == 1 and isinstance(numbers, float):
        return numbers
    row = np.ravel(numbers)
    if row.size == objectives or (row.size == 1 and math.isnan(row[0])):
        return row.item() if row.size == 1 else row
    wanted = "one number" if objectives == 1 else f"{objectives} numbers, one for each direction,"
    raise UsageError(
        f"{source} must return {wanted} for a candidate, but gave {reprlib.repr(value)}."
    )


def _columns(values: Any, count: int, objectives: int, source: str) -> Floats:
    """A row for each candidate. Several objectives may also come as a tuple of columns."""
    array = np.asarray(_floats(values, source))
    if objectives > 1 and isinstance(values, tuple):
        array = array.T
    if count == 1 and array.size == objectives:  # however a squeeze has shaped it
        return array.reshape(1, -1)
    if objectives > 1 and array.shape != (count, objectives):
        raise FaultyFunction(
            f"{source} must return a column for each of {objectives} directions and a row for "
            f"each of the batch's {count} candidates, but returned the shape {array.shape}."
        )
    if objectives == 1 and array.shape not in ((count,), (count, 1)):
        raise FaultyFunction(
            f"{source} must return a value for each of the batch's {count} rows, "
            f"but returned the shape {array.shape}."
        )
    return array.reshape(count, objectives)


def _floats(answer: Any, source: str, amounts: bool = False) -> float | Floats:
    """Numbers as floats, masked ones as NaN. Lists go item by item, as NumPy coerces types."""
    if isinstance(answer, float):
        return answer
    if type(answer) is np.ndarray and answer.dtype.kind == "f":
        return answer.astype(np.float64)
    if isinstance(answer, INTEGERS) and not isinstance(answer, bool):
        return _rounded(answer, source, amounts)
    if isinstance(answer, list | tuple):
        items = [_floats(item, source, amounts) for item in answer]
        try:
            return np.array(items, np.float64)
        except ValueError:
            raise _no_numbers(answer, source) from None
    if isinstance(answer, np.ma.MaskedArray):
        return np.where(np.ma.getmask(answer), np.nan, _floats(answer.filled(0), source, amounts))
    if isinstance(answer, str | bytes | Mapping | Set):
        raise _no_numbers(answer, source)

    array = np.asarray(answer)
    kind = array.dtype.kind
    if kind == "b" and amounts:
        raise FaultyFunction(f"{source} returned True or False. Return a number, 0 or less if met.")
    if kind == "O" and not isinstance(answer, np.ndarray) and not array.ndim:
        return _rounded(answer, source, amounts)  # such as a Fraction
    if kind not in "biufO":
        raise _no_numbers(answer, source)
    if kind == "O":
        return _floats(array.tolist(), source, amounts)
    floats = array.astype(np.float64)
    if kind in "iu" and np.count_nonzero(np.abs(floats) >= EXACT_INTEGERS):
        return _floats(array.tolist(), source, amounts)
    return floats


def _rounded(number: Any, source: str, amounts: bool) -> float:
    try:
        rounded = float(number)
    except (TypeError, ValueError, OverflowError):
        raise _no_numbers(number, source) from None
    if amounts or not EXACT_INTEGERS <= abs(rounded) < math.inf:
        return rounded
    whole = abs(int(number))
    # A penalty such as sys.maxsize, 10**30 or 999…9 only needs to be large.
    is_penalty = whole & (whole + 1) == 0 or re.fullmatch(r"\d{1,3}0*|9+", str(whole))
    if whole != abs(rounded) and not is_penalty:
        raise FaultyFunction(
            f"{source} returned {reprlib.repr(int(number))}, which a float cannot hold exactly, so "
            "different scores would tie. Subtract an offset, or return a float or a logarithm."
        )
    return rounded


def _no_numbers(answer: Any, source: str) -> UsageError:
    return UsageError(f"{source} returned {reprlib.repr(answer)} where numbers are needed.")
