import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evoframe.learn import Scaler, folds, hold_out

class_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=6)


@given(class_sizes, st.floats(0, 1))
def test_holding_out_leaves_every_class_a_training_row(sizes, share):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    count = int(share * len(strata))
    held = hold_out(strata, count, np.random.default_rng(0))
    assert set(strata[~held]) == set(strata)
    assert held.sum() == min(count, len(strata) - len(sizes))


def test_held_rows_are_random_and_in_proportion(rng):
    strata = np.repeat([0, 1, 2], [100, 50, 10])
    first, second = hold_out(strata, 32, rng), hold_out(strata, 32, rng)
    assert np.bincount(strata[first]).tolist() == [20, 10, 2]
    assert (first != second).any()


@given(class_sizes, st.integers(2, 6))
def test_folds_spread_every_class_evenly(sizes, count):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    fold = folds(strata, count, np.random.default_rng(0))
    for rows in (fold, *(fold[strata == stratum] for stratum in set(strata))):
        assert np.ptp(np.bincount(rows, minlength=count)) <= 1


def test_a_scaler_spares_indicators_and_survives_constants():
    values = np.array([[0, 0.1, 10], [1, 0.1, 20], [1, 0.1, 30]])
    scaler = Scaler.fit(values, keep_indicators=True)
    expected = [[0, 0, -(1.5**0.5)], [1, 0, 0], [1, 0, 1.5**0.5]]
    np.testing.assert_allclose(scaler.scale(values), expected, atol=1e-12)
    np.testing.assert_allclose(scaler.unscale(scaler.scale(values)), values)
