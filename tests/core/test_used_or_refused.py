"""Nothing that a user gives is ignored."""

import runpy

import numpy as np
import pytest
from deap.base import Toolbox

import evoframe as ef
from support import EXAMPLES, Counted, sphere

BOX = ef.Reals(-5, 5, size=3)
Annealing = runpy.run_path(EXAMPLES / "extending/own_algorithm.py")["Annealing"]


class Rounding(ef.Problem):
    def encoding(self):
        return BOX

    def evaluate_one(self, x):
        return sphere(x - 1)

    def improve(self, batch, seeds):
        return batch.round(), [sphere(x - 1) for x in batch.round()]


def toolbox_of(**operators):
    toolbox = Toolbox()
    for slot, operator in operators.items():
        toolbox.register(slot, operator)
    return toolbox


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("algorithm", ["ega", "sga", "ep", "cma"])
def test_every_algorithm_uses_a_local_search(algorithm, noisy):
    result = ef.run(Rounding, algorithm=algorithm, noisy=noisy, seed=1, max_evaluations=600)
    assert result.best.tolist() == result.best.round().tolist()
    assert result.fitness == sphere(result.best - 1) < 4


@pytest.mark.parametrize(
    ("toolbox", "options", "message"),
    [
        (toolbox_of(map=lambda f, items: map(f, items)), {}, "workers="),
        (toolbox_of(evaluate=abs), {}, "Pass the fitness function itself"),
        (toolbox_of(individual=list), {}, "from the encoding"),
        (toolbox_of(polish=print), {}, "never calls 'polish'"),
        ({"climb": ef.operators.hill_climb}, {"algorithm": "sga"}, "never calls 'climb'"),
        ({"climb": ef.operators.hill_climb}, {"noisy": True}, "never calls 'climb'"),
        ({"mix": print}, {}, "never calls 'mix'"),
        (None, {"algorithm": "cma", "population": 3}, "at least 4"),
        (None, {"initial": np.eye(200, 3) + np.linspace(0, 1, 200)[:, None]}, "holds 200"),
    ],
)
def test_what_would_be_ignored_is_refused_before_any_evaluation(toolbox, options, message):
    f = Counted(sphere)
    with pytest.raises(ef.UsageError, match=message):
        ef.minimize(f, BOX, toolbox=toolbox, max_evaluations=50, **options)
    with pytest.raises(ef.UsageError, match=message):
        ef.Optimizer(BOX, toolbox=toolbox, max_evaluations=50, **options)
    assert not f.values


def test_a_toolbox_that_replaces_nothing_leaves_auto_as_it_is():
    toolbox = toolbox_of(evaluate=sphere)
    for function in sphere, toolbox.evaluate:
        assert "cma" in ef.minimize(function, BOX, toolbox=toolbox, max_generations=1).algorithm


def test_starts_that_cost_nothing_need_no_budget():
    starts = [[1, 1, 1]] * 60 + [[-1, 0, n / 100] for n in range(60)]
    options = {"initial": starts, "constraints": [lambda x: -x[0]], "algorithm": "ega"}
    assert ef.minimize(sphere, BOX, max_evaluations=1, **options).fitness == 3


def test_a_trainer_takes_one_start_and_no_operators():
    options = {"data": "sklearn:iris", "shape": (1, 2), "seed": 1}
    with pytest.raises(ef.UsageError, match="trains one candidate"):
        ef.run("som", initial=[np.zeros((2, 5)), np.ones((2, 5))], **options)
    with pytest.raises(ef.UsageError, match="never calls 'select'"):
        ef.run("som", toolbox={"select": ef.operators.uniform}, **options)


def test_an_algorithm_that_names_no_slots_is_watched():
    class Mutating(ef.Algorithm[ef.State]):
        name = "mutating"

        def start(self, search):
            return ef.State((yield search.first_genomes()))

        def step(self, state, search):
            rates, tools = np.ones(search.size), {"encoding": search.encoding, "rng": search.rng}
            return ef.State((yield search.toolbox.mutate(state.population.genomes, rates, **tools)))

    options = {"toolbox": {"mutate": ef.operators.mutate_genes}, "max_generations": 3}
    assert ef.minimize(sphere, BOX, algorithm=Mutating, **options).generations == 3
    with pytest.raises(ef.UsageError, match="annealing never calls 'mutate'"):
        ef.minimize(sphere, BOX, algorithm=Annealing, **options)
    with pytest.raises(ef.UsageError, match="annealing never calls 'improve'"):
        ef.run(Rounding, algorithm=Annealing)


def test_an_observer_that_would_never_run_is_refused():
    async def waiting(status):
        return True

    with pytest.raises(ef.UsageError, match="waiting would never run"):
        ef.minimize(sphere, BOX, observers=[waiting])
