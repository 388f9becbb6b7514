"""Checks of a plugin's methods: their names and signatures, and what `present` returns."""

from copy import deepcopy
from typing import Any

from evoframe.api.entry import ProblemLike, problem_and_options
from evoframe.core.errors import PluginError
from evoframe.plugin import contract
from evoframe.plugin.files import explaining_unreadable
from evoframe.plugin.presenting import answer_for
from evoframe.plugin.problem import overrides
from evoframe.testing.subject import CheckFailed, Subject, check


def check_contract(problem: ProblemLike, /, **options: Any) -> None:
    """No method or attribute is misspelt, lacks its partner, or has a wrong signature."""
    instance, _ = problem_and_options(deepcopy(problem), options)
    try:
        contract.check_contract(instance)  # first, since a `Subject` calls the problem's methods
        with explaining_unreadable(instance.config):
            contract.check_contract(Subject(problem, options).problem.encoding())
    except PluginError as error:
        raise CheckFailed(str(error)) from error


@check
def check_present(subject: Subject) -> None:
    """If there is a `present`, it returns text or JSON values for any candidate."""
    if overrides(subject.problem, "present") and not overrides(subject.problem, "plan"):
        for candidate in subject.search.encoding.candidates(subject.sample()):
            answer_for(subject.problem, candidate)
    elif overrides(subject.problem, "present"):
        subject.run()  # a plan's answer may be in another problem's encoding
