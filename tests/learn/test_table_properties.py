"""What holds of every bundled table problem, whatever form its table takes."""

import base64
import re
from functools import cache
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import evoframe as ef
from evoframe.learn import TableProblem
from support import BUNDLED

QUICK = {
    "weights": {"max_evaluations": 100},
    "epnet": {"max_evaluations": 50},
    "rbf": {"max_evaluations": 10},
    "svm": {"max_evaluations": 40},
    "lvq": {},
    "som": {},
    "cluster": {"max_groups": 8},
}
CLASSIFIERS = [(name, {}) for name in QUICK if name != "cluster"] + [
    ("lvq", {"algorithm": "gmlvq"}),
    ("lvq", {"algorithm": "lvq1"}),
    ("lvq", {"algorithm": "ega", "max_evaluations": 100}),
    ("som", {"algorithm": "batch"}),
]


def fit(problem, data, **options):
    return ef.run(problem, data=data, **{"target": "kind", "seed": 1} | QUICK[problem] | options)


def measured(result):
    """The quality that a run claims on rows that it has not learnt."""
    names = "test_accuracy", "leave_one_out_accuracy", "adjusted_rand"
    return next(result.metrics[name] for name in names if name in result.metrics)


def three_kinds(rows, seed):
    """Three clusters. A fifth of the labels are random, so only memorising gets them right."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=rows)
    places = np.array([[0, 0], [8, 0], [0, 8]])[group] + rng.normal(size=(rows, 2))
    kind = np.where(rng.random(rows) < 0.2, rng.integers(3, size=rows), group)
    table = pd.DataFrame(places.round(3), columns=["length", "weight"])
    return table.assign(
        colour=np.array(["red", "blue", "green"])[group],
        insured=rng.choice(["no", "yes"], rows),
        kind=np.array(["ash", "elm", "oak"])[kind],
    )


def relabelled(table):
    words = {"red": "Z", "blue": "Y", "green": "X", "no": 0, "yes": 1, "ash": 9, "elm": 5, "oak": 2}
    return table.assign(**{name: table[name].map(words) for name in ("colour", "insured", "kind")})


def copied(table):
    copies = pd.concat([table] * 3)
    return copies.assign(id=np.random.default_rng(0).permutation(len(copies)) + 1000)


FORMS = {
    "reordered": lambda table: table[table.columns[::-1]],
    "relabelled": relabelled,
    "in other units": lambda t: t.assign(
        length=t["length"] * 1e4 + 1.7e9, weight=t["weight"] / 1e3
    ),
    "copied": copied,
}
TABLE, NEW_ROWS = three_kinds(200, seed=0), three_kinds(1000, seed=1)


def on_new_rows(result, table):
    """The Rand index of the predictions and the classes, which ignores the labels' names."""
    answers, kinds = result.model.predict(table)[:500], table["kind"].to_numpy()[:500]
    return np.mean((answers[:, None] == answers) == (kinds[:, None] == kinds))


@cache
def usual(problem):
    return fit(problem, TABLE)


def test_every_bundled_table_problem_is_covered():
    tables = {name for name in BUNDLED if issubclass(ef.find_problem(name), TableProblem)}
    assert tables - {"forecast"} == set(QUICK)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("problem", QUICK)
def test_the_same_table_in_another_form_gives_the_same_quality(problem, form):
    before, after = usual(problem), fit(problem, FORMS[form](TABLE))
    new = on_new_rows(after, FORMS[form](NEW_ROWS))
    assert new == pytest.approx(on_new_rows(before, NEW_ROWS), abs=0.04)
    # Relabelled classes sort differently, and so draw other test rows.
    chance = 0.15 if form == "relabelled" and "test_rows" in after.metrics else 0.04
    assert measured(after) == pytest.approx(measured(before), abs=chance)
    assert after.metrics.get("groups") == before.metrics.get("groups")


@pytest.mark.parametrize("problem", [name for name in QUICK if name != "cluster"])
def test_copies_do_not_make_noise_look_learnable(problem, rng):
    table = pd.DataFrame(rng.normal(size=(100, 8)).round(3), columns=list("abcdefgh"))
    table["kind"] = rng.choice(["ash", "elm"], 100)
    assert (
        measured(fit(problem, copied(table), **{"test_size": 0.5} if problem != "som" else {}))
        < 0.65
    )


@cache
def with_a_rare_class():
    """Training rows, new rows, and the accuracy of a logistic regression on those."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3600, 6)).round(3)
    y = np.where(3 * X[:, :4].sum(axis=1) + rng.logistic(size=len(X)) > 8, "rare", "usual")
    table = pd.DataFrame(X, columns=list("abcdef")).assign(kind=y)
    return (
        table[:600],
        table[600:],
        LogisticRegression().fit(X[:600], y[:600]).score(X[600:], y[600:]),
    )


@pytest.mark.parametrize(("problem", "options"), CLASSIFIERS, ids=str)
def test_every_classifier_beats_the_baseline_where_a_linear_model_does(problem, options):
    table, new, linear = with_a_rare_class()
    baseline = np.mean(new["kind"] == "usual")
    assert linear > baseline + 0.05
    accuracy = np.mean(fit(problem, table, **options).model.predict(new) == new["kind"])
    assert accuracy > (baseline + linear) / 2


def contents(folder):
    """Each file's bytes, with those of the arrays and pictures within it."""
    for path in folder.iterdir():
        content = path.read_bytes()
        yield path.name, content
        if path.suffix == ".npz":
            with np.load(path) as archive:
                yield from ((f"{path.name}/{key}", archive[key].tobytes()) for key in archive)
        for embedded in re.findall(rb"base64,([\w+/=]+)", content):
            yield f"a picture in {path.name}", base64.b64decode(embedded)


@pytest.mark.parametrize(
    ("problem", "source"), [*zip(QUICK, cycle(["array", "file", "list", "frame"]))]
)
def test_no_file_of_a_run_holds_a_dropped_cell(problem, source, tmp_path, rng):
    salaries = rng.integers(10**8, 10**9, 30) + 0.25
    table = TABLE[:30].assign(salary=salaries, ward=rng.choice(["Quixote", "Zanzibar"], 30))
    table.to_csv(tmp_path / "table.csv", index=False)
    cells = table.to_numpy()
    sources = {
        "file": tmp_path / "table.csv",
        "frame": table,
        "array": cells,
        "list": cells.tolist(),
    }
    fit(problem, sources[source], target=5, drop=(6, 7), max_evaluations=4, out=tmp_path / "run")

    secrets = [b"Quixote", b"Zanzibar", *(word.encode("utf-32-le") for word in table["ward"])]
    for salary in salaries:
        secrets += [f"{int(salary)}".encode(), f"{int(salary):,}".encode(), salary.tobytes()]
    files = dict(contents(tmp_path / "run"))
    assert {"run.json", "report.html", "model.npz/json"} <= set(files)
    assert [name for name, held in files.items() if any(cell in held for cell in secrets)] == []


@pytest.mark.parametrize("usual", [[0], ["no"], [*"abcd"]], ids=str)
@pytest.mark.parametrize("problem", ["lvq", "som"])
def test_a_rare_flag_or_category_is_not_drowned_by_noise(problem, usual, rng):
    is_rare = rng.random(2000) < 0.025
    table = pd.DataFrame(rng.normal(size=(2000, 25))).add_prefix("noise")
    table["sign"] = np.where(is_rare, 1 if usual == [0] else "yes", rng.choice(usual, 2000))
    table["kind"] = np.where(is_rare, "fraud", "ok")
    answers = fit(problem, table[:800]).model.predict(table[800:])
    assert np.mean(answers == table["kind"][800:]) > 0.997
