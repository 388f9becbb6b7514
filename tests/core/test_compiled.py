"""Compiled code is kept between processes, and still runs where it cannot be kept."""

import os

from support import python

MODULE = """
from evoframe.compiled import kernel

@kernel()
def double(x):
    return 2 * x
"""
CALL = "from mine import double; print(double(21), sum(double.stats.cache_hits.values()))"


def test_a_second_process_takes_the_kernel_from_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    assert [python("-c", CALL, cwd=tmp_path).stdout for _ in range(2)] == ["42 0\n", "42 1\n"]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # not even root can make a folder where a file is
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    runs = [python("-c", CALL, cwd=tmp_path, env=os.environ | homes) for _ in range(2)]
    assert [run.stdout for run in runs] == ["42 0\n"] * 2
