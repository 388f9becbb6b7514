from dataclasses import replace

import numpy as np
import pandas as pd

import evoframe as ef
from evoframe.learn import Samples, Terms

ROWS = Samples(np.arange(100.0)[:, None], np.repeat([0, 1, 2], [66, 33, 1]), ("a", "b", "c"))


def test_a_sample_keeps_proportions_and_every_class(rng):
    assert np.bincount(ROWS.at_most(31, rng).y).tolist() == [20, 10, 1]
    assert ROWS.at_most(100, rng) is ROWS


def test_folds_hold_out_each_row_once(rng):
    assert (np.sum(ROWS.for_cross_validation(5, rng), axis=0) == 1).all()


def test_the_users_validation_rows_are_the_only_fold(rng):
    marked = np.arange(100) % 4 == 0
    (held,) = replace(ROWS, validation=marked).for_cross_validation(5, rng)
    assert (held == marked).all()


def test_no_fold_leaves_one_class_to_train_on(rng):
    assert len(ROWS[66:].for_cross_validation(5, rng)) == 4


def test_points_are_written_in_the_tables_terms():
    table = pd.DataFrame({"size": [10.5, 20, 30] * 4, "colour": ["red", "blue"] * 6})
    table["y"] = ["a", "b", "c"] * 4
    model = ef.run("lvq", data=table, test_size=0, max_evaluations=1, seed=1).model
    cells = Terms.of(model.inputs, ROWS).cells(model.matrix(table)[:2])
    assert cells == {"size": ["10.5", "20"], "colour": ["red", "blue"]}
