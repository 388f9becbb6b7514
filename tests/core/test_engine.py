"""What must hold of every run, whatever the algorithm."""

import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import evoframe as ef
from support import ALGORITHMS, ON_REALS, Counted, same_run, sphere

every_algorithm = pytest.mark.parametrize("algorithm", ON_REALS.values(), ids=ON_REALS)
every_genetic_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
BOX = ef.Reals(-5, 5, size=4)
STOPS = {
    "max_evaluations": {"max_evaluations": 777},
    "max_generations": {"max_generations": 6},
    "max_seconds": {"max_seconds": 0.05},
    "stop_at": {"stop_at": 2.0},
    "patience": {"patience": 2},
    "observer": {"observers": [lambda status: status.generation == 3]},
}


@every_algorithm
@pytest.mark.parametrize(("search", "pick"), [(ef.minimize, min), (ef.maximize, max)])
def test_nan_never_wins(algorithm, search, pick):
    f = Counted(lambda x: np.nan if int(abs(x.sum()) * 1e4) % 3 == 0 else sphere(x))
    result = search(f, BOX, algorithm=algorithm, seed=1, max_evaluations=600)
    finite = [value for value in f.values if not np.isnan(value)]
    assert result.fitness == pick(finite)
    assert result.failures == len(f.values) - len(finite) > 0


def test_a_run_in_which_nothing_scores_is_an_error():
    with pytest.raises(ef.UsageError, match="None of 200 evaluations gave a score"):
        ef.minimize(lambda x: np.nan, BOX, max_evaluations=200)


@pytest.mark.parametrize("kind", [float, int, np.float32, np.int8, Fraction, lambda n: (n,)])
def test_any_number_is_a_fitness(kind):
    assert ef.maximize(lambda x: kind(int(x.sum())), ef.Bits(14), seed=1).fitness == 14


@pytest.mark.parametrize(
    ("answer", "batch"), [((1, 2), False), (None, False), ("1", False), (1.0, True), ([1], True)]
)
def test_a_wrong_answer_names_the_function(answer, batch):
    def my_cost(x):
        return answer

    with pytest.raises(ef.UsageError, match="my_cost"):
        ef.minimize(my_cost, BOX, batch=batch)


@every_algorithm
@pytest.mark.parametrize("reason", STOPS)
def test_the_result_is_the_best_ever_scored(algorithm, reason):
    f = Counted(sphere)
    result = ef.minimize(f, BOX, algorithm=algorithm, seed=2, **STOPS[reason])
    repr(result), result.summary(), result.logbook, result.population
    assert result.stop_reason == reason
    assert result.evaluations == len(f.values) == result.history["evaluations"][-1]
    assert result.fitness == sphere(result.best) == min(f.values)


@every_algorithm
@pytest.mark.parametrize("budget", [1, 7, 50, 51, 1234])
def test_a_budget_is_used_and_never_exceeded(algorithm, budget):
    f = Counted(sphere)
    ef.minimize(f, BOX, algorithm=algorithm, seed=3, max_evaluations=budget)
    assert len(f.values) == budget


def test_a_converged_run_restarts_to_use_its_budget():
    options = {"algorithm": "ega", "batch": True, "seed": 1, "max_evaluations": 30_000}
    result = ef.maximize(lambda x: x.sum(1), ef.Bits(30), **options)
    assert result.evaluations == 30_000
    assert result.history["restarts"][-1] > 0


def test_with_no_limit_a_run_stops_when_it_stalls():
    result = ef.maximize(sum, ef.Bits(100), seed=1)
    assert (result.fitness, result.stop_reason) == (100, "stalled")


@every_genetic_algorithm
def test_a_tiny_space_is_scored_once_and_exhausted(algorithm):
    f = Counted(sum)
    result = ef.maximize(f, ef.Integers(0, 2, size=4), algorithm=algorithm, max_evaluations=1000)
    assert (result.stop_reason, result.fitness, len(f.values)) == ("exhausted", 8, 81)


def test_a_second_run_of_a_problem_counts_afresh():
    problem = ef.find_problem("onemax")(size=40)
    first, second = (ef.run(problem, seed=1, max_generations=5) for _ in range(2))
    assert same_run(first, second)


@every_genetic_algorithm
def test_a_copy_of_a_living_candidate_is_not_scored(algorithm):
    def clone(mothers, fathers, rates, *, encoding, rng):
        return np.concatenate((mothers, fathers))

    toolbox = {"mate": clone, "mutate": lambda genomes, rates, *, encoding, rng: genomes}
    quiet = algorithm.replace(eta=0) if isinstance(algorithm, ef.EGA) else algorithm
    result = ef.maximize(
        sum, ef.Bits(60), algorithm=quiet, toolbox=toolbox, population=20, max_generations=5, seed=1
    )
    assert result.evaluations == 20


@every_algorithm
@pytest.mark.parametrize("f", [sphere, lambda x: 0.0], ids=["sphere", "tied"])
def test_a_seed_repeats_a_run_and_global_generators_are_left_alone(algorithm, f):
    runs = []
    for noise in range(2):
        random.seed(noise)
        np.random.seed(noise)  # noqa: NPY002
        before = random.getstate(), np.random.get_state()[1:3]  # noqa: NPY002
        runs.append(ef.minimize(f, BOX, algorithm=algorithm, seed=5, max_evaluations=500))
        np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)  # noqa: NPY002
    assert same_run(*runs)
    other = ef.minimize(f, BOX, algorithm=algorithm, seed=6, max_evaluations=500)
    assert not same_run(runs[0], other)


def test_a_drawn_seed_is_reported_and_repeats_the_run():
    first = ef.minimize(sphere, BOX, max_evaluations=300)
    assert same_run(first, ef.minimize(sphere, BOX, max_evaluations=300, seed=first.seed))


@every_algorithm
def test_minimising_f_is_maximising_minus_f(algorithm):
    down, up = Counted(sphere), Counted(lambda x: -sphere(x))
    ef.minimize(down, BOX, algorithm=algorithm, seed=4, max_evaluations=800)
    ef.maximize(up, BOX, algorithm=algorithm, seed=4, max_evaluations=800)
    np.testing.assert_array_equal(down.candidates, up.candidates)


def test_a_batch_function_gives_the_same_run():
    batched = ef.maximize(lambda x: x.sum(1), ef.Bits(80), batch=True, seed=1, max_evaluations=900)
    assert same_run(batched, ef.maximize(sum, ef.Bits(80), seed=1, max_evaluations=900))


@pytest.mark.parametrize("batch", [False, True])
def test_a_function_cannot_damage_the_population(batch):
    def vandal(x):
        value = np.square(x).sum(axis=-1)
        x[...] = 99
        return value

    result = ef.minimize(vandal, BOX, batch=batch, seed=1, max_evaluations=500)
    assert result.fitness == sphere(result.best)


def test_bits_add_up_without_wrapping():
    assert ef.maximize(sum, ef.Bits(1000), seed=1, max_evaluations=20).fitness > 400


@pytest.mark.parametrize("algorithm", ["ega", "ep"])
def test_with_elitism_the_best_never_worsens(algorithm):
    rugged = np.random.default_rng(0).random((30, 30)) - 0.5
    history = ef.minimize(
        lambda x: np.einsum("ri,ij,rj->r", x, rugged, x),
        ef.Bits(30),
        batch=True,
        algorithm=algorithm,
        seed=1,
        max_evaluations=20_000,
    ).history
    same_life = np.diff(history.get("restarts", 0 * history["gen"])) == 0
    assert (np.diff(history["best"]) <= 0).all()
    assert (np.diff(history["min"])[same_life] <= 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_evaluation": 5}, "Did you mean 'max_evaluations'"),
        ({"algorithm": "egaa"}, "Did you mean 'ega'"),
        ({"algorithm": {"name": "ega", "elitsm": False}}, "Did you mean 'elitism'"),
        ({"toolbox": {"mutat": print}}, "Did you mean 'mutate'"),
        ({"population": 1}, "Bad population 1"),
        ({"population": 10**8}, "too large for memory"),
        ({"resume": True}, "needs out="),
    ],
)
def test_a_bad_option_fails_before_any_evaluation(options, message):
    f = Counted(sphere)
    with pytest.raises(ef.UsageError, match=message):
        ef.minimize(f, BOX, **options)
    assert not f.values


def test_history_grows_linearly_and_never_copies_the_problem(monkeypatch):
    monkeypatch.setattr("evoframe.evaluations.log.MAX_GENES", 1000)  # a table that is soon full

    class Heavy(ef.find_problem("onemax")):
        ballast = np.zeros(1_000_000)

        def __deepcopy__(self, memo):
            raise AssertionError("copied")

    def peak(generations):
        tracemalloc.start()
        ef.run(Heavy(), algorithm="sga", population=4, seed=1, max_generations=generations)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)
    assert (peak(1100) - peak(100)) / 1000 < 1000


def test_the_logbook_is_deaps_and_shows_the_four_rates():
    from deap.tools import Logbook

    logbook = ef.maximize(sum, ef.Bits(50), algorithm="ega", seed=1, max_generations=4).logbook
    assert isinstance(logbook, Logbook)
    assert logbook.select("gen") == [0, 1, 2, 3, 4]
    assert {"pc", "pm", "offspring", "eta"} <= logbook[-1].keys()
