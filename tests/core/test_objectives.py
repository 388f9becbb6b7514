"""Several objectives."""

import csv
import json
import time
from pathlib import Path

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import evoframe as ef
from evoframe.lazy import hypervolume, pareto
from evoframe.operators.hypervolume import hypervolume_subset
from evoframe.testing import CHECKS
from support import Counted, same_run

BOX = ef.Reals(-2, 2, size=3)
BOTH = ["minimize", "minimize"]


def two_bowls(x):
    """The front is the line between the minima, where the costs' square roots add up to √3."""
    return np.square(x).sum(axis=-1), np.square(x - 1).sum(axis=-1)


def dominates(costs):
    first, second = costs[:, None], costs[None]
    return (first <= second).all(axis=2) & (first < second).any(axis=2)


def search(function=two_bowls, directions=BOTH, **options):
    options = {"seed": 1, "population": 20, "max_evaluations": 3000} | options
    return ef.optimize(function, BOX, directions, **options)


@given(arrays(float, (12, 3), elements=st.sampled_from([0.0, 1.0, 2.0, np.inf])))
def test_fronts_agree_with_peeling_by_the_definition(costs):
    costs = np.unique(costs, axis=0)[::-1].copy()
    beats, left, expected = dominates(costs), np.ones(len(costs), bool), np.zeros(len(costs))
    while left.any():
        left &= beats[left].any(axis=0)
        expected += left
    np.testing.assert_array_equal(pareto.fronts(costs, np.zeros(len(costs))), expected)


def test_thinning_keeps_the_ends_and_spreads_the_rest():
    x = np.array([0.5, 0.51, 0.0, 0.26, 0.25, 1.0, 0.52, 0.75])
    kept = x[pareto.best_first(np.column_stack((x, 1 - x)), np.zeros(8, np.int64), 5, False)]
    assert sorted(kept[:2]) == [0, 1]
    np.testing.assert_allclose(np.sort(kept), [0, 0.25, 0.5, 0.75, 1], atol=0.021)


def test_the_result_holds_the_front_and_a_balanced_best():
    result = search()
    front = result.front
    assert (result.algorithm, result.evaluations, len(front)) == ("sms", 3000, 20)
    np.testing.assert_array_equal(front.fitness, list(map(two_bowls, front.candidates)))
    assert not dominates(front.fitness).any()
    assert (np.diff(front.fitness[:, 0]) > 0).all()
    np.testing.assert_allclose(np.sqrt(front.fitness).sum(axis=1), 3**0.5, rtol=0.05)
    assert front.fitness.min(axis=0).max() < 0.01
    assert result.fitness == two_bowls(result.best) == pytest.approx((0.75, 0.75), abs=0.25)


def test_hardly_any_of_the_front_is_dominated_by_a_dropped_candidate():
    f = Counted(two_bowls)
    front, scored = search(f).front.fitness, np.array(f.values)
    assert (scored[:, None] < front).all(axis=2).any(axis=0).sum() <= 1


def test_an_infinite_objective_does_not_unbalance_the_best():
    result = search(lambda x: (x[0], -x[0] if x[0] > -1.9 else np.inf))
    assert abs(result.best[0]) < 0.3


@pytest.mark.parametrize("name", ["selTournamentDCD", "selBest"])
def test_a_deap_selection_heeds_every_objective(name):
    from deap import tools

    front = search(toolbox={"select": ef.deap.selection(getattr(tools, name))}).front
    assert front.fitness.min(axis=0).max() < 0.02


def test_each_objective_has_its_own_direction():
    flipped = search(lambda x: np.multiply(two_bowls(x), [1, -1]), ["minimize", "maximize"])
    np.testing.assert_array_equal(flipped.front.fitness * [1, -1], search().front.fitness)
    assert flipped.history["best_2"][-1] == flipped.front.fitness[:, 1].max()


@pytest.mark.parametrize("population", [2, 20])
def test_a_batch_may_come_as_rows_or_as_a_tuple_of_columns(population):
    options = {"population": population, "max_evaluations": 300}
    rows = search(lambda x: np.column_stack(two_bowls(x)), batch=True, **options)
    assert same_run(rows, search(**options))
    assert same_run(rows, search(batch=True, **options))


@pytest.mark.parametrize("budget", [1, 7, 33])
def test_an_unfinished_generation_still_reaches_the_front(budget):
    f = Counted(two_bowls)
    front, scored = search(f, max_evaluations=budget).front, np.array(f.values)
    assert sorted(front.fitness.tolist()) == sorted(scored[~dominates(scored).any(axis=0)].tolist())


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": [lambda x: 0.5 - x[0]]},
        {"function": lambda x: ef.Score(two_bowls(x), violations=0.5 - x[0])},
        {"function": lambda x: two_bowls(x) if x[0] >= 0.5 else np.nan},
        {"function": lambda x: two_bowls(x) if x[0] >= 0.5 else (0, np.nan)},
        {"function": lambda x: two_bowls(x) if x[0] >= 0.5 else 1 / 0, "on_error": "skip"},
    ],
    ids=["constraint", "score", "NaN", "one NaN", "error"],
)
def test_the_infeasible_and_the_failed_stay_off_the_front(options):
    least = min(x[0] for x in search(**options).front.candidates)
    assert 0.5 <= least < 0.52


def test_where_nothing_is_feasible_the_result_says_so(tmp_path, no_report):
    result = search(constraints=[lambda x: 3 - x[0]], max_evaluations=None, out=tmp_path)
    assert (result.feasible, result.best[0], result.notes) == (False, 2, [])


def test_under_noise_the_front_is_of_means(rng):
    result = search(lambda x: two_bowls(x) + rng.normal(0, 0.05, 2), noisy=True)
    truth = list(map(two_bowls, result.front.candidates))
    assert np.median(np.abs(result.front.fitness - truth)) < 0.03


def test_bits_find_their_whole_front_and_stall():
    def ends(bits):
        return bits.cumprod().sum(), (1 - bits[::-1]).cumprod().sum()

    result = ef.optimize(ends, ef.Bits(14), ["maximize"] * 2, seed=1)
    assert result.front.fitness.tolist() == [[14 - n, n] for n in range(15)]
    assert result.stop_reason == "stalled"


def test_a_slow_run_resumes_from_its_journal_and_opens_again(tmp_path, no_report):
    def slow(x):
        time.sleep(0.003)
        if len(f.values) in breaks:
            breaks.clear()
            raise KeyboardInterrupt
        return f(x)

    f, breaks, options = Counted(two_bowls), [50], {"max_evaluations": 90, "resume": True}
    with pytest.raises(ef.Interrupted):
        search(slow, out=tmp_path, **options)
    (tmp_path / "checkpoint.npz").unlink()
    search(slow, out=tmp_path, **options)
    resumed, unbroken = ef.load(tmp_path), search(max_evaluations=90)
    assert same_run(resumed, unbroken)
    np.testing.assert_array_equal(resumed.front.candidates, unbroken.front.candidates)
    assert (resumed.fitness, len(f.values)) == (unbroken.fitness, 90 + 2)  # and the recheck


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_front_is_plotted_and_recorded(tmp_path, objectives):
    def f(x):
        return [np.square(x - n / 4).sum() for n in range(objectives)]

    result = search(f, ["minimize"] * objectives, max_evaluations=100, out=tmp_path)
    assert "Pareto front" in (tmp_path / "report.html").read_text("utf-8")
    assert "Pareto front" in [axes.get_title() for axes in result.plot().axes]
    assert f"{len(result.front)} candidates" in result._repr_html_()
    saved = json.loads((tmp_path / "run.json").read_text())["result"]["front"]
    assert saved["fitness"] == result.front.fitness.tolist()


PLUGIN = """
import evoframe as ef

class Bowls(ef.Problem):
    direction = "minimize", "maximize"
    def encoding(self): return ef.Reals(-2, 2, size=3)
    def evaluate(self, x): return (x**2).sum(axis=1), -((x - 1) ** 2).sum(axis=1)

@ef.hookimpl
def evoframe_problems(): return [Bowls]
"""


def test_a_plugin_may_have_several_objectives(install, cli):
    install("bowls", PLUGIN)
    status, out, _ = cli("run bowls --pc 0.5 --max-evaluations 900 --seed 1 --out run")
    assert (status, "by sms" in out, "most balanced" in out) == (0, True, True)
    assert json.loads(cli("resume run --max-evaluations 1000 --json")[1])["front"]["candidates"]
    for check in CHECKS:
        check("bowls")


def test_ask_and_tell_take_several_values():
    optimizer = ef.Optimizer(BOX, BOTH, seed=1, population=20, max_evaluations=100)
    while not optimizer.done:
        optimizer.tell(map(two_bowls, optimizer.ask()))
    assert same_run(optimizer.result, search(max_evaluations=100))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": lambda x: 1.0}, "must return 2 numbers"),
        ({"function": lambda x: x, "batch": True}, "a column for each of 2 directions"),
        ({"directions": ["minimize", "max"]}, "'minimize' or 'maximize'"),
        ({"directions": []}, "'minimize' or 'maximize'"),
        ({"algorithm": "ega"}, "ega is for one objective"),
        ({"algorithm": "nsga2", "directions": ["minimize"]}, "nsga2 is for several objectives"),
        ({"stop_at": 0}, "stop_at is for one objective"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ef.UsageError, match=message):
        search(**options)


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("mark", [np.inf, 1e308, 9999])
def test_a_design_that_a_huge_cost_marks_as_failed_skews_nothing(mark, objectives):
    def design(failed):
        def f(x):
            costs = [x[0], *[np.square(x - 1).sum()] * (objectives - 1)]
            return costs if x[0] > -1 else [*costs[:-1], failed]

        return search(f, ["minimize"] * objectives)

    marked, unscored = design(mark), design(np.nan)
    assert marked.best[0] == pytest.approx(unscored.best[0], abs=0.2)
    assert marked.front.fitness.max() < 100
    assert bool(marked.notes) == (mark < np.inf)


def test_a_graded_penalty_may_be_real_but_does_not_affect_the_best():
    def f(x):
        return (x[0], np.square(x - 1).sum()) if x[0] > -1 else (x[0], 1e6 * (5 - x[0]))

    assert search(f).fitness == pytest.approx((-0.1, 1.2), abs=0.5)


@pytest.mark.parametrize(
    "prices",
    [
        [0, 1e3, 2e3, 3e3],
        [0, 1e6, 2e6],
        [0, 1e9],
        [0, 10, 1e6, 2e6],
        [1, 2, 5e4],
        [0, 1, 4e8, 2e9],
        [*range(30), 250_000],
    ],
)
def test_real_jumps_in_price_stay_on_the_front(prices):
    front = ef.optimize(lambda price: (price, -np.log1p(price)), ef.Choice(prices), BOTH).front
    assert front.candidates == prices


# Hypervolume


def sphere_front(count, objectives, rng):
    points = np.abs(rng.normal(size=(count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def test_thinning_by_rays_agrees_with_its_definition(rng):
    depths, rays = 1 - sphere_front(30, 4, rng), rng.uniform(0.1, 1, (3000, 4))
    covered = (depths[:, None] / rays).min(axis=2).clip(max=1) ** 4

    def alone(rows):
        whole = covered[rows].max(axis=0)
        return [(whole - covered[np.setdiff1d(rows, [row])].max(axis=0)).sum() for row in rows]

    rows = list(range(30))
    while len(rows) > 12:
        del rows[1 + np.argmin(alone(rows)[1:])]
    volumes = hypervolume.contributions(depths, rays, np.arange(30) == 0, 12)
    assert np.flatnonzero(volumes > -1).tolist() == rows
    np.testing.assert_allclose(volumes[rows[1:]], alone(rows)[1:], rtol=1e-3)


def test_two_objectives_are_thinned_by_their_exact_areas(rng):
    costs = sphere_front(40, 2, rng)
    left = costs
    while len(left) > 10:
        left = np.delete(left, moocore.hv_contributions(left, ref=[1e6, 1e6]).argmin(), axis=0)
    assert sorted(costs[hypervolume_subset(costs, 10, 1)].tolist()) == sorted(left.tolist())


@pytest.mark.parametrize("objectives", [3, 5])
def test_the_subset_keeps_the_extremes_and_is_not_misled_by_outliers(objectives, rng):
    costs = sphere_front(400, objectives, rng)
    outliers = np.where(np.eye(objectives), 40, -1e-6 * rng.random((objectives, objectives)))
    everyone, reference = np.vstack((costs, outliers)), [1.1] * objectives
    chosen = everyone[hypervolume_subset(everyone, 30 + objectives, 100)]
    spread = costs[pareto.best_first(costs, np.zeros(400, np.int64), 30, False)]
    np.testing.assert_array_equal(chosen.min(axis=0), everyone.min(axis=0))
    assert moocore.hypervolume(chosen, ref=reference) > 1.02 * moocore.hypervolume(
        spread, ref=reference
    )


# sms


def dtlz2(x, objectives=5):
    angles, radius = x[:, : objectives - 1] * np.pi / 2, x[:, objectives - 1 :] - 0.5
    cosines = np.cumprod(np.column_stack((np.ones(len(x)), np.cos(angles))), axis=1)
    sines = np.column_stack((np.sin(angles), np.ones(len(x))))
    return (1 + np.square(radius).sum(axis=1))[:, None] * cosines * sines


def test_five_objectives_reach_their_front():
    options = {"batch": True, "seed": 1, "max_evaluations": 5000}
    front = ef.optimize(dtlz2, ef.Reals(0, 1, size=12), ["minimize"] * 5, **options).front
    assert np.median(np.linalg.norm(front.fitness, axis=1)) < 1.02
    assert front.hypervolume([1.1] * 5) > 1.25


def test_infeasible_parents_lead_across_a_barrier():
    def f(x):
        distance = np.square(x[:, 1:] - 0.1).sum(axis=1)
        costs = np.column_stack((x[:, 0], 1 - x[:, 0])) + distance[:, None]
        return ef.Score(costs, violations=np.minimum(distance - 0.1, 1.5 - distance))

    options = {"batch": True, "seed": 1, "max_evaluations": 6000}
    result = ef.optimize(f, ef.Reals(0, 1, size=10), BOTH, **options)
    assert result.feasible
    assert result.front.fitness.sum(axis=1).min() < 1.05


def test_the_population_grows_unless_the_user_gives_one():
    sizes = search(population=None).history["nevals"]
    assert sizes[1] <= 20 < 80 < sizes[-3:].max()
    assert search(population=100).history["nevals"][1] > 90


def test_the_users_operators_make_every_child():
    def mutate(genomes, rates, *, encoding, rng):
        return rng.integers(-20, 21, genomes.shape) / 10

    f = Counted(lambda x: (*two_bowls(x), np.abs(x - x.round(1)).max()))
    search(f, ["minimize"] * 3, toolbox={"mutate": mutate}, max_evaluations=200)
    assert not np.array(f.values)[20:, 2].any()


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    "encoding",
    [
        ef.Reals(0, 1),
        ef.Reals([0, 1, 0], [1, 1, 1]),
        ef.Integers(0, 2, size=2),
        ef.Shares(4),
        ef.Permutation(6),
        ef.Record(a=ef.Reals(0, 1, size=2), b=ef.Choice([3, 1, 2])),
    ],
    ids=["one", "fixed", "tiny", "shares", "order", "record"],
)
def test_any_encoding_gives_a_true_front_of_three_objectives(encoding, asynchronous):
    def f(x):
        x = np.hstack(list(x.values()) if isinstance(x, dict) else [x])
        return x[0], np.square(x - 1).sum() - x[0], 7.0 * x[-1] - x[0] ** 2

    options = {"seed": 1, "population": 8, "max_evaluations": 120, "asynchronous": asynchronous}
    front = ef.optimize(f, encoding, ["minimize"] * 3, **options).front
    np.testing.assert_array_equal(front.fitness, list(map(f, front.candidates)))
    assert 0 < len(front) <= 8
    assert not dominates(front.fitness).any()


def test_a_growing_run_under_constraints_resumes_exactly(tmp_path, no_report):
    def f(x):
        return ef.Score([*two_bowls(x), x[1]], violations=0.5 - x[0])

    options = {"population": None, "max_evaluations": 600, "directions": ["minimize"] * 3}
    search(f, out=tmp_path, observers=[lambda status: status.generation == 9], **options)
    assert same_run(search(f, out=tmp_path, resume=True, **options), search(f, **options))


# The front's methods

NAMED = {"mass": "minimize", "strength": "maximize"}
BEAMS = ef.Record(width=ef.Integers(1, 4), steel=ef.Choice(["=cheap", "good"]))


def beam(design):
    return design["width"], design["width"] * (1 + (design["steel"] == "=cheap"))


@pytest.fixture(params=["returned", "loaded", "unfinished", "from the journal"])
def beams(request, tmp_path, no_report):
    """The front (1, 2), (2, 4), (3, 6), (4, 8)."""
    if request.param in ("returned", "loaded"):
        result = ef.optimize(beam, BEAMS, NAMED, seed=1, out=tmp_path)
        return (result if request.param == "returned" else ef.load(tmp_path)).front
    optimizer = ef.Optimizer(BEAMS, NAMED, seed=1, out=tmp_path)
    designs = [{"width": width, "steel": "=cheap"} for width in (2, 4, 1, 3)]
    optimizer.tell(list(map(beam, designs)), designs)
    if request.param == "from the journal":
        (tmp_path / "checkpoint.npz").unlink()
    return ef.load(tmp_path).front


def test_the_front_has_a_table_a_hypervolume_and_a_choice(beams):
    assert beams.table().to_dict("list") == {
        "width": [1, 2, 3, 4],
        "steel": ["=cheap"] * 4,
        "mass": [1, 2, 3, 4],
        "strength": [2, 4, 6, 8],
    }
    assert beams.hypervolume([5, 0]) == beams.hypervolume({"strength": 0, "mass": 5}) == 20
    assert (beams.hypervolume([3, 3]), beams.hypervolume([0, 9])) == (1, 0)
    weights = [1, 0], {"mass": 2, "strength": 1}, (1, 2), {"strength": 1}
    assert [beams.choose(weights=each)["width"] for each in weights] == [1, 2, 3, 4]


def test_equal_weights_choose_the_best():
    result = search()
    assert result.front.choose().tolist() == result.front.choose([2, 2]).tolist()
    assert result.front.choose().tolist() == result.best.tolist()


def test_front_csv_is_exact_and_safe_for_spreadsheets(tmp_path, no_report):
    ef.optimize(beam, BEAMS, NAMED, seed=1, out=tmp_path / "beams")
    lines = (tmp_path / "beams/front.csv").read_text().splitlines()
    assert lines[:2] == ["width,steel,mass,strength", "1,'=cheap,1.0,2.0"]
    front = search(max_evaluations=60, out=tmp_path / "bowls").front
    header, *rows = csv.reader((tmp_path / "bowls/front.csv").read_text().splitlines())
    assert header == ["candidate", "objective_1", "objective_2"]
    pairs = zip(front.candidates, front.fitness, strict=True)
    assert [list(map(json.loads, row)) for row in rows] == [[x.tolist(), *f] for x, f in pairs]


@pytest.mark.parametrize("format_", [1, 2])
def test_the_front_of_an_old_folder_has_the_methods(format_):
    result = ef.load(Path(__file__).parents[1] / f"formats/{format_}/searches/front")
    front, signs = result.front, np.where(np.array(result.direction) == "minimize", 1, -1)
    assert tuple(front.objectives.values()) == tuple(result.direction)
    np.testing.assert_array_equal(front.table()[list(front.objectives)], front.fitness)
    assert front.hypervolume(signs * ((signs * front.fitness).max(axis=0) + 1)) >= 1


def test_an_infeasible_front_has_no_volume():
    front = search(lambda x: ef.Score(two_bowls(x), violations=1), max_evaluations=60).front
    assert (front.hypervolume([99, 99]), front.table()["feasible"].any()) == (0, False)


def test_the_volume_of_many_objectives_is_estimated():
    front = ef.Front([None], np.full((1, 10), 0.5))
    assert front.hypervolume([1.5] * 10) == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("hypervolume", [1], "a finite number for each of mass, strength"),
        ("hypervolume", {"mass": 1}, "a finite number for each"),
        ("hypervolume", [1, np.inf], "a finite number for each"),
        ("hypervolume", "big", "a finite number for each"),
        ("choose", {"mas": 1}, "'mas'.*mass"),
        ("choose", [1, -1], "0 or more"),
        ("choose", [0, 0], "not all 0"),
    ],
)
def test_a_bad_reference_or_weight_is_named(method, given, message):
    front = ef.Front([None], np.ones((1, 2)), objectives=NAMED)
    with pytest.raises(ef.UsageError, match=message):
        getattr(front, method)(given)
