import pytest

from evoframe.plugin.registry import installed
from evoframe.testing import CHECKS
from formats.make_folders import options_of
from support import BUNDLED


def test_every_plugin_loads():
    assert installed().errors() == []


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("problem", BUNDLED)
@pytest.mark.usefixtures("no_figures")
def test_a_bundled_problem_keeps_the_contract(problem, check):
    short = {"population": 4, "max_generations": 4} if problem in ("svm", "rbf") else {}
    check(problem, **options_of(problem), **short)
