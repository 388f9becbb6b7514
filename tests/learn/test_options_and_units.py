"""An option is used or refused, and unscaled inputs of any size can be learnt."""

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe.learn import Samples
from evoframe_kohonen import Kohonen


@pytest.fixture
def table(rng):
    X = rng.normal(size=(120, 2)).round(3)
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.where(X.sum(axis=1) > 0, "y", "n")})


@pytest.mark.parametrize(
    ("problem", "options", "unused"),
    [
        ("lvq", {"algorithm": "ega"}, {"epochs": 3}),
        ("lvq", {"algorithm": {"name": "vq", "steps": 9}}, {"epochs": 3}),
        ("som", {"algorithm": "ega"}, {"epochs": 3}),
        ("som", {}, {"voters": 3}),
        ("som", {}, {"labelling": "inverse-distance"}),
        ("cluster", {"groups": 8}, {"max_groups": 5}),
        ("weights", {"hidden": 0}, {"activation": "relu"}),
        ("epnet", {"max_hidden": 2}, {"start_hidden": 5}),
        ("epnet", {"split_column": "part"}, {"validation_size": 0.5}),
        ("svm", {"split_column": "part"}, {"test_size": 0.5}),
        ("rbf", {"split_column": "part"}, {"split": "ordered"}),
    ],
)
def test_an_option_without_effect_is_refused(table, problem, options, unused):
    table.insert(0, "part", ["train", "validation", "test"] * 40)
    with pytest.raises(ef.UsageError, match=f"{next(iter(unused))} has no effect"):
        ef.run(problem, data=table, **options, **unused)


def test_samples_take_no_options_for_a_table():
    with pytest.raises(ef.UsageError, match="scale has no effect"):
        ef.find_problem("som")(samples=Samples(np.eye(3)), scale="minmax")


def test_a_map_cannot_start_below_its_last_radius(table):
    with pytest.raises(ef.UsageError, match="first_radius"):
        ef.run("som", data=table, radius=2, algorithm=Kohonen(first_radius=1))


def test_backprop_trains_the_best_initial_network(table):
    options = {"data": table, "seed": 1, "algorithm": "backprop", "decay": 0}
    worse, better = (ef.run("weights", **options, max_generations=n) for n in (1, 30))
    again = ef.run("weights", **options, max_generations=1, initial=[worse.best, better.best])
    assert again.history["best"][0] == pytest.approx(better.fitness)
    assert better.fitness < worse.fitness


@pytest.mark.parametrize("problem", ["weights", "epnet"])
@pytest.mark.parametrize(("factor", "offset"), [(1, 1.7e9), (1e6, 0), (1e-6, 0)])
@pytest.mark.usefixtures("no_report")
@pytest.mark.usefixtures("no_figures")
def test_a_network_learns_unscaled_inputs(table, problem, factor, offset, tmp_path):
    table["a"] = table["a"] * factor + offset
    options = {"scale": "none", "max_evaluations": 50, "seed": 1}
    result = ef.run(problem, data=table, **options, out=tmp_path / "run")
    assert np.mean(ef.load(tmp_path / "run").model.predict(table) == table["kind"]) > 0.93
    assert any("Standardised" in note and "'b'" not in note for note in result.notes)


@pytest.mark.parametrize("spelling", [[0, 1], ["no", "yes"]])
def test_noise_beside_a_flag_has_no_clear_groups(rng, spelling):
    table = pd.DataFrame(rng.random((300, 2)), columns=["a", "b"])
    result = ef.run("cluster", data=table.assign(flag=rng.choice(spelling, 300)), seed=1)
    assert not result.metrics["clear_groups"]


def test_copies_of_an_outlier_are_no_group_of_their_own(rng):
    X = rng.normal(0, 0.5, (60, 2)) + np.tile([[0, 0], [4, 0], [0, 4]], (20, 1))
    X[0] = 30
    once, thrice = (
        ef.run("cluster", data=np.tile(X, (n, 1)), max_groups=6, seed=1) for n in (1, 3)
    )
    assert thrice.metrics["groups"] == once.metrics["groups"] == 4
