"""Missing-value codes and extreme outliers."""

import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import evoframe as ef
from evoframe import UsageError
from evoframe.tables import ReadOptions, Target, read_table

RNG = np.random.default_rng(0)
HEIGHTS = RNG.normal(170, 10, 200).round(1)
RAIN = RNG.gamma(1, 80, 200).round(1)
CELSIUS = RNG.normal(5, 10, 200).round(1)
QUICK = {"seed": 1, "max_evaluations": 12, "population": 6}


def column_of(values, *odd, dtype=float, **options):
    frame = pd.DataFrame({"x": np.append(odd, values).astype(dtype)})
    return read_table(frame, ReadOptions(**options)).columns[0]


@pytest.mark.parametrize("values", [HEIGHTS, RAIN, CELSIUS, RNG.integers(0, 2, 50)])
@pytest.mark.parametrize("codes", [[-9999], [99999], [-99.99], [-200] * 3, [-9999, 9998, 9999]])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_code_is_refused_until_it_is_declared(values, codes, dtype):
    with pytest.raises(UsageError, match=f"row 1.* looks like a code.*--missing x={codes[0]}"):
        column_of(values, *codes, dtype=dtype).numbers()
    declared = column_of(values, *codes, dtype=dtype, missing=codes)
    assert np.isnan(declared.numbers()).sum() == len(codes)
    assert np.isfinite(column_of(values, *codes, dtype=dtype, missing="none").numbers()).all()


@pytest.mark.parametrize(
    "values",
    [
        RNG.lognormal(10, 2.5, 2000).round(),
        RNG.pareto(1, 2000),
        RNG.zipf(2, 2000),
        [0] * 900 + [*RNG.lognormal(8, 0.8, 60).round(), 41310] + [99999] * 5,  # capital gains
        [0] * 90 + [*range(1950, 1960)],
        [0] * 200 + [5, 20000],
        [4.99, 9.99, 19.99, 49.99, 129, 999],
        [*range(100)],
        [-1, 0, 1] * 9,
        [1e-8, 1e-4, 1] * 9,
        [0] * 50 + [*range(1_700_000_000, 1_700_000_050)],  # 0 for never, or a timestamp
        [0, 1e20] * 9,
        [5, 10, 20, 99] * 9,
        [4.5, 12, 15, 20, 99.99] * 9,
        [*RNG.uniform(5, 300, 400).round(2), *[-50] * 4],  # refunds
    ],
)
def test_real_extremes_are_kept(values):
    assert_array_equal(column_of(values).numbers(), values)


@pytest.mark.parametrize("outliers", [[1e8], [-1e8], [1e8, 3e8, -2e9], [1e140]])
def test_an_extreme_outlier_is_named(outliers):
    for missing in (None, "none"):
        with pytest.raises(UsageError, match=r"on row 1 .*times farther out"):
            column_of(HEIGHTS, *outliers, missing=missing).numbers()


@pytest.mark.parametrize("values", [HEIGHTS, RAIN * (RAIN > 150), [0, 1] * 100])
@pytest.mark.parametrize("fills", [[1e20], [9.96921e36, -3.4028235e38], [1e20, 1e30]], ids=str)
@pytest.mark.parametrize("count", [20, 2000])
def test_a_fill_value_is_refused_at_any_share(values, fills, count):
    with pytest.raises(UsageError, match=r"on row 1 .*times farther out"):
        column_of(values, *fills * count).numbers()


@pytest.mark.parametrize(
    "values",
    [[1, 2, 3, 4, 5, 99] * 9, [20, 40, 60, 80, 100, 999] * 9, [8, 10, 12, 16, 18] * 9 + [99]],
)
def test_a_code_among_a_few_levels_is_no_top_tier(values):
    with pytest.raises(UsageError, match="looks like a code"):
        column_of(values).numbers()


def test_targets_are_checked_for_codes_and_outliers():
    with pytest.raises(UsageError, match="row 1 is too large"):
        Target.of(column_of(HEIGHTS, 1e300), "regression")
    with pytest.raises(UsageError, match="looks like a code"):
        Target.of(column_of([1, 2, 3] * 9, -9999), "classification")


def test_codes_for_one_column_and_in_any_spelling(read):
    content = "a;b;c\n-200,0;99;lost\n1,5;-200;x\n99;lost;x\n"
    assert read(content, missing=[-200, "b=99", "lost"]).to_csv() == "a,b,c\n,,\n1.5,,x\n99,,x\n"
    assert read(content, missing={"b": [99, "lost"]}).column("b").missing.sum() == 2
    assert read("a,b\n-200 m,1\n3 m,2\n", missing=-200).to_csv() == "a,b\n,1\n3,2\n"


@pytest.mark.parametrize("name", ["mass", "mass, in kg", "a=b c", "-x"])
def test_the_advice_can_be_pasted(cli, tmp_path, name):
    path = tmp_path / "t.csv"
    pd.DataFrame({name: [-9999, *HEIGHTS], "other": 1}).to_csv(path, index=False)
    advice = cli("inspect", path)[1].split("If it is one, give ")[1].split(", or --missing")[0]
    assert cli("inspect", path, "--csv", *shlex.split(advice))[1].splitlines()[1] == ",1"


@pytest.mark.parametrize("dots", [[0], [3], [9], range(1, 9)])
def test_a_lone_dot_among_numbers_is_missing(read, dots):
    rows = "".join(f"2024-01-1{n},{'.' if n in dots else n / 4}\n" for n in range(10))
    for header in ("day,rate\n", ""):
        rate = read(header + rows).columns[1].numbers()
        assert_array_equal(rate, [np.nan if n in dots else n / 4 for n in range(10)])


def test_a_dot_among_words_is_a_word(read):
    assert read("mark,n\n.,1\n!,2\n.,3\n!,4\n").column("mark").levels.words == [".", "!"]


@pytest.mark.usefixtures("no_report")
def test_a_saved_model_remembers_the_codes(tmp_path):
    frame = pd.DataFrame({"x": [-200, *HEIGHTS], "y": [1, *RAIN]})
    ef.run("weights", data=frame, missing=-200, out=tmp_path / "run", **QUICK)
    coded, empty = ef.load(tmp_path / "run").model.predict(pd.DataFrame({"x": [-200, np.nan]}))
    assert coded == empty


def test_a_run_of_the_first_release_reads_its_table_as_it_did():
    frame = pd.DataFrame(
        {"PID": range(5000, 5201), "x": [-9999, *HEIGHTS], "dot": [".", *"12" * 100]}
    )
    table = read_table(frame, ReadOptions(reading_version=1))
    assert table.column("PID").kind == "number"
    assert table.column("x").numbers()[0] == -9999
    assert not table.column("dot").missing.any()


@pytest.mark.parametrize(("cell", "fault"), [(10_000, "100 times farther"), (-777, "like a code")])
def test_a_target_has_a_stricter_outlier_limit_than_an_input(cell, fault):
    with pytest.raises(UsageError, match=f"{fault}.*x=none"):
        Target.of(column_of(HEIGHTS, cell))
    assert not Target.of(column_of(HEIGHTS, cell, missing={"x": "none"})).classes
