"""A deprecation warning fails the tests if our own code causes it."""

import warnings

import pytest

KINDS = DeprecationWarning, PendingDeprecationWarning, FutureWarning


@pytest.mark.parametrize("module", ["evoframe.tables.files", "evoframe_neural.forecast.calendar"])
@pytest.mark.parametrize("kind", KINDS)
def test_our_use_of_something_deprecated_is_an_error(module, kind):
    def deprecated():
        warnings.warn("going away", kind, stacklevel=2)

    with pytest.raises(kind):
        exec("deprecated()", {"__name__": module, "deprecated": deprecated})
