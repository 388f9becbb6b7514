"""Each check catches the kind of broken plugin that it is meant for."""

import inspect
import os
import random

import numpy as np
import pytest
from pydantic import Field, field_validator

import evoframe as ef
from evoframe.testing import CHECKS, CheckFailed

pytestmark = pytest.mark.usefixtures("no_report")

check_named = {check.__name__.removeprefix("check_"): check for check in CHECKS}
MAIN_PID = os.getpid()


class Valid(ef.Problem):
    def encoding(self):
        return ef.Bits(30)

    def evaluate(self, bits):
        return bits.sum(axis=1)


class WithFunction(ef.Config):
    rule: object = Field(abs, description="Not data")


class Doubling(ef.Config):
    size: int = Field(2, validate_default=True, description="Grows whenever it is loaded")
    double = field_validator("size")(lambda size: 2 * size)


class Undescribed(ef.Config):
    size: int = 2


class Lax(ef.Bits):
    def is_valid(self, genomes):
        return np.ones(len(genomes), bool)


class FirstGeneOnly(ef.Bits):
    def is_valid(self, genomes):
        return np.isin(genomes[:, 0], (0, 1))


class WrongInTheMiddle(ef.Bits):
    def encode(self, candidates):
        return np.array(candidates) ^ (np.arange(self.length) == self.length // 2)


class Overshooting(ef.Bits):
    def change(self, genomes, rows, genes, rng):
        genomes[rows, genes] += 1


class Uncrossable(ef.Permutation):
    def operators(self):
        return {}


class Unseeded(ef.Bits):
    def sample(self, count, rng):
        return super().sample(count, np.random.default_rng())


def in_place(genomes, rates, *, encoding, rng):
    genomes[:, 0] ^= 1
    return genomes


def by_global_generator(genomes, rates, *, encoding, rng):
    return np.roll(genomes, random.randrange(30), axis=1)


def by_call_count(self, algorithm):
    def mutate(genomes, rates, *, encoding, rng):
        self.calls = getattr(self, "calls", 0) + 1
        return np.roll(genomes, self.calls, axis=1)

    return {"mutate": mutate}


def with_a_random_constraint(self, bits):
    return ef.Score(bits.sum(axis=1), violations=np.full((len(bits), 1), random.random()))


def holding_a_generator(self, rng):
    self.zeros = (0 for _ in range(10**9))


def using_the_generator(self, bits):
    return bits.sum(axis=1) + next(self.zeros)


BROKEN = [
    ("contract", "Did you mean `noisy`", {"noisey": True}),
    ("present", "must return text", {"present": lambda self, bits: iter(bits)}),
    ("options", "cannot be saved", {"config_type": WithFunction}),
    ("options", "changes when it is saved", {"config_type": Doubling}),
    ("options", "Describe the option 'size'", {"config_type": Undescribed}),
    ("shapes", "a value for each", {"evaluate": lambda self, bits: bits.sum(axis=0)}),
    ("shapes", "scored NaN", {"evaluate": lambda self, bits: bits[:, 0] * np.nan}),
    ("shapes", "undo decode", {"encoding": lambda self: WrongInTheMiddle(2000)}),
    ("genome_schema", "contains nan", {"encoding": lambda self: FirstGeneOnly(30)}),
    ("genome_schema", "test each gene's range", {"encoding": lambda self: Lax(30)}),
    ("batches", "rest of its batch", {"evaluate": lambda self, x: x.sum(axis=1) / x.sum()}),
    ("batches", "is random", {"evaluate": lambda self, x: 1e-12 * x.sum(axis=1) / x.sum()}),
    ("batches", "disagree", {"evaluate_one": lambda self, bits: 0}),
    ("operators", "change gave", {"encoding": lambda self: Overshooting(30)}),
    ("operators", "crossover", {"encoding": lambda self: Uncrossable(30)}),
    ("operators", "not modify", {"operators": lambda self, algorithm: {"mutate": in_place}}),
    ("operators", "improve must", {"improve": lambda self, bits, seeds: (bits, 0 * seeds)}),
    ("determinism", "noisy = True", {"evaluate": lambda self, x: x[:, 0] + random.random()}),
    ("determinism", "ignores its rng", {"encoding": lambda self: Unseeded(30)}),
    ("determinism", "Two runs", {"operators": lambda self, _: {"mutate": by_global_generator}}),
    ("determinism", "scored differently", {"evaluate": with_a_random_constraint}),
    (
        "workers",
        "cannot be sent",
        {"prepare": holding_a_generator, "evaluate": using_the_generator},
    ),
    (
        "workers",
        "another result",
        {"evaluate": lambda self, x: x.sum(1) + (os.getpid() != MAIN_PID)},
    ),
    ("resume", "resumed run differs", {"operators": by_call_count}),
]


@pytest.mark.parametrize(("name", "advice", "faults"), BROKEN, ids=[case[1] for case in BROKEN])
def test_a_broken_plugin_is_caught(name, advice, faults):
    with pytest.raises(CheckFailed, match=advice):
        check_named[name](type("Broken", (Valid,), faults), algorithm="ep")


def test_runs_that_differ_are_caught_though_their_best_is_found_at_once():
    faults = {
        "evaluate": lambda self, bits: bits[:, 0],
        "operators": lambda self, _: {"mutate": by_global_generator},
    }
    with pytest.raises(CheckFailed, match="Two runs"):
        check_named["determinism"](type("Broken", (Valid,), faults), algorithm="ep")


@pytest.mark.parametrize("name", ["batches", "determinism"])
def test_every_objective_is_checked(name):
    class Broken(Valid):
        direction = "minimize", "minimize"

        def evaluate(self, bits):
            return np.column_stack((bits.sum(axis=1), bits[:, 0] + random.random()))

    with pytest.raises(CheckFailed, match="noisy = True"):
        check_named[name](Broken)


def test_a_very_short_run_is_interrupted_too():
    broken = type("Broken", (Valid,), {"operators": by_call_count})
    with pytest.raises(CheckFailed, match="resumed run differs"):
        check_named["resume"](broken, algorithm="ep", max_generations=2)


def test_every_check_shows_the_signature_that_it_is_called_with():
    assert {tuple(inspect.signature(c).parameters) for c in CHECKS} == {("problem", "options")}


def test_every_check_has_a_broken_plugin():
    assert {case[0] for case in BROKEN} == check_named.keys()


@pytest.mark.parametrize("check", CHECKS)
def test_a_problem_declared_noisy_passes(check):
    class Noisy(Valid):
        noisy = True

        def evaluate(self, bits):
            return bits.sum(axis=1) + random.random()

    check(Noisy())


def test_the_command_says_what_fails_and_exits_with_1(install, cli):
    install(
        "sloppy",
        "import evoframe as ef\n"
        "class Sloppy(ef.Problem):\n"
        "    def encoding(self): return ef.Bits(30)\n"
        "    def evaluate(self, bits): return bits[:, 30]\n"
        "evoframe_problems = ef.hookimpl(lambda: [Sloppy])\n",
    )
    status, out, _ = cli("check sloppy")
    assert status == 1
    assert "ok    options" in out
    assert "FAIL  shapes         IndexError" in out
    assert "sloppy_plugin.py:4" in out
