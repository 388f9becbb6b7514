import io
import json

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe.testing import CHECKS
from evoframe_cluster import objective
from support import same_run

IRIS = {"data": "sklearn:iris", "target": "target", "seed": 1}
MODES = {
    "auto": {"max_groups": 4},
    "bare": {"groups": 3, "bare": True},
    "metric": {"groups": 3, "metric": "grouped-euclidean", "shape": (3, 3)},
    "neurons": {"max_groups": 3, "neurons": True, "shape": (4, 4)},
}


@pytest.fixture
def shop(tmp_path, rng):
    """Two kinds of customer, in a file with a category, a missing value and an unlabelled row."""
    big = np.arange(60) % 2
    table = pd.DataFrame(
        {
            "spend <b>$": np.round(100 + 900 * big + rng.normal(0, 20, 60)),
            "visits": np.round(3 + 20 * big + rng.random(60), 1),
            "card": np.array(["none", "gold"])[big],
            "kind": np.array(["small", "big"])[big],
        }
    )
    table.loc[4, "visits"] = table.loc[7, "kind"] = None
    table.to_csv(tmp_path / "shop.csv", index=False)
    return table


@pytest.mark.parametrize("check", [c for c in CHECKS if c.__name__ != "check_workers"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.usefixtures("no_figures")
def test_every_mode_keeps_the_contract(mode, check):
    check("cluster", data="sklearn:iris", **MODES[mode])


@pytest.mark.parametrize("stage", ["trying 3 groups", "2 groups, roughly", "2 groups"])
@pytest.mark.usefixtures("no_figures")
def test_a_run_resumes_exactly_from_any_stage(stage, tmp_path, monkeypatch):
    monkeypatch.setattr(objective, "LARGE_PASS", 0)
    monkeypatch.setattr("evoframe_cluster.Cluster.panels", lambda self, result: [])

    def interrupt(status):
        if status.stage == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ef.run("cluster", **IRIS, max_groups=4, out=tmp_path / "run", observers=[interrupt])
    resumed, unbroken = ef.resume(tmp_path / "run"), ef.run("cluster", **IRIS, max_groups=4)
    assert same_run(resumed, unbroken)
    assert resumed.metrics == unbroken.metrics


def test_known_classes_do_not_affect_the_search():
    told = ef.run("cluster", **IRIS, max_groups=4)
    untold = ef.run("cluster", data="sklearn:iris", drop="target", seed=1, max_groups=4)
    assert same_run(told, untold)
    assert told.metrics.keys() - untold.metrics.keys() == {"adjusted_rand"}


@pytest.mark.parametrize("more", ["--max-groups 4", "--groups 2 --neurons --shape 3x4"])
def test_from_a_file_to_a_report_and_predictions(cli, shop, tmp_path, more):
    status, out, _ = cli(f"run cluster shop.csv --target kind --seed 1 --out run --json {more}")
    metrics = json.loads(out)["metrics"]
    assert (status, metrics["groups"], metrics["adjusted_rand"]) == (0, 2, 1)

    found = pd.read_csv(tmp_path / "run/groups.csv")["group"]
    shop.drop(columns="kind").iloc[::-1, ::-1].to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(io.StringIO(cli("predict run new.csv")[1]))
    assert predicted["prediction"].tolist() == found.tolist()[::-1]

    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert f"spend &lt;b&gt;$ {shop.iloc[1::2, 0].mean():,.0f} (all: " in page
    assert ("How many groups" in page) == ("--max-groups" in more)
    assert ("The groups on the map" in page) == ("--neurons" in more)


@pytest.mark.usefixtures("no_figures")
def test_a_saved_map_is_grouped_on_any_scale(tmp_path):
    som = ef.run("som", **IRIS, scale="minmax", shape=(4, 5), out=tmp_path / "map")
    result = ef.run("cluster", **IRIS, map=tmp_path / "map", groups=3)
    assert [stage.problem for stage in result.stages] == ["cluster"]
    assert result.model.inputs.unscale(result.model.predictor.points) == pytest.approx(
        som.model.inputs.unscale(som.model.predictor.codebook.reshape(20, 4))
    )
    with pytest.raises(ef.UsageError, match="trained on other columns"):
        ef.run("cluster", data="sklearn:wine", map=tmp_path / "map")


@pytest.mark.usefixtures("no_figures")
def test_a_run_does_not_resume_on_another_map(tmp_path):
    folder, out = tmp_path / "map", tmp_path / "run"
    ef.run("som", **IRIS, shape=(4, 5), out=folder)
    ef.run("cluster", **IRIS, map=folder, groups=3, max_evaluations=5, out=out)
    assert ef.resume(out, max_evaluations=10).evaluations > 5
    folder.rename(tmp_path / "old map")
    ef.run("som", **IRIS, shape=(4, 5), epochs=2, out=folder)
    with pytest.raises(ef.UsageError, match="has changed"):
        ef.resume(out, max_evaluations=20)


def test_an_initial_grouping_is_where_the_search_starts():
    start = np.arange(150) % 3
    result = ef.run("cluster", **IRIS, groups=3, bare=True, initial=[start], max_evaluations=1)
    assert (result.best == start).all()
    with pytest.raises(ef.UsageError, match="Give it as groups"):
        ef.run("cluster", **IRIS, initial=[start])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--groups 0", "whole number from 1"),
        ("--groups many", "Give auto"),
        ("--groups 150", "only 149"),
        ("--groups 4 --min-size 40", "too few for min_size"),
        ("--groups 5 --neurons --shape 2x2", "neurons with rows"),
        ("--shape 4x4", "Only a new map"),
        ("--neurons --shape 4", "as in 10x15"),
        ("--neurons --metric absolute", "groups rows, not neurons"),
        ("--neurons --min-size 3", "counts rows"),
        ("--map nowhere", "nowhere"),
    ],
)
def test_a_mistake_is_named(cli, options, cause):
    status, _, error = cli(f"run cluster sklearn:iris --target target {options}")
    assert status == 2
    assert cause in " ".join(error.split())


def test_the_penguins_are_two_or_three_groups(data):
    metrics = ef.run("cluster", data=data / "raw/penguins_raw.csv", seed=1).metrics
    assert metrics["groups"] in (2, 3)
    assert metrics["clear_groups"]
