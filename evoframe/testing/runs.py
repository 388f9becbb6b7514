"""Checks that a short run gives the same result when repeated, parallel or resumed."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evoframe.core.errors import Interrupted
from evoframe.core.plain import plain
from evoframe.operators.pareto import scores_of
from evoframe.plugin.result import Result, Status
from evoframe.testing.subject import Subject, check, require

INTERRUPT_AFTER = 3


@check
def check_determinism(subject: Subject) -> None:
    """The same seed gives the same run, unless the problem is declared noisy."""
    require(
        np.array_equal(subject.sample(), subject.sample()),
        "The encoding's sample ignores its rng. Draw from the generator that is passed in.",
    )
    if subject.search.noisy:
        return
    first, second = (scores_of(subject.score(subject.sample())) for _ in range(2))
    require(
        np.array_equal(first, second),
        "The same candidates scored differently twice. Remove the randomness from the fitness, "
        "or set noisy = True on the problem.",
    )
    require(
        _same(subject.run(), subject.run()),
        "Two runs with one seed differ. Let the operators and prepare draw only from the "
        "generator that is passed in, and a local search only from its seeds.",
    )


@check
def check_workers(subject: Subject) -> None:
    """A run in worker processes gives the same result as a serial run."""
    parallel = subject.run(workers=2)
    require(
        subject.search.noisy or _same(subject.run(), parallel, exactly=False),
        "Workers give another result. Each has its own copy of the problem, so keep nothing "
        "between evaluations, and keep what is needed on the problem rather than in globals.",
    )


@check
def check_resume(subject: Subject) -> None:
    """An interrupted and resumed run gives the same result as an uninterrupted one."""
    seen: list[Status] = []
    uninterrupted = subject.run(observers=[seen.append])
    # A run that is over in a generation or two must be interrupted too.
    interrupt_after = max(1, min(INTERRUPT_AFTER, len(seen) - 1))
    seen.clear()

    def interrupt(status: Status) -> None:
        seen.append(status)
        if len(seen) == interrupt_after:
            raise KeyboardInterrupt

    with TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        with suppress(Interrupted):
            subject.run(out=out, observers=[interrupt])
        resumed = subject.run(out=out, resume=True)
    require(
        subject.search.noisy or _same(uninterrupted, resumed),
        "A resumed run differs from an uninterrupted one. Only the algorithm's state is saved: "
        "keep no changing state on the problem, in an operator or in the algorithm's options.",
    )


def _same(first: Result, second: Result, exactly: bool = True) -> bool:
    """Whether two runs agree. `exactly=False` allows for rounding that depends on batch size."""
    # Compare the histories too: the best may be found before the runs diverge.
    ours, theirs = (np.array(list(run.history.values())) for run in (first, second))
    return (
        (first.evaluations, ours.shape) == (second.evaluations, theirs.shape)
        and plain(first.best) == plain(second.best)
        and np.allclose(ours, theirs, rtol=0 if exactly else 1e-12, atol=0, equal_nan=True)
    )
