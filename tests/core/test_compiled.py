"""Compiled code is kept between processes, never outlives its sources, and needs no cache."""

import errno
import importlib
import os
import sys
from pathlib import Path

import psutil
import pytest

from evoframe.core import compiling
from support import python

MODULE = """
from evoframe.compiled import kernel

@kernel()
def answer(x):
    return {}
"""
DOUBLE = MODULE.format("2 * x")
CALL = "from mine import answer; print(answer(21), sum(answer.stats.cache_hits.values()))"
IMPORTS = """
import collections, enum, numba, numpy as np
from numba.extending import intrinsic, overload, register_jitable
from evoframe.compiled import kernel
"""
# How a kernel uses the module `used`, which takes the number N from yet another file.
USES = {
    "constant": ("N", ""),
    "module": ("used.deep.N", "import deep"),
    "array": ("TABLE[5000]", "TABLE = np.zeros(9999); TABLE[5000] = N"),
    "enum": ("Kind.a.value", "Kind = enum.IntEnum('Kind', {'a': N}, module=__name__)"),
    "kernel": ("helper()", "helper = kernel()(lambda: N)"),
    "default": ("helper()", "helper = numba.njit(lambda n=N: n)"),
    "closure": ("helper()", "helper = (lambda n: kernel()(lambda: n))(N)"),
    "jitable": ("helper()", "helper = register_jitable(lambda: N)"),
    "overload": ("stub()", "from stubs import stub\noverload(stub)(lambda: lambda: N)"),
    "intrinsic": (
        "helper()",
        "helper = intrinsic(lambda typing: (numba.int64(), "
        "lambda context, *_: context.get_constant(numba.int64, N)))",
    ),
}


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Writes modules, imports `mine` afresh, and gives its answer and whether that was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def run(before=lambda module: None, **sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        try:
            mine = importlib.import_module("mine")
            before(mine)
            return mine.answer(21), bool(mine.answer.stats.cache_hits)
        finally:
            for path in tmp_path.glob("*.py"):
                sys.modules.pop(path.stem, None)

    return run


def test_a_second_process_takes_the_kernel_from_the_cache(tmp_path):
    # The code links to numba's runtime and hash keys, which compiling would have set up.
    (tmp_path / "mine.py").write_text(MODULE.format("len([x, hash('a' * x)]) * x"))
    assert [python("-c", CALL, cwd=tmp_path).stdout for _ in range(2)] == ["42 0\n", "42 1\n"]


def test_a_run_that_shows_progress_says_once_that_it_compiles(tmp_path):
    (tmp_path / "mine.py").write_text(DOUBLE)
    run = (
        "import evoframe as ef; from mine import answer\n"
        "ef.maximize(lambda x: answer({}), ef.Bits(8), max_evaluations=9, seed=1, progress={})"
    )

    def notices(argument, progress):
        return python("-c", run.format(argument, progress), cwd=tmp_path).stderr.count(
            compiling.NOTICE
        )

    assert [notices(1, False), notices(1.5, True), notices(1.5, True)] == [0, 1, 0]


@pytest.mark.parametrize("use", USES)
def test_a_change_in_another_file_compiles_anew(call, use):
    expression, definition = USES[use]
    mine = "import used\nfrom used import *" + MODULE.format(f"x + {expression}")
    used = f"{IMPORTS}from deep import N\n{definition}"
    assert call(mine=mine, used=used, deep="N = 1", stubs="def stub(): ...") == (22, False)
    assert call(deep="N = 2") == (23, False)
    assert call(deep="N = 2\nUNRELATED = 3") == (23, True)


def test_a_called_kernel_is_edited_after_numba_cached_its_caller(call):
    mine = "from used import helper" + MODULE.format("helper(x)")
    used = IMPORTS + "helper = kernel()(lambda x: x {} 1)"
    assert call(lambda m: m.answer.enable_caching(), mine=mine, used=used.format("+"))[0] == 22
    assert call(used=used.format("-")) == (20, False)
    assert call(used=used.format("*")) == (21, False)


def test_a_global_that_changes_between_two_kernels_spoils_no_cache(call):
    def change(mine):
        mine.helper()
        mine.N = 2

    mine = f"{IMPORTS}N = 1\nhelper = kernel()(lambda: N)" + MODULE.format("x + helper()")
    assert call(change, mine=mine)[0] == 22
    assert call(lambda mine: setattr(mine, "N", 2))[0] == 23


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + bytes(64) + data[1063:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_cache_is_replaced(call, tmp_path, damage):
    call(mine=DOUBLE)
    (saved,) = (tmp_path / "__pycache__").iterdir()
    saved.write_bytes(damage(saved.read_bytes()))
    assert [call(), call()] == [(42, False), (42, True)]


def test_a_full_disk_or_an_unwritable_file_costs_only_the_cache(call, tmp_path, monkeypatch):
    def fill(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    call(mine=DOUBLE)
    (saved,) = (tmp_path / "__pycache__").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        assert call(mine=MODULE.format("3 * x")) == call() == (63, False)
    saved.unlink()
    saved.mkdir()
    assert call() == (63, False)
    assert list(saved.parent.iterdir()) == [saved]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "mine.py").write_text(DOUBLE)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # not even root can make a folder where a file is
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert python("-c", CALL, cwd=tmp_path, env=os.environ | homes).stdout == "42 0\n"


@pytest.mark.parametrize(("module", "helped"), [("mine", True), ("evoframe.kernels.table", False)])
def test_a_second_process_compiles_for_the_engine_meanwhile(module, helped, monkeypatch):
    exec(compiling.WARM_UP, {})
    monkeypatch.setattr(compiling, "WARM_UP", "import time; time.sleep(60)")
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    before = set(psutil.Process().children())
    with compiling.announcing():
        compiling.announce(module)
        compiling.announce("another")
        assert len(set(psutil.Process().children()) - before) == helped
    assert set(psutil.Process().children()) <= before
