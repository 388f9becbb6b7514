import pytest

from evoframe.plugin.registry import installed
from evoframe.testing import CHECKS
from formats.make_folders import options_of
from support import BUNDLED


def test_every_plugin_loads():
    assert installed().errors() == []


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("problem", BUNDLED)
def test_a_bundled_problem_keeps_the_contract(problem, check):
    check(problem, **options_of(problem))
