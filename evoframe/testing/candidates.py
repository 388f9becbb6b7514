"""Checks of options, genomes, scores and operators."""

import json
import sys
from collections.abc import Iterator

import numpy as np

from evoframe.api.options_json import as_json
from evoframe.arrays import Genomes
from evoframe.core.errors import UsageError
from evoframe.core.plain import is_data
from evoframe.core.population import Population
from evoframe.engine.evaluator import Job
from evoframe.operators.pareto import scores_of
from evoframe.plugin.problem import Problem
from evoframe.testing.subject import ROWS, CheckFailed, Subject, check, require

ROUNDS = 10
MUTATION_RATES = 0.0, 0.01, 0.1, 0.5, 1.0


@check
def check_options(subject: Subject) -> None:
    """The options are described, and survive a round trip through JSON."""
    config = subject.problem.config
    for name, field in type(config).model_fields.items():
        require(field.description, f"Describe the option {name!r} with Field(description=...).")
    saved = json.loads(json.dumps(as_json(config)))
    advice = "Give it a type that JSON can hold, such as a number, text or a list."
    for name, value in saved.items():
        require(is_data(value), f"The option {name!r} cannot be saved. {advice}")
    try:
        again = type(config)(**saved)
    except UsageError as error:
        raise CheckFailed(f"The saved options do not load: {error} {advice}") from error
    for name in saved:
        require(
            _full_repr(getattr(again, name)) == _full_repr(getattr(config, name))
            or np.array_equal(getattr(again, name), getattr(config, name)),
            f"The option {name!r} changes when it is saved and loaded. Annotate its exact type, "
            "and let its validators leave a valid value as it is.",
        )


@check
def check_shapes(subject: Subject) -> None:
    """Genomes can be decoded and encoded again, and each gets one fitness."""
    encoding = subject.search.encoding
    # Two sizes, so that a sum over the wrong axis cannot pass by chance.
    for count in 1, ROWS:
        genomes = encoding.check(subject.sample(count), "sample")
        require(len(genomes) == count, f"sample must give {count} rows when asked for {count}.")
        candidates = encoding.candidates(genomes)
        require(len(candidates) == count, "decode must give one candidate for each genome.")
        again = encoding.check(encoding.encode(candidates), "encode").astype(genomes.dtype)
        require(
            _full_repr(encoding.candidates(again)) == _full_repr(candidates),
            "encode must undo decode. Write both, or neither.",
        )
        scored = subject.score(genomes)
    require(
        np.isfinite(scored.violation).any(),
        f"All {ROWS} random candidates scored NaN. Return a number, or an ef.Score.",
    )


@check
def check_genome_schema(subject: Subject) -> None:
    """The encoding rejects invalid genomes."""
    encoding = subject.search.encoding
    for invalid in np.nan, np.inf, -np.inf:
        genomes = subject.sample().astype(np.float64)
        genomes[1] = invalid
        genes = np.linspace(0, encoding.length - 1, ROWS - 2).astype(int)
        genomes[np.arange(2, ROWS), genes] = invalid
        with np.errstate(invalid="ignore"):
            valid = np.asarray(encoding.is_valid(genomes))
        require(valid.shape == (ROWS,), "is_valid must give one True or False for each row.")
        require(valid[0], "is_valid must accept what sample gives, also when it comes as floats.")
        require(
            not valid[1:].any(),
            f"is_valid accepts a genome that contains {invalid}. Make it test each gene's range.",
        )


@check
def check_batches(subject: Subject) -> None:
    """A candidate has the same fitness in a batch as alone."""
    if subject.search.noisy:
        return
    genomes, problem = subject.sample(), subject.problem
    together = subject.score(genomes)
    require(
        _agree(subject, together, Population.join([subject.score(row[None]) for row in genomes])),
        "A candidate's score depends on the rest of its batch, or is random. Reduce along axis=1 "
        "only, keep no state between calls, and set noisy = True if scores are meant to vary.",
    )
    if problem.batched and type(problem).evaluate_one is not Problem.evaluate_one:
        answers = list(map(problem.evaluate_one, subject.search.encoding.candidates(genomes)))
        require(
            _agree(
                subject,
                together,
                subject.setup.evaluator.read_each(genomes, answers, "evaluate_one").scored,
            ),
            "evaluate and evaluate_one disagree. Fix one of them, or keep just one.",
        )


@check
def check_operators(subject: Subject) -> None:
    """Every operator returns valid candidates, and does not modify its arguments."""
    search, genomes = subject.search, subject.sample(2 * ROWS)
    for _ in range(ROUNDS):
        parents, original = genomes, genomes.copy()
        for source, children in _offspring(subject, parents):
            genomes = search.encoding.check(children, source)
            require(
                np.array_equal(parents, original) and not np.shares_memory(parents, genomes),
                f"{source} must return a new array, and not modify its arguments.",
            )
    if hasattr(search.toolbox, "improve"):
        improved = subject.score(Job(subject.sample(3), "improve", np.arange(3)))
        require(
            search.noisy or _agree(subject, improved, subject.score(improved.genomes)),
            "improve must return the fitness that evaluate gives the improved candidates.",
        )


def _offspring(subject: Subject, parents: Genomes) -> Iterator[tuple[str, Genomes]]:
    toolbox, encoding, rng = subject.search.toolbox, subject.search.encoding, subject.search.rng
    changed = parents.copy()
    rows = np.arange(len(parents))
    encoding.change(changed, rows, rng.integers(encoding.length, size=len(rows)), rng)
    yield "The encoding's change", changed
    if hasattr(toolbox, "mate"):
        mothers, fathers = parents[:ROWS], parents[ROWS:]
        yield (
            "The crossover (name one that suits the encoding under 'mate' in its operators)",
            toolbox.mate(mothers, fathers, np.ones(ROWS), encoding=encoding, rng=rng),
        )
    if hasattr(toolbox, "mutate"):
        rates = rng.choice(MUTATION_RATES, len(parents))
        yield "The mutation", toolbox.mutate(parents, rates, encoding=encoding, rng=rng)


def _full_repr(value: object) -> str:
    with np.printoptions(threshold=sys.maxsize, precision=8, suppress=False):
        return repr(value)


def _agree(subject: Subject, first: Population, second: Population) -> bool:
    """Whether the scores are equal up to rounding, relative to the problem's typical scores."""
    typical = np.nan_to_num(scores_of(subject.score(subject.sample())), posinf=0, neginf=0)
    sizes = np.abs(typical).max(axis=0)
    rounding = 1e-8 * np.where(sizes > 0, np.minimum(sizes, 1), 1)
    return np.allclose(scores_of(first), scores_of(second), atol=rounding)
