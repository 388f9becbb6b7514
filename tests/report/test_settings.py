"""A report and its user's own matplotlib leave each other alone."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import matplotlib
import pytest

import evoframe as ef
from evoframe.report import Panel, canvas
from support import python

USERS = {"font.size": 30.0, "text.usetex": True, "savefig.bbox": "tight", "lines.linewidth": 9.0}
OneMax = ef.find_problem("onemax")


def figures(problem, folder):
    ef.run(problem, size=20, seed=1, max_generations=2, out=folder)
    lines = (folder / "report.html").read_text("utf-8").splitlines()
    return [line for line in lines if "<img" in line]


def test_threads_draw_alike_and_neither_see_nor_change_the_users_settings(tmp_path):
    meet = None

    class Drawn(OneMax):
        def panels(self, result):
            if meet:
                meet.wait()
                meet.wait()
            with matplotlib.rc_context({"lines.linestyle": ":"}):
                figure, axes = canvas()
                axes.plot([1, 2])
            matplotlib.rcParams["axes.grid"] = True
            yield Panel("Line", figure)

    alone, meet = figures(Drawn, tmp_path / "alone"), Barrier(3, timeout=120)
    with matplotlib.rc_context(USERS), ThreadPoolExecutor(2) as pool:
        before = dict(matplotlib.rcParams.copy())
        runs = [pool.submit(figures, Drawn, tmp_path / name) for name in "ab"]
        meet.wait()  # both are drawing now
        meanwhile = dict(matplotlib.rcParams.copy())
        matplotlib.rcParams["axes.facecolor"] = "black"
        meet.wait()
        assert [run.result() for run in runs] == [alone, alone]
        assert meanwhile == before
        assert dict(matplotlib.rcParams.copy()) == before | {"axes.facecolor": "black"}


@pytest.mark.parametrize("backend", ["module://absent_backend", "no such backend"])
def test_a_report_needs_no_backend(tmp_path, backend):
    script = (
        "import contextlib, os, sys, evoframe as ef\n"
        "if ' ' in sys.argv[1]:\n"
        "    with contextlib.suppress(ValueError): import matplotlib\n"
        "print(ef.run('onemax', max_generations=1, out='run').notes, os.environ['MPLBACKEND'])"
    )
    run = python("-c", script, backend, cwd=tmp_path, env=os.environ | {"MPLBACKEND": backend})
    assert run.stdout == f"[] {backend}\n", run.stderr
    assert "<img" in (tmp_path / "run/report.html").read_text("utf-8")
