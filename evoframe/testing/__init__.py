"""Checks that a problem follows the plugin contract, like scikit-learn's estimator checks.

    @pytest.mark.parametrize("check", evoframe.testing.CHECKS)
    def test_contract(check):
        check("my-problem", size=10)

A check takes the arguments of `evoframe.run`, and raises `CheckFailed` with advice if it fails.
"""

from evoframe.testing.candidates import (
    check_batches,
    check_genome_schema,
    check_operators,
    check_options,
    check_shapes,
)
from evoframe.testing.methods import check_contract, check_present
from evoframe.testing.runs import check_determinism, check_resume, check_workers
from evoframe.testing.subject import Check, CheckFailed

CHECKS: tuple[Check, ...] = (
    check_contract,
    check_options,
    check_shapes,
    check_genome_schema,
    check_batches,
    check_operators,
    check_present,
    check_determinism,
    check_workers,
    check_resume,
)
"""Every `Check`, in the order in which `evoframe check` runs them."""

__all__ = ["CHECKS", "Check", "CheckFailed"]
