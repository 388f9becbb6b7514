"""The ask-and-tell interface, for users who run the evaluation loop themselves."""

import io
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

import numpy as np

from evoframe.api.finishing import finish
from evoframe.api.opening import open_run
from evoframe.api.told_values import as_value_list
from evoframe.arrays import Genomes, Ints
from evoframe.core.encoding import Encoding
from evoframe.core.errors import UsageError
from evoframe.core.global_random import global_generator, global_generators
from evoframe.encodings import Record
from evoframe.engine.evaluator import Job
from evoframe.engine.options import LIMITS, SEARCH, RunOptions
from evoframe.engine.run import Run
from evoframe.engine.saving import Saved, Saver
from evoframe.engine.setup import genomes_of
from evoframe.engine.stage import Stage
from evoframe.operators import is_new
from evoframe.plugin.function import FunctionProblem
from evoframe.plugin.keywords import OptimizerKeywords
from evoframe.plugin.problem import Direction
from evoframe.plugin.result import Result
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import read_manifest

NO_LOCAL_SEARCH = "An Optimizer runs no local search. Take it out of the toolbox."
SEARCH_OPTIONS = *SEARCH, "known", "equality_tolerance"
ACCEPTED_OPTIONS = {*SEARCH_OPTIONS, *LIMITS, "seed", "out", "resume", "recheck"}
MAX_ASKED = 100_000


class Optimizer:
    """An ask-and-tell search: it proposes candidates, and you evaluate them in your own loop.

    Parameters
    ----------
    encoding : Encoding
        The search space.
    direction : "minimize" or "maximize"
        With several objectives, a list of these, or a dict that names them.
    **options
        The options of `minimize` that define or limit a search, and `seed`, `known`, `out` and
        `resume`. With `out`, each call is saved before it returns, and any process can continue
        the search with `resume=True`.

    Examples
    --------
    >>> optimizer = ef.Optimizer(ef.Reals(0, 1, size=3), seed=1)
    >>> todo = optimizer.ask(8)
    >>> optimizer.tell([x.sum() for x in todo[:3]], todo[:3])
    >>> len(optimizer.pending), optimizer.result.evaluations
    (5, 3)
    """

    def __init__(
        self,
        encoding: Encoding,
        direction: Direction | Sequence[Direction] | Mapping[str, Direction] = "minimize",
        **options: Unpack[OptimizerKeywords],
    ) -> None:
        given = RunOptions(**options)
        if extra := options.keys() - ACCEPTED_OPTIONS:
            raise UsageError(f"An Optimizer leaves the loop to you, so it takes no {min(extra)}=.")
        if given.resume and given.out and not given.only(LIMITS) and Folder(given.out).holds_run:
            saved = read_manifest(Folder(given.out)).limits.items()
            given = given.replace(**{name: limit for name, limit in saved if name in LIMITS})
        with open_run(FunctionProblem(_unused, encoding, direction, batch=False), given) as run:
            try:
                self._open(run)
            except UsageError:
                if run.saver and run.saver.former is None:
                    run.saver.folder.discard()
                raise
            if (saver := run.saver) and self._differs_from_folder(saver, given):
                self._save()
            self._stamp = saver and saver.folder.stamp()

    @property
    def done(self) -> bool:
        """Whether a limit has been reached, or the search has stalled."""
        return self._stop_reason is not None

    @property
    def pending(self) -> list[Any]:
        """The candidates that were asked for and have no score yet, oldest first."""
        return self._candidates(self._pending_genomes())

    @property
    def result(self) -> Result:
        """The result so far. Its table has every score that was told."""
        result = self._run.so_far(self._stop_reason or "running")
        if result is None or (result.violation == np.inf and not result.evaluations):
            raise UsageError("There is no result until tell has been given a score.")
        return result

    def ask(self, n: int | None = None) -> list[Any]:
        """Propose candidates to evaluate.

        Parameters
        ----------
        n : int, optional
            How many new candidates. Without `n`, returns the pending candidates, or else a new
            batch whose size the algorithm chooses. If `n` is never given, the search is the same
            as that of `minimize`.

        Returns
        -------
        list
            The candidates: fewer than `n` if the budget or the search space runs out, and none
            once the search is `done`.

        Examples
        --------
        >>> len(ef.Optimizer(ef.Reals(0, 1, size=3), max_evaluations=5, seed=1).ask(8))
        5
        """
        is_count = isinstance(n, int | np.integer) and not isinstance(n, bool)
        if n is not None and not (is_count and 0 <= n <= MAX_ASKED):
            raise UsageError(f"ask takes a count from 0 to {MAX_ASKED:,}, not {n!r}.")
        if self.done or (n is None and self._stage.pending):
            return [] if self.done else self.pending
        with self._saving():
            if n is not None:
                self._make_steady("ask(n)")
            jobs = self._hand_out(self._stage.search.size if n is None else int(n))
        return [candidate for job in jobs for candidate in self._candidates(job.genomes)]

    def tell(self, values: Iterable[Any], candidates: Iterable[Any] | None = None) -> None:
        """Record the scores of candidates. If any input is invalid, nothing is recorded.

        Parameters
        ----------
        values : list
            A fitness or a `Score` for each candidate. Use NaN for a failure, which ranks last.
        candidates : list, optional
            Any pending candidates, in any order, or ones that were never asked for. By default,
            all pending candidates, in order.

        Examples
        --------
        >>> optimizer = ef.Optimizer(ef.Reals(0, 1), seed=1)
        >>> optimizer.tell([3.0, 1.0], [0.25, 0.5])
        >>> optimizer.result.fitness
        1.0
        """
        answers = as_value_list(values)
        if candidates is None:
            batch = self._batch if not self._stage.pending else None
            genomes = batch.genomes if batch else self._pending_genomes()
            numbers = batch.numbers if batch else np.array(list(self._stage.pending), np.int64)
        else:
            genomes, numbers = self._match_pending(candidates)
        if len(answers) != len(genomes):
            hint = " To tell some of them, give those as candidates." * (candidates is None)
            raise UsageError(
                f"tell needs a value for each of {len(genomes)} candidates, "
                f"not {len(answers)}.{hint}"
            )
        if not answers:
            return
        if any(answer is None for answer in answers):
            raise UsageError("tell got None where numbers are needed. For a failure, tell NaN.")
        outcome = self._stage.evaluator.read_each(genomes, answers, "The caller of tell")
        outcome.scored, constraint_values = self._stage.constraints.applied_to(outcome.scored)
        with self._saving():
            if (unasked := numbers < 0).any():
                self._make_steady("a candidate that it did not ask for")
                numbers[unasked] = self._stage.numbered(Job(genomes[unasked])).numbers
            job, order = Job(genomes, numbers=numbers, details=constraint_values), numbers.argsort()
            self._stage.tell(job[order], outcome[order], self._run.clock())
            if not self._stage.is_steady:
                self._advance()

    # The stage

    @property
    def _stop_reason(self) -> str | None:
        stage = self._stage
        is_late = stage.is_steady and self._run.is_late(stage)
        return stage.stop_reason or ("max_seconds" if is_late else None)

    def _open(self, run: Run, reason: str = "asynchronous=True") -> None:
        options = run.options
        search = RunOptions(**options.only((*SEARCH_OPTIONS, "asynchronous")))
        run.keeps_all = run.saver is not None
        stage = run.open_stage(run.problem, search, options.only(LIMITS), "", options, None, reason)
        if stage.improves:
            raise UsageError(NO_LOCAL_SEARCH)
        run.options = options.replace(known=None)  # the table has them now
        self._run: Run = run
        self._stage: Stage = stage
        self._batch: Job | None = None
        """In generational mode, the batch whose scores the algorithm is waiting for."""
        if not stage.is_steady:
            self._advance()
            self._check_pending()

    def _advance(self) -> None:
        if jobs := self._stage.ask(0):
            self._batch = jobs[0]
            if self._batch.slot:
                raise UsageError(NO_LOCAL_SEARCH)
        elif self.done:
            self._batch = None

    def _check_pending(self) -> None:
        """Go steady-state if new limits or a new release change the batch that was pending."""
        stage, told = self._stage, set(self._stage.rows().numbers.tolist())
        stage.pending = {n: entry for n, entry in stage.pending.items() if n not in told}
        batch = self._batch.genomes if self._batch else stage.none.genomes
        if stage.pending and not np.array_equal(self._pending_genomes(), batch):
            self._make_steady("these limits while candidates are pending")

    def _hand_out(self, count: int) -> list[Job]:
        stage, batch = self._stage, self._batch
        if stage.is_steady:
            return stage.ask(count)
        assert batch is not None
        stage.pending = {
            n: (g, None) for n, g in zip(batch.numbers.tolist(), batch.genomes, strict=True)
        }
        return [batch]

    def _make_steady(self, reason: str) -> None:
        """Switch to the steady-state algorithm, which does not wait for whole generations.

        `reason` names what needs it, for the error if the algorithm has no such form.
        """
        if not self._stage.is_steady:
            run = self._run
            options = run.options.replace(asynchronous=True)
            steady = Run(run.problem, options, run.seed, run.fingerprint, run.saver, self._saved())
            self._open(steady, reason)
            self._save()

    def _saved(self) -> Saved:
        return Saved(self._run.checkpoint(), {0: self._stage.rows()})

    def _candidates(self, genomes: Genomes) -> list[Any]:
        return list(self._stage.search.encoding.candidates(genomes)) if len(genomes) else []

    def _pending_genomes(self) -> Genomes:
        stage = self._stage
        return np.vstack([stage.none.genomes, *(genome for genome, _ in stage.pending.values())])

    def _match_pending(self, candidates: Any) -> tuple[Genomes, Ints]:
        """The candidates' genomes and their evaluation numbers, with −1 for those not pending."""
        stage, encoding = self._stage, self._stage.search.encoding
        if hasattr(candidates, "columns") and isinstance(encoding, Record):
            candidates = {name: list(candidates[name]) for name in candidates.columns}
        if not (isinstance(candidates, Mapping) or hasattr(candidates, "__len__")):
            candidates = list(candidates) if isinstance(candidates, Iterable) else [candidates]
        genomes = genomes_of(candidates, encoding, "tell")
        waiting = _by_genome(stage.pending, (genome for genome, _ in stage.pending.values()))
        if not all(genome.tobytes() in waiting for genome in genomes):
            # Decoding can be lossy, so compare with the pending candidates encoded again.
            waiting = _by_genome(stage.pending, genomes_of(self.pending, encoding, "ask"))
        numbers = np.full(len(genomes), -1)
        for row, genome in enumerate(genomes):
            if same := waiting.get(genome.tobytes()):
                numbers[row] = number = same.pop(0)
                genomes[row] = stage.pending[number][0]
        twice = ~is_new(genomes, genomes[:0]) | stage.log.has(genomes)
        if twice.any() and not stage.noise:
            repeated = reprlib.repr(self._candidates(genomes[twice][:1])[0])
            raise UsageError(
                f"The candidate {repeated} is told twice, so nothing of this call was recorded. "
                "If its score varies, make the Optimizer with noisy=True."
            )
        self._warn_of_rounding(genomes[numbers < 0])
        return genomes, numbers

    def _warn_of_rounding(self, unasked: Genomes) -> None:
        pending = self._pending_genomes() if len(unasked) else unasked
        if self._stage.search.encoding.discrete or self._stage.noise or not len(pending):
            return
        if any(
            np.isclose(pending, one, 1e-3, 1e-3 * np.abs(one).max()).all(axis=1).any()
            for one in unasked[:10]
        ):
            warnings.warn(
                "A candidate that was never asked for is close to a pending one, which stays "
                "pending. If it was rounded, tell candidates exactly as `pending` gives them.",
                stacklevel=4,
            )

    # The folder

    def _differs_from_folder(self, saver: Saver, given: RunOptions) -> bool:
        """Whether to save on opening. A needless write would make other `Optimizer`s stale."""
        former = saver.former
        if former is None or former.limits != saver.manifest.limits:
            return True
        has_new_known = given.known is not None and saver.journal.has_backlog
        return has_new_known or (self.done and not former.finished)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Lock the folder and save, for one call only, so that other processes can take turns."""
        if (saver := self._run.saver) is None:
            yield
            return
        with saver.folder.held():
            if saver.folder.stamp() != self._stamp:
                raise UsageError(
                    f"Another process or Optimizer has changed {saver.folder.path}, so nothing of "
                    "this call was recorded. Make a new Optimizer with resume=True, and repeat it."
                )
            try:
                yield
                self._save()
            finally:
                self._stamp = saver.folder.stamp()

    def _save(self) -> None:
        run, stage = self._run, self._stage
        if run.saver is None:
            return
        if stage.is_steady:
            stage.mark()
        run.saver.begin()
        if not run.save():
            faults = " ".join(run.saver.folder.faults.values())
            raise UsageError(f"{faults} The call is kept in memory, and the next one saves it too.")
        if self.done and stage.progress.has_scored:
            finish(run, self.result)
            run.saver.has_begun = False

    def __getstate__(self) -> bytes:
        run, saver = self._run, self._run.saver
        if self._stage.is_steady:
            self._stage.mark()
        location = saver and (saver.folder.path, saver.manifest, saver.journal.size, self._stamp)
        return _pickled((run.problem, run.options, run.seed, self._saved(), location))

    def __setstate__(self, state: bytes) -> None:
        import pickle

        problem, options, seed, saved, location = pickle.loads(state)
        saver, self._stamp = None, None
        if location:
            path, manifest, size, self._stamp = location
            saver = Saver(Folder(path), manifest, None, size)
            saver.has_begun = False  # the search may have finished since it began
        self._open(Run(problem, options, seed, "", saver, saved))


def _pickled(state: Any) -> bytes:
    import cloudpickle  # constraints are often lambdas

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            for index, generator in enumerate(global_generators()):
                if thing is generator:  # as in a tree's constant, partial(random.uniform, 0, 1)
                    return global_generator, (index,)
            return super().reducer_override(thing)

    Pickler(file := io.BytesIO()).dump(state)
    return file.getvalue()


def _by_genome(numbers: Iterable[int], genomes: Iterable[Genomes]) -> dict[bytes, list[int]]:
    found: dict[bytes, list[int]] = {}
    for number, genome in zip(numbers, genomes, strict=True):
        found.setdefault(genome.tobytes(), []).append(number)
    return found


def _unused(candidate: Any) -> None:
    """A placeholder for the fitness function. Pickled `Optimizer`s refer to it by this name."""
