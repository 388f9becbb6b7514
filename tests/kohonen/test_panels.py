"""What the reports of maps and prototypes show."""

import numpy as np
import pandas as pd
import pytest

import evoframe as ef
from evoframe.learn import written
from evoframe.report.cards import card_of
from evoframe.report.style import styled
from evoframe.tables import Source
from evoframe_kohonen import GMLVQ


@pytest.fixture
def mushrooms(rng):
    deadly = np.arange(120) % 2 == 0
    columns = {
        "height": np.where(deadly, 5000, 9000) + rng.normal(0, 900, 120),
        "odour": np.where(deadly, "foul", "almond"),
        "found": pd.Timestamp("2020-06-01") + pd.to_timedelta(rng.integers(30, size=120), "D"),
        "class": np.where(deadly, "poisonous", "edible"),
    }
    return pd.DataFrame(columns)


def cards_of(name, **options):
    problem = ef.find_problem(name)(**options)
    result = ef.run(problem, seed=1)
    with styled():
        return {panel.title: card_of(panel) for panel in problem.panels(result)}, result


@pytest.mark.parametrize("shape", [(1, 1), (30, 2)])
def test_a_map_has_a_plane_for_each_column_in_its_own_terms(mushrooms, shape):
    options = {"target": "class", "features": ["height", "odour", "found"], "shape": shape}
    cards, result = cards_of("som", data=mushrooms, topology="hexagonal", **options)
    assert list(cards) == ["U-matrix", "Hits", "Labelled map", "Planes"]
    tallest = result.model.inputs.unscale(result.model.predictor.points)[:, 0].max()
    assert 6000 < tallest < 12000
    for text in "height", f"{tallest:,.0f}", "odour", "2020-06-":
        assert text in cards["Planes"].svg


def test_prototypes_are_listed_in_the_tables_own_terms(mushrooms):
    cards, _ = cards_of("lvq", data=mushrooms, prototypes=2)
    assert {"Purity", "Feature relevance"} < set(cards)
    edible, poisonous = (
        dict(zip(cards["Prototypes"].header, row, strict=True)) for row in cards["Prototypes"].rows
    )
    assert (edible["class"], edible["purity"]) == ("edible", "100%")
    assert poisonous["odour"].split() == ["foul", "(100%)"]
    assert 8000 < float(edible["height"].replace(",", "")) < 11000


@pytest.mark.parametrize(
    ("value", "extent", "text"),
    [(0.123456, 0, "0.1235"), (12345.6, 900, "12,346"), (52.520081, 0.002, "52.52008")],
)
def test_a_quantity_has_the_figures_that_tell_it_apart(value, extent, text):
    assert written(value, Source("x"), extent) == text


@pytest.mark.parametrize("features", [["height"], ["height", "found"], ["height", "odour"]])
@pytest.mark.parametrize("algorithm", ["glvq", GMLVQ(rank=1)], ids=["plain", "learnt"])
def test_prototypes_are_drawn_in_any_number_of_dimensions(mushrooms, features, algorithm):
    problem = ef.find_problem("lvq")(data=mushrooms, features=features, prototypes=2, epochs=2)
    result = ef.run(problem, algorithm=algorithm, seed=1)
    with styled():
        (view,) = (panel for panel in problem.panels(result) if "among" in panel.title)
        assert "poisonous" in card_of(view).svg
    assert ("learnt metric" in view.caption) == (algorithm != "glvq" and len(features) > 1)
