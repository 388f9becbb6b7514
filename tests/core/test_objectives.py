"""Several objectives."""

import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import evoframe as ef
from evoframe.lazy import pareto
from evoframe.testing import CHECKS
from support import Counted, same_run

BOX = ef.Reals(-2, 2, size=3)
BOTH = ["minimize", "minimize"]


def two_bowls(x):
    """The front is the line between the bottoms, where the two roots add up to √3."""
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


def test_hardly_any_of_the_front_was_beaten_by_a_candidate_that_is_forgotten():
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
def test_a_cut_generation_still_reaches_the_front(budget):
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


def test_where_nothing_is_feasible_the_result_says_so(tmp_path):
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


def test_a_slow_run_resumes_from_its_journal_and_opens_again(tmp_path):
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
@pytest.mark.parametrize("mark", [np.inf, 1e308, 1e20, 1e6, 9999])
def test_a_design_that_a_huge_cost_marks_as_failed_skews_nothing(mark, objectives):
    def design(failed):
        def f(x):
            costs = [x[0], *[np.square(x - 1).sum()] * (objectives - 1)]
            return costs if x[0] > -1 else [*costs[:-1], failed]

        return search(f, ["minimize"] * objectives)

    marked, unscored = design(mark), design(np.nan)
    assert marked.fitness == pytest.approx(unscored.fitness, abs=0.25)
    assert marked.front.fitness.max() < 100
    assert bool(marked.notes) == (mark < np.inf)


def test_a_graded_penalty_may_be_real_and_has_no_say_in_the_best():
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
def test_honest_leaps_in_price_stay_on_the_front(prices):
    front = ef.optimize(lambda price: (price, -np.log1p(price)), ef.Choice(prices), BOTH).front
    assert front.candidates == prices
