"""The typed keywords keep in step with the run options."""

import evoframe as ef
from evoframe.engine.options import LIMITS, SEARCH
from evoframe.plugin import keywords


def names(kind):
    assert not kind.__required_keys__
    return set(kind.__optional_keys__)


def test_every_run_option_is_a_keyword_and_nothing_else_is():
    assert names(keywords.RunKeywords) == set(ef.RunOptions.model_fields)


def test_the_limits_are_the_limits():
    assert names(keywords.LimitKeywords) == set(LIMITS)


def test_a_stage_takes_what_defines_or_limits_a_search():
    assert names(keywords.StageKeywords) == {*SEARCH, *LIMITS, "known", "equality_tolerance"}
