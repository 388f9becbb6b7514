"""Runs drawn from the product of all features, judged by a log of the user's own functions.

The oracle knows nothing of the engine. A failing case is named by its number, which seeds it.
"""

import math
import pickle
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from deap.gp import PrimitiveTree

import evoframe as ef
from support import STRUCTURED

CASES = 300
WITH_PROCESSES = 100
"""One case in this many starts worker processes, which is slow. Others may use threads."""
RECHECKS = 2

ENCODINGS = [
    ef.Bits(7),
    ef.Bits(32),
    ef.Integers(-3, 40, size=4),
    ef.Reals(-5, 5, size=10),
    ef.Reals(1e-3, 10, log=True),
    ef.FixedPoint(3),
    ef.Permutation(8),
    ef.Assignment(6, 5),
    ef.Choice([3, 1, 4, 15, 9, 2, 6], size=6),
    ef.Record(at=ef.Reals(0, 9, size=5), count=ef.Integers(1, 9), kind=ef.Choice([0.5, 7.0])),
    ef.Record(order=ef.Permutation(4), flags=ef.Bits(9)),
] * 2 + list(STRUCTURED.values())
ALGORITHMS = ["auto", "auto", "auto", "ega", ef.EGA(classic=True), "sga", "ep", "cma", "nsga2"]
ALGORITHMS += ["de", "cma+ega", "sms"]
DIRECTIONS = [("minimize",), ("maximize",)] * 2 + [("maximize", "minimize")]
LIMITS = [
    {"max_evaluations": 9},
    {"max_evaluations": 130},
    {"max_evaluations": 333},
    {"max_generations": 4},
    {"max_evaluations": 250, "patience": 2},
    {"max_evaluations": 250, "stop_at": 0.0},
]
FAILURES = [None, None, "nan", "none", "raise"]


def numbers(candidate):
    """Different ones for different candidates, however they are nested."""
    if isinstance(candidate, str | PrimitiveTree):
        return np.array([zlib.crc32(str(candidate).encode()) / 2**28])
    if isinstance(candidate, dict):
        return np.hstack([*map(numbers, candidate.values())])
    if np.isscalar(candidate):
        return np.array([candidate], float)
    return np.hstack([*map(numbers, candidate), len(candidate)]).astype(float)


def key(candidate):
    return tuple(numbers(candidate).tolist())


def rows(batch):
    if isinstance(batch, dict):
        return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
    return list(batch)


def chance(candidate, salt):
    """A number from 0 to 1 that depends on the candidate alone."""
    return zlib.crc32(numbers(candidate).tobytes(), salt) / 2**32


def values(candidate, count):
    genes = numbers(candidate)
    return tuple(
        float(np.sin(genes * np.arange(1, len(genes) + 1) + n).sum()) for n in range(count)
    )


def ends_apart(candidate):
    """Written for one candidate. Of a square batch it would take two rows without an error."""
    genes = next(iter(candidate.values())) if isinstance(candidate, dict) else candidate
    is_list = isinstance(genes, list) and not (len(genes) == 6 and np.isscalar(genes[0]))
    if is_list or isinstance(genes, str | tuple) or not np.size(genes):
        genes = numbers(genes).sum()
    if np.ndim(genes) == 0:
        return np.sin(5 * genes) - 0.3
    return np.sin(3.0 * genes[0] - genes[-1]) - 0.3


def of_each_row(batch):
    """Written for a batch. Of one candidate it would take the genes for rows."""
    return [chance(candidate, 3) - 0.8 for candidate in rows(batch)]


@dataclass
class User:
    """The user's functions. They log to a file, so that workers can too."""

    log: Path
    directions: tuple
    noisy: bool
    failure: str | None
    reports_violations: bool
    interrupt_at: int | None
    reused: list = field(default_factory=list)

    def excess(self, candidate):
        return chance(candidate, 1) - 0.7 if self.reports_violations else 0.0

    def fails(self, candidate):
        return self.failure is not None and chance(candidate, 2) < 0.15

    def note(self, what, *more):
        with self.log.open("ab", buffering=0) as file:
            file.write(pickle.dumps((what, *more)))

    def notes(self, what):
        found = []
        with self.log.open("rb") as file:
            while file.peek():
                found.append(pickle.load(file))
        return [entry[1:] for entry in found if entry[0] == what]

    def answers(self, candidates):
        """An answer for each, after noting them all. A call that raises notes only its culprit."""
        if self.interrupt_at is not None and len(self.notes("call")) >= self.interrupt_at:
            self.interrupt_at = None
            raise KeyboardInterrupt
        if self.failure == "raise" and any(map(self.fails, candidates)):
            if len(candidates) == 1:
                self.note("call", candidates[0], None)
            raise RuntimeError("the solver diverged")
        return [self.answer(candidate) for candidate in candidates]

    def answer(self, candidate):
        if self.fails(candidate):
            self.note("call", candidate, None)
            return math.nan if self.failure == "nan" else None
        fitness = values(candidate, len(self.directions))
        if self.noisy:
            rng = np.random.default_rng(self.log.stat().st_size)
            fitness = tuple(fitness + rng.normal(0, 0.01, len(fitness)))
        self.note("call", candidate, fitness)
        return ef.Score(fitness, self.excess(candidate)) if self.reports_violations else fitness

    def of_one(self, candidate):
        return self.answers([candidate])[0]

    def of_one_in_the_same_list(self, candidate):
        answer = self.of_one(candidate)
        if not isinstance(answer, tuple):
            return answer
        self.reused[:] = answer
        return self.reused

    def of_batch(self, batch):
        return self.answers(rows(batch))

    def improve(self, batch, seeds, encoding):
        """Any move will do, even one that breaks a constraint."""
        self.note("improve")
        moved = [
            candidate
            if seed % 2
            else random_candidates(encoding, 1, np.random.default_rng(seed))[0]
            for candidate, seed in zip(rows(batch), seeds.tolist(), strict=True)
        ]
        return moved, self.answers(moved)

    def mutate(self, genomes, rates, *, encoding, rng):
        self.note("mutate")
        return ef.operators.mutate_genes(genomes, rates, encoding=encoding, rng=rng)


def random_candidates(encoding, count, rng):
    return list(encoding.candidates(encoding.sample(count, rng)))


@dataclass
class Case:
    user: User
    encoding: ef.Encoding
    batch: bool
    function: object
    options: dict

    @classmethod
    def draw(cls, number, folder, stack):
        rng = np.random.default_rng(number)

        def pick(choices):
            return choices[rng.integers(len(choices))]

        def sometimes(share):
            return bool(rng.random() < share)

        encoding, directions, batch = pick(ENCODINGS), pick(DIRECTIONS), sometimes(0.5)
        options = {"seed": number, "algorithm": pick(ALGORITHMS), **pick(LIMITS)}
        if len(directions) > 1 and sometimes(0.9):
            options["algorithm"] = "auto"
        if number % WITH_PROCESSES == 0:
            options |= {"workers": 2, "algorithm": "auto", "stop_at": None}
        elif sometimes(0.2):
            options["executor"] = stack.enter_context(ThreadPoolExecutor(3))
        serial = not options.keys() & {"workers", "executor"}

        interrupt_at = int(rng.integers(120)) if serial and sometimes(0.25) else None
        user = User(
            folder / "log", directions, sometimes(0.2), pick(FAILURES), sometimes(0.3), interrupt_at
        )
        user.log.touch()
        options |= {"noisy": user.noisy, "toolbox": {}, "constraints": []}
        if user.failure in ("none", "raise"):
            options["on_error"] = "skip"
        if sometimes(0.5):
            options["population"] = pick([3, 7, 10, 32])
        if sometimes(0.4):
            options["constraints"].append(ends_apart)
        if batch and sometimes(0.3):
            options["constraints"].append(of_each_row)
        if sometimes(0.2):
            options["toolbox"]["improve"] = lambda *given: user.improve(*given, encoding)
        if sometimes(0.2):
            options["toolbox"]["mutate"] = user.mutate
        if sometimes(0.3):
            options["initial"] = random_candidates(encoding, pick([1, 3, 40]), rng)
        if interrupt_at is not None or (not serial and sometimes(0.3)):
            options |= {"out": folder / "run", "resume": True}
        options["asynchronous"] = sometimes(0.3)
        if sometimes(0.2) and not user.noisy:
            known = {key(x): x for x in random_candidates(encoding, pick([1, 5, 60]), rng)}.values()
            options["known"] = [
                (x, ef.Score(values(x, len(directions)), user.excess(x)))
                for x in known
                if not user.fails(x)
            ]
        one = user.of_one_in_the_same_list if serial else user.of_one
        return cls(user, encoding, batch, user.of_batch if batch else one, options)

    def run(self, **more):
        directions = self.user.directions
        return ef.optimize(
            self.function, self.encoding, directions, batch=self.batch, **self.options | more
        )

    def barred_by(self, candidate):
        rules = self.options["constraints"]
        amounts = [
            ends_apart(candidate) if g is ends_apart else chance(candidate, 3) - 0.8 for g in rules
        ]
        return sum(max(amount, 0) for amount in amounts)

    def violation(self, candidate):
        return self.barred_by(candidate) + max(self.user.excess(candidate), 0)

    def costs(self, fitness):
        return np.multiply(
            fitness, [1 if way == "minimize" else -1 for way in self.user.directions]
        )


def check_answer(case, result):
    """The fitness and feasibility are what the functions say, and the best that they returned."""
    user, count = case.user, len(case.user.directions)
    front = result.front
    answers = [(result.best, result.fitness)]
    answers += zip(front.candidates, front.fitness, strict=True) if front else []
    for candidate, fitness in answers:
        assert result.feasible == (case.violation(candidate) == 0)
        if result.feasible:
            truth = values(candidate, count)
            assert np.ravel(fitness) == pytest.approx(truth, rel=0, abs=0.06 if user.noisy else 0)
    if user.noisy:
        return
    scored = [(x, fitness) for x, fitness in user.notes("call") if fitness is not None]
    scored += [(x, score.value) for x, score in case.options.get("known", ())]
    assert result.violation <= min((case.violation(x) for x, _ in scored), default=np.inf) + 1e-12
    feasible = np.array([case.costs(fitness) for x, fitness in scored if not case.violation(x)])
    for _, fitness in answers if len(feasible) else ():
        costs = case.costs(fitness)
        assert not ((feasible <= costs).all(axis=1) & (feasible < costs).any(axis=1)).any()


def check_counts(case, result, rechecks):
    calls = case.user.notes("call")
    assert 0 <= len(calls) - result.evaluations <= rechecks
    assert result.evaluations <= case.options.get("max_evaluations", math.inf)
    assert result.generations <= case.options.get("max_generations", math.inf)
    assert result.failures == sum(fitness is None for _, fitness in calls)
    assert result.history["evaluations"][-1] == result.evaluations


def check_table(case, result, rechecks):
    """A row for each call, with what it returned, and none for a candidate that was paid for."""
    table, calls = result.table(), case.user.notes("call")
    parts = getattr(case.encoding, "parts", ["candidate"])
    listed = [
        key(dict(zip(parts, row, strict=True))) for row in zip(*map(table.get, parts), strict=True)
    ]
    fitness = table.filter(regex="^fitness|^objective").to_numpy().tolist()
    is_known = table.get("known", [False] * len(table))
    paid = [
        (x, repr(row)) for x, row, free in zip(listed, fitness, is_known, strict=True) if not free
    ]
    nothing = [math.nan] * len(case.user.directions)
    called = [(key(x), repr(nothing if row is None else [*map(float, row)])) for x, row in calls]
    assert len(paid) == result.evaluations
    if "improve" in case.options["toolbox"]:  # one that fails is listed by its start
        paid, called = ([row for row in rows if "nan" not in row[1]] for rows in (paid, called))
    assert (Counter(called) - Counter(paid)).total() <= rechecks
    assert not Counter(paid) - Counter(called)
    if not (case.user.noisy or "improve" in case.options["toolbox"]):
        assert len(set(listed)) == len(listed)


def check_all_was_used(case, result):
    user, options = case.user, case.options
    improves, called = "improve" in options["toolbox"], {key(x) for x, _ in user.notes("call")}
    assert options["algorithm"] in ("auto", result.algorithm, ef.EGA(classic=True), "cma+ega")
    if improves:
        assert user.notes("improve") or not called
    else:
        assert not any(case.barred_by(x) for x, _ in user.notes("call"))
        called |= {key(x) for x, _ in options.get("known", ())}
        starts = {key(x) for x in options.get("initial", ()) if not case.barred_by(x)}
        assert starts <= called or result.stop_reason == "stop_at"
    # Under noise, a budget may end while the first survivors are scored anew.
    # Without generations, the climber may have a short run to itself.
    has_bred = result.generations > user.noisy + 3 * options["asynchronous"]
    if "mutate" in options["toolbox"] and has_bred and options["algorithm"] != "cma+ega":
        assert user.notes("mutate")
    if result.stop_reason == "stop_at":
        assert result.feasible
        assert case.costs(values(result.best, 1)) <= 0
    if result.stop_reason == "max_evaluations":
        assert result.evaluations == options["max_evaluations"]
    assert result.stop_reason in {*options, "exhausted", "stalled"}


def reason_to_refuse(case):
    """Words of each refusal that the docs allow for this case."""
    options, several = case.options, len(case.user.directions) > 1
    algorithm, reasons = options["algorithm"], []
    if algorithm != "auto" and several != (algorithm in ("nsga2", "sms")):
        reasons.append("objective")
    if several and options.get("stop_at") is not None:
        reasons.append("stop_at is for one objective")
    if algorithm == "cma+ega":
        reasons += ["lucky scores"] * case.user.noisy + ["searches numbers between bounds"]
    if algorithm in ("cma", "de"):
        reasons += ["searches numbers between bounds"]
        reasons += ["never calls 'mutate'"] * ("mutate" in options["toolbox"])
        reasons += ["population of at least"] * (options.get("population") == 3)
    if options["asynchronous"] and case.user.noisy and options.get("stop_at") is not None:
        reasons.append("stop_at needs whole rounds")
    if len(options.get("initial", ())) > options.get("max_evaluations", math.inf):
        reasons.append("initial= holds")
    return reasons


@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=[pytest.mark.costly] * (n % 5 == 0)) for n in range(CASES)]
)
@pytest.mark.usefixtures("no_report")
def test_any_run_is_true_to_the_users_functions(number, tmp_path):
    with ExitStack() as stack:
        case, rechecks = Case.draw(number, tmp_path, stack), 0
        try:
            try:
                result = case.run()
            except ef.Interrupted as interruption:
                if interruption.result is not None:
                    check_answer(case, interruption.result)
                    check_counts(case, interruption.result, rechecks=0)
                rechecks = 30 if case.user.noisy else RECHECKS
                result = case.run()
        except ef.UsageError as refusal:
            assert any(reason in str(refusal) for reason in reason_to_refuse(case)), refusal  # noqa: PT017
            assert not case.user.notes("call")
            return
    check_answer(case, result)
    check_counts(case, result, rechecks)
    check_table(case, result, rechecks)
    check_all_was_used(case, result)
    if "out" in case.options:
        check_answer(case, ef.load(case.options["out"]))
        check_table(case, ef.load(case.options["out"]), rechecks)
