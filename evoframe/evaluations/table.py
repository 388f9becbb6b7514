"""The table of evaluations, as the columns and the DataFrame that the user sees."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.core.encoding import Encoding
from evoframe.core.population import Population
from evoframe.encodings import Record
from evoframe.evaluations.rows import CANDIDATE, ERROR, EXTRA, FATAL, KNOWN, Evaluations, as_objects
from evoframe.operators.pareto import costs_of


@dataclass(frozen=True)
class Heading:
    """What is needed to interpret a stage's rows."""

    label: str
    objectives: dict[str, str]
    """Each objective's name and direction."""
    encoding: dict[str, Any]
    """The encoding's description, as `describe` returns it."""
    fingerprint: str
    """A hash of the problem's options and data."""

    @property
    def signs(self) -> Floats:
        return signs_of(self.objectives.values())


@dataclass(frozen=True)
class StageTable:
    """One stage's evaluations."""

    heading: Heading
    encoding: Encoding | None
    """None where only a plugin can decode the genomes. The rows then hold their candidates."""
    rows: Evaluations
    trusted_from: int = 0
    """Evaluations before this one were made by a version of the problem that scored differently."""
    has_own_encoding: bool = False
    """Whether the encoding is the user's, and not one rebuilt from a folder."""

    def trusted_rows(self) -> Evaluations:
        """The rows whose scores still hold, without an error that ended the run."""
        numbers = self.rows.numbers
        return self.rows[(np.maximum(numbers, 0) >= self.trusted_from) & (numbers != FATAL)]

    def candidates(self, rows: Evaluations) -> Sequence[Any]:
        if self.encoding is None:
            return list(rows.details.get(CANDIDATE, rows.genomes))
        return self.encoding.candidates(rows.genomes) if len(rows) else []

    def columns(self, rows: Evaluations) -> dict[str, Array]:
        """The table's columns for some of the rows."""
        scored, details = rows.scored, rows.details
        values = fitness_columns(scored, self.heading.signs)
        scores = dict(zip(self.heading.objectives, values.T, strict=True))
        amounts = _constraint_columns(rows)
        if amounts or ((scored.violation > 0) & (scored.violation < np.inf)).any():
            amounts["feasible"] = scored.violation == 0
        errors = details.get(ERROR, np.full(len(rows), None))
        last = {
            "error": as_objects(error if isinstance(error, str) else None for error in errors),
            "seconds": rows.seconds.copy(),
        }
        if (self.rows.numbers == KNOWN).any():
            last["known"] = rows.numbers == KNOWN
        reserved = scores.keys() | amounts.keys() | last.keys() | {"stage"}
        variables = prefix_clashes(self.variables(rows), reserved, "candidate.")
        extras = {
            n.removeprefix(EXTRA): c.copy() for n, c in details.items() if n.startswith(EXTRA)
        }
        return (
            variables
            | scores
            | amounts
            | prefix_clashes(extras, reserved | variables.keys(), EXTRA)
            | last
        )

    def variables(self, rows: Evaluations) -> dict[str, Array]:
        """A `Record`'s fields by name, or else the whole candidates."""
        parts = self.encoding.parts if isinstance(self.encoding, Record) else None
        return variables_of(self.candidates(rows), parts or self.heading.encoding.get("parts", ()))


def variables_of(candidates: Sequence[Any], parts: Collection[str]) -> dict[str, Array]:
    """A column for each of a `Record`'s fields, or else one column of whole candidates."""
    if parts and all(type(each) is dict and each.keys() == set(parts) for each in candidates):
        return {name: as_objects(each[name] for each in candidates) for name in parts}
    return {"candidate": as_objects(candidates)}


def objectives_of(direction: str | Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """Each objective's name in the table, and its direction."""
    if isinstance(direction, Mapping):
        return dict(direction)
    directions = [direction] if isinstance(direction, str) else direction
    return {
        f"objective_{n}" if len(directions) > 1 else "fitness": sense
        for n, sense in enumerate(directions, 1)
    }


def signs_of(directions: Any) -> Floats:
    """For each objective, the factor 1 or -1 that turns a fitness into a cost, and back."""
    return np.array([1.0 if sense == "minimize" else -1.0 for sense in directions])


def fitness_columns(population: Population, signs: Floats) -> Floats:
    """A column for each objective, with NaN where the function gave no value."""
    unscored = (population.violation > 0) & (population.cost == np.inf)
    return np.where(unscored[:, None], np.nan, signs * costs_of(population))


def fitness_of(best: Population | None, signs: Floats) -> Any:
    """The first row's fitness: a float, or with several objectives a tuple of them."""
    if best is None:
        return np.nan
    if len(signs) > 1:
        return tuple(fitness_columns(best[:1], signs)[0].tolist())
    violation, cost = best.key()
    return np.nan if violation and cost == np.inf else signs.item(0) * cost


def incompleteness(tables: Sequence[StageTable], evaluations: int) -> str | None:
    """A sentence for the user if the table lacks some of the run's evaluations, or else None."""
    listed = sum(np.count_nonzero(table.rows.numbers >= 0) for table in tables)
    if listed >= evaluations:
        return None
    if not tables:
        return "This result has no table: it is an estimator's, or from a release that kept none."
    return (
        f"The table lists {listed:,} of {evaluations:,} evaluations. Past its size limit it keeps "
        "only slow and failed ones, and new bests."
    )


def as_frame(tables: Sequence[StageTable]) -> Any:
    """A pandas DataFrame of all stages' rows."""
    import pandas as pd

    each = (table.columns(table.rows.in_order()) for table in tables)
    frames = list(map(frame_of, each))
    for number, frame in enumerate(frames if len(frames) > 1 else (), 1):
        frame.insert(0, "stage", number)
    frames = [frame for frame in frames if len(frame)] or frames[-1:]
    if not frames:
        return pd.DataFrame(columns=["candidate", "fitness", "error", "seconds"])
    return pd.concat(frames, ignore_index=True)


def frame_of(columns: Mapping[str, Array]) -> Any:
    """A pandas DataFrame of the columns, without any type conversion that would change a value."""
    import pandas as pd

    def series(column: Array) -> Any:
        if not column.dtype.hasobject:
            return column
        exact = pd.Series(as_objects(map(_printable, column)), dtype=object)
        return exact.infer_objects() if _is_of_one_type(column) else exact

    return pd.DataFrame({name: series(column) for name, column in columns.items()})


def _is_of_one_type(column: Array) -> bool:
    """Whether pandas can narrow the dtype without changing a value. NaN counts as missing."""
    kinds = {type(value) for value in column if type(value) is not float or value == value}
    if kinds == {int} and not all(abs(value) < 2**53 for value in column if type(value) is int):
        return False
    return len(kinds) == 1 and type(None) not in kinds


class Vector(np.ndarray[Any, Any]):
    """An array that `to_csv` writes in full, where NumPy would round and shorten it."""

    def __str__(self) -> str:
        return str(self.tolist())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


def _printable(value: Any) -> Any:
    return value.view(Vector) if type(value) is np.ndarray and value.ndim else value


def _constraint_columns(rows: Evaluations) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for name in sorted(rows.details, key=lambda name: (name.rstrip("0123456789"), len(name), name)):
        if name not in (ERROR, CANDIDATE) and not name.startswith(EXTRA):
            amounts = rows.details[name].T.copy()
            alone = len(amounts) == 1 and name[-1].isdigit()
            columns |= {name if alone else f"{name}_{n}": a for n, a in enumerate(amounts, 1)}
    return columns


def prefix_clashes(columns: dict[str, Array], taken: set[str], prefix: str) -> dict[str, Array]:
    """Add the prefix to the names that are already taken."""
    return {prefix + name if name in taken else name: column for name, column in columns.items()}
