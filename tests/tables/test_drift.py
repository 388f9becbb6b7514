"""New rows that are unlike the training rows."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evoframe import UsageError
from evoframe.learn import TableModel
from evoframe.tables import Inputs, Source, read_table
from evoframe_kernel import GeneticRBFRegressor

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def people(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "height": rng.normal(170, 10, 300),
            "balance": rng.normal(0, 1, 300),
            "income": rng.lognormal(10, 1.5, 300),
            "plan": rng.choice(["no", "yes"], 300, p=[0.8, 0.2]),
            "odor": rng.choice([*"anp"], 300),
            "owner": rng.integers(0, 2, 300),
            "cabin": rng.choice(["A", "B", None], 300, p=[0.1, 0.1, 0.8]),
            "name": [f"name {n}" for n in rng.integers(0, 3000, 300)],
            "site": 1,
        }
    )


NEW = people(1)
QUIET = NEW.assign(name=people(0)["name"], income=people(0)["income"])


@pytest.fixture(scope="module")
def model():
    table = read_table(people(0))
    inputs = Inputs.fit(table.columns, np.arange(300), "standard")
    return TableModel(None, inputs, tuple(table.names))


@pytest.fixture(scope="module")
def first_release(model):
    sources = tuple(Source(source.column, source.category) for source in model.inputs.sources)
    return replace(model, inputs=replace(model.inputs, sources=sources, rows=0))


CORRUPTED = {
    "recoded": {"plan": NEW["plan"].str[0].str.upper()},
    "the rarer label recoded": {"plan": NEW["plan"].replace("yes", "Y")},
    "larger": {"height": NEW["height"] * 1000},
    "smaller": {"height": NEW["height"] / 1000},
    "shifted": {"height": NEW["height"] + 10_000},
    "centred and larger": {"balance": NEW["balance"] * 1000},
    "skewed and larger": {"income": NEW["income"] * 1000},
    "a code": {"height": [-9999, *NEW["height"][1:]]},
    "outlier": {"height": [1e8, *NEW["height"][1:]]},
    "huge": {"height": [1e300, *NEW["height"][1:]]},
}
CORRUPTED_FOR_NEW_MODELS = {
    "shares for percentages": {"height": NEW["height"] / 100},
    "emptied": {"odor": ""},
    "emptied numbers": {"height": np.nan},
    "centred and smaller": {"balance": NEW["balance"] / 1000},
    "skewed and smaller": {"income": NEW["income"] / 1000},
    "recoded numbers": {"owner": NEW["owner"] + 1},
    "sparse and recoded": {"cabin": NEW["cabin"].map({"A": "1", "B": "2"})},
}


@pytest.mark.parametrize("case", CORRUPTED | CORRUPTED_FOR_NEW_MODELS)
def test_a_corrupted_column_is_refused(model, first_release, case):
    change = (CORRUPTED | CORRUPTED_FOR_NEW_MODELS)[case]
    for each in (model, first_release)[: 1 + (case in CORRUPTED)]:
        with pytest.raises(UsageError, match=f"In column {next(iter(change))!r}"):
            each.matrix(NEW.assign(**change))


@pytest.mark.parametrize("height", [170_000, 0.17, -9999, 1e300])
def test_one_row_in_another_unit_is_refused(model, height):
    with pytest.raises(UsageError, match="In column 'height'"):
        model.matrix(NEW[:1].assign(height=height))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"odor": ["x", "x", *NEW["odor"][2:]]}, r"'x' on row 1 \(and 1 more\) was not seen"),
        ({"height": [np.nan, *NEW["height"][1:]]}, "the cell on row 1 is missing"),
        ({"height": NEW["height"] * 3}, "lies well outside"),
        ({"income": [-200, *QUIET["income"][1:]]}, "'-200' on row 1 lies well outside"),
        ({"cabin": None}, "is missing, though 2.% of the training rows"),
        ({"name": NEW["name"]}, "was not seen"),
    ],
)
def test_a_few_unexpected_cells_give_a_warning(model, change, message):
    with pytest.warns(UserWarning, match=message):
        assert np.isfinite(model.matrix(QUIET.assign(**change))).all()


@pytest.mark.parametrize("change", [{"odor": "x"}, {"odor": None}, {"height": "."}])
def test_one_row_may_have_an_odd_cell(model, change):
    with pytest.warns(UserWarning, match="on row 1"):
        model.matrix(QUIET[:1].assign(**change))


def test_ordinary_rows_give_no_warning(model, first_release):
    together = model.matrix(QUIET)
    for row in range(0, 300, 15):
        assert_array_equal(model.matrix(QUIET[row : row + 1])[0], together[row])
    assert_array_equal(
        first_release.matrix(QUIET.assign(income=3e4)), model.matrix(QUIET.assign(income=3e4))
    )


def test_letter_case_and_a_constant_column_make_no_difference(model):
    shouted = QUIET.assign(odor=QUIET["odor"].str.upper(), plan=QUIET["plan"].str.upper(), site=70)
    assert_array_equal(model.matrix(shouted), model.matrix(QUIET))


def test_a_subgroup_may_lack_the_values_that_it_lacked_in_training():
    table = people(0).drop(columns="name")
    table.loc[table["plan"] == "yes", "height"] = np.nan
    table.loc[table["balance"] > 1, "odor"] = None
    inputs = Inputs.fit(read_table(table).columns, np.arange(300), "standard")
    model = TableModel(None, inputs, tuple(table))
    for name, subgroup in ("height", "plan == 'yes'"), ("odor", "balance > 1"):
        with pytest.warns(UserWarning, match=f"{name!r}.* is missing"):
            model.matrix(table.query(subgroup))
        with pytest.raises(UsageError, match=f"{name!r}.* is missing"):
            model.matrix(table[:120].assign(**{name: None}))


def test_no_strict_turns_the_error_into_a_warning(model):
    with pytest.raises(UsageError, match="--no-strict"):
        model.matrix(QUIET.assign(odor=""))
    with pytest.warns(UserWarning, match=r"and 299 more\) is missing"):
        model.matrix(QUIET.assign(odor=""), strict=False)


@pytest.mark.usefixtures("no_report")
def test_the_command_counts_on_standard_error(cli, tmp_path):
    table = NEW[["height", "odor", "balance"]]
    table.to_csv(old := tmp_path / "old.csv", index=False)
    table.replace({"odor": {"a": "almond"}}).to_csv(new := tmp_path / "new.csv", index=False)
    assert cli("run", "weights", old, "--max-evaluations", 20, "--out", tmp_path / "run")[0] == 0
    assert cli("predict", tmp_path / "run", new)[:2] == (2, "")
    warnings.simplefilter("default", UserWarning)
    status, answers, said = cli("predict", tmp_path / "run", new, "--no-strict")
    assert (status, answers.count("\n")) == (0, 301)
    assert "'almond' on line" in said


def test_running_out_of_memory_is_a_refusal(model, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("evoframe.tables.frames.read_frame", exhausted)
    with pytest.raises(UsageError, match="does not fit in memory"):
        model.matrix(NEW)


def test_estimators_match_columns_by_name_and_refuse_outliers():
    X, y = NEW[["height", "balance"]], NEW["height"].to_numpy()
    network = GeneticRBFRegressor(n_centres=3, max_evaluations=20, random_state=0).fit(X, y)
    assert_array_equal(network.predict(X[["balance", "height"]]), network.predict(X))
    extreme = X.assign(height=[1e8, *y[1:]])
    for call in (lambda: network.predict(extreme), lambda: network.fit(extreme, y)):
        with pytest.raises(UsageError, match=r"column 'height' of X, 1e\+08 at index 0"):
            call()
    with pytest.raises(UsageError, match=r"In y, 1e\+300 at index 0"):
        network.fit(X, [1e300, *y[1:]])
    with pytest.raises(UsageError, match="-999 at index 0 looks like a code"):
        network.fit(X.assign(height=[-999, *y[1:]]), y)
