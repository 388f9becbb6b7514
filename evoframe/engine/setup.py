"""From a problem and options to a search that is ready to start."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.algorithms import Algorithm, Search
from evoframe.arrays import Genomes, Rng
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.engine.choice import choose
from evoframe.engine.constraints import Constraints
from evoframe.engine.evaluator import Evaluator
from evoframe.engine.options import LIMITS, SEARCH, RunOptions
from evoframe.engine.stopping import Limits, resolve
from evoframe.engine.toolbox import SLOTS, assemble
from evoframe.plugin.contract import check_contract
from evoframe.plugin.problem import Problem, overrides
from evoframe.storage.checkpoint import Snapshot

MAX_GENES = 200_000_000
"""In a whole population. A generation holds a few copies of it, at up to 8 bytes a gene."""


@dataclass(frozen=True)
class Setup:
    """What stays the same throughout a stage."""

    number: int
    label: str
    seed: int
    algorithm: Algorithm[Any]
    search: Search
    evaluator: Evaluator
    constraints: Constraints
    limits: Limits
    fingerprint: str = ""


def prepare(problem: Problem[Any], seed: int) -> tuple[str | None, bool]:
    """Have the problem load its data. Returns the data's hash, and whether `rng` was used.

    Every stage gets the same generator, and so the same split.
    """
    if not overrides(problem, "prepare"):
        return None, False
    rng, untouched = _generator(seed, 0), _generator(seed, 0)
    data_hash = problem.prepare(rng)
    return data_hash, (rng.random(), rng.spawn(1)[0].random()) != (
        untouched.random(),
        untouched.spawn(1)[0].random(),
    )


def set_up(
    problem: Problem[Any],
    options: RunOptions,
    user_limits: dict[str, Any],
    seed: int,
    number: int = 0,
    label: str = "",
    saved: Snapshot | None = None,
) -> Setup:
    """`options` holds the search's options, with the limits that a plan sets."""
    plan_limits = options.only(LIMITS)
    budget, generations = (
        min((part[name] for part in (user_limits, plan_limits) if name in part), default=None)
        for name in ("max_evaluations", "max_generations")
    )
    if saved:  # schedules keep to the first budget
        budget, generations = saved.budget, saved.generations
    defaults = RunOptions(**problem.defaults()) if overrides(problem, "defaults") else RunOptions()
    rng = _generator(seed, number + 1)
    algorithm, search = _search(problem, options, defaults, rng, budget, generations)

    local = {slot: op for slot, op in vars(search.toolbox).items() if slot not in SLOTS}
    skip_errors = options.on_error == "skip"
    tolerance = (options if options.only(("equality_tolerance",)) else defaults).equality_tolerance
    evaluator = Evaluator(problem, search.encoding, local, skip_errors, (seed, number), tolerance)
    constraints = Constraints(
        defaults.constraints + options.constraints,
        defaults.equalities + options.equalities,
        tolerance,
        search.encoding,
        problem.batched,
        skip_errors,
        _generator(seed, number + 1, 1),
    )
    patience = algorithm.patience(search)
    limits = resolve(user_limits, plan_limits, defaults, patience, evaluator.signs, search)
    return Setup(number, label, seed, algorithm, search, evaluator, constraints, limits)


def genomes_of(candidates: Any, encoding: Encoding, source: str) -> Genomes:
    """A user's candidates as genomes. Even when there are none, the array has the genomes' type."""
    none = np.empty((0, encoding.length), encoding.dtype)
    try:
        if candidates is None or len(candidates) == 0:
            return none
        genomes = encoding.encode(candidates)
    except (TypeError, ValueError, KeyError) as error:
        raise UsageError(f"{source} takes a list of valid candidates: {error}") from error
    genomes = encoding.check(genomes, f"{source}, a list of candidates,")
    return encoding.canonical(genomes.astype(none.dtype))


def _search(
    problem: Problem[Any],
    given: RunOptions,
    defaults: RunOptions,
    rng: Rng,
    budget: int | None,
    generations: int | None,
) -> tuple[Algorithm[Any], Search]:
    options = RunOptions(**(defaults.only(SEARCH) | given.only(SEARCH)))
    encoding = problem.encoding()
    if not isinstance(encoding, Encoding):
        raise UsageError(f"An encoding such as ef.Bits(10) is needed, not {encoding!r}.")
    if not problem.directions or not set(problem.directions) <= {"minimize", "maximize"}:
        raise UsageError(f"A direction is 'minimize' or 'maximize', not {problem.direction!r}.")

    _refuse_too_large(1, encoding)  # before anything is worked out for each gene
    algorithm, size = choose(problem, encoding, options, defaults.algorithm, budget)
    check_contract(algorithm)
    check_contract(encoding)
    encoding = algorithm.genome(encoding)
    _refuse_too_large(size, encoding)
    initial = genomes_of(options.initial, encoding, "initial=")
    toolbox = assemble(algorithm, encoding, problem, options.toolbox)
    noisy = options.noisy or problem.noisy
    search = Search(problem, encoding, toolbox, rng, size, initial, noisy, budget, generations)
    return algorithm, search


def _refuse_too_large(size: int, encoding: Encoding) -> None:
    if size * encoding.length > MAX_GENES:
        genomes = f"{size:,} genomes" if size > 1 else "Genomes"
        raise UsageError(
            f"{genomes} of {encoding.length:,} genes are too large for memory: the limit is "
            f"{MAX_GENES:,} genes in all. Make the genome or the population smaller."
        )


def _generator(seed: int, *purpose: int) -> Rng:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))
