import numpy as np
import pytest

import evoframe as ef

OneMax = ef.find_problem("onemax")


class Twice(OneMax):
    def plan(self, stages):
        rough = stages.search(self, share=0.25, label="rough")
        return stages.search(self, label="fine", initial=[rough.best])


def test_stages_share_the_budget_and_hand_on_their_best():
    result = ef.run(Twice(size=400), seed=1, max_evaluations=1000)
    rough, fine = result.stages
    assert (rough.evaluations, fine.evaluations, result.evaluations) == (250, 750, 1000)
    assert fine.history["best"][0] == rough.fitness
    assert result.fitness == fine.fitness
    assert set(result.history["stage"]) == {1, 2}
    assert result.history["evaluations"][-1] == 1000


def test_stages_get_their_own_seeds():
    class Same(OneMax):
        def plan(self, stages):
            stages.search(self, max_generations=0)
            return stages.search(self, max_generations=0)

    first, second = ef.run(Same, seed=1).stages
    assert not np.array_equal(first.population, second.population)


def test_a_plan_must_return_a_result():
    class Forgetful(OneMax):
        def plan(self, stages):
            stages.search(self, max_generations=0)

    with pytest.raises(ef.PluginError, match="must return a stage's result"):
        ef.run(Forgetful)


def test_an_improved_candidate_is_one_evaluation():
    class Greedy(OneMax):
        improved = 0

        def improve(self, bits, seeds):
            self.improved += len(bits)
            bits[:, :50] = 1
            return bits, bits.sum(axis=1)

    problem = Greedy()
    result = ef.run(problem, seed=1, max_evaluations=120)
    assert result.evaluations == problem.improved == 120
    assert result.population[:, :50].all()
    assert result.fitness == result.best.sum()


def test_the_users_constraints_join_a_stages_own():
    class Narrow(OneMax):
        def plan(self, stages):
            return stages.search(self, constraints=[lambda bits: bits[1]])

    result = ef.run(Narrow, size=9, constraints=[lambda bits: bits[0]], seed=1)
    assert result.best.tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "option", [{"constraints": [lambda bits: bits[0]]}, {"algorithm": "sga"}, {"stop_at": 3}]
)
def test_an_option_that_a_plan_never_passes_on_is_refused(option):
    class Delegating(OneMax):
        def plan(self, stages):
            return stages.search(OneMax(size=9))

    with pytest.raises(ef.UsageError, match=f"does not pass on {min(option)}="):
        ef.run(Delegating, size=9, **option)
