"""Splitting candidates into scalar variables, and ranking those by importance."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.report.text import brief

NUMBERS = "reals", "integers", "fixed_point", "fixed_point_bits", "shares"
BINS, BLOCK = 8, 25
MAX_MEMBERS = 1000


@dataclass(frozen=True)
class Variable:
    name: str
    values: Floats
    """A value per candidate, or NaN if it lacks this variable. Categories index `labels`."""
    labels: Sequence[str | int] | None = None
    is_log: bool = False
    is_integer: bool = False

    @property
    def extent(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))


def variables_of(
    candidates: Sequence[Any], encoding: dict[str, Any], name: str = ""
) -> Iterator[Variable]:
    """The candidates' scalar variables. `encoding` is the output of `describe`.

    Permutations and plugins' encodings give none, as their single genes have no known meaning.
    """
    kind, parts = encoding.get("kind"), encoding.get("parts", {})
    if kind == "record":
        for field, part in parts.items():
            values = [candidate[field] for candidate in candidates]
            yield from variables_of(values, part, _within(name, field))
        return
    if kind in STRUCTURES:
        yield from STRUCTURES[kind](candidates, encoding, name)
        return
    labels: Sequence[str | int] | None
    if kind == "choice":
        texts = [list(map(brief, each if encoding["size"] else [each])) for each in candidates]
        # Next to a plugin's encoding, candidates are saved as JSON, which alters a few options.
        labels = list(dict.fromkeys(chain(map(brief, encoding["options"]), *texts)))
        codes = {label: code for code, label in enumerate(labels)}
        chosen = np.array([[codes[text] for text in row] for row in texts], float)
        columns = chosen if encoding["size"] else chosen[:, 0]
    elif kind in (*NUMBERS, "bits", "assignment"):
        columns = np.array(candidates, float)
        labels = None if kind in NUMBERS else range(encoding.get("groups", 2))
    else:
        return
    for index, column in enumerate(np.atleast_2d(columns.T)):
        full = (name or "x") + f"[{index}]" * (columns.ndim > 1)
        yield Variable(full, column, labels, encoding.get("log", False), kind == "integers")


def _of_branches(pairs: Sequence[Any], encoding: dict[str, Any], name: str) -> Iterator[Variable]:
    branches = list(encoding["branches"])
    yield Variable(name or "branch", np.array([branches.index(b) for b, _ in pairs]), branches)
    for branch, part in encoding["branches"].items():
        values = {row: value for row, (chosen, value) in enumerate(pairs) if chosen == branch}
        yield from _of_optional_part(values, len(pairs), part, _within(name, branch))


def _of_items(lists: Sequence[Any], encoding: dict[str, Any], name: str) -> Iterator[Variable]:
    yield _size(name, list(map(len, lists)))
    for index in range(encoding["max_size"]):
        values = {row: items[index] for row, items in enumerate(lists) if index < len(items)}
        yield from _of_optional_part(
            values, len(lists), encoding["item"], f"{name or 'x'}[{index}]"
        )


def _of_members(subsets: Sequence[Any], encoding: dict[str, Any], name: str) -> Iterator[Variable]:
    yield _size(name, list(map(len, subsets)))
    members = [set(map(int, subset)) for subset in subsets]
    for item in sorted(dict(Counter(chain(*members)).most_common(MAX_MEMBERS))):
        is_in = np.array([item in chosen for chosen in members], float)
        yield Variable(f"{item} in {name or 'x'}", is_in, ("no", "yes"))


def _of_nodes(trees: Sequence[Any], encoding: dict[str, Any], name: str) -> Iterator[Variable]:
    """A tree's size, from its text: each node but the root follows a bracket or a comma."""
    yield _size(name, [1 + text.count("(") + text.count(",") for text in map(str, trees)])


STRUCTURES = {
    "one_of": _of_branches,
    "list_of": _of_items,
    "subset": _of_members,
    "tree": _of_nodes,
}


def _of_optional_part(
    values: dict[int, Any], count: int, encoding: dict[str, Any], name: str
) -> Iterator[Variable]:
    """The variables of a part that only some rows have."""
    for variable in variables_of(list(values.values()), encoding, name) if values else ():
        column = np.full(count, np.nan)
        column[list(values)] = variable.values
        yield replace(variable, values=column)


def _size(name: str, sizes: list[int]) -> Variable:
    return Variable(f"size of {name}" if name else "size", np.array(sizes, float), is_integer=True)


def _within(name: str, part: str) -> str:
    return f"{name}.{part}" if name else part


def most_important(variables: Sequence[Variable], costs: Floats, count: int) -> list[Variable]:
    """The `count` variables that best explain the ranks of the first candidates' `costs`.

    Costs are ranked within consecutive blocks. Otherwise every variable would seem to matter,
    because all of them converge while the fitness improves.
    """
    blocks = np.array_split(costs, max(len(costs) // BLOCK, 1))
    ranks = np.concatenate([_centred_ranks(block) for block in blocks])
    explained = [_explained(v.values[: len(costs)], v.labels is not None, ranks) for v in variables]
    return [variables[index] for index in np.argsort(-np.array(explained), kind="stable")[:count]]


def _centred_ranks(costs: Floats) -> Floats:
    _, kinds, ties = np.unique(costs, return_inverse=True, return_counts=True)
    ranks: Floats = (ties.cumsum() - ties / 2)[kinds] - len(costs) / 2
    return ranks


def _explained(values: Floats, is_category: bool, ranks: Floats) -> float:
    """The between-group sum of squares of the ranks, less its expected value with no effect."""
    present = ~np.isnan(values)
    if not present.any():
        return -np.inf
    values, ranks = values[present], ranks[present] - ranks[present].mean()
    ordered = np.sort(values)
    groups = ordered.searchsorted(values)
    if not is_category:
        groups = groups * BINS // len(values)
    sizes, sums = np.bincount(groups), np.bincount(groups, ranks)
    between = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
    return float(between - (np.count_nonzero(sizes) - 1) * ranks.var())
