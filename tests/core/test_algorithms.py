import numpy as np
import pytest

import evoframe as ef
from support import ALGORITHMS, same_run


def ones(bits):
    return bits.sum(axis=1)


def onemax(algorithm, **options):
    options = {"seed": 1, "max_generations": 30, "population": 20} | options
    return ef.maximize(ones, ef.Bits(200), batch=True, algorithm=algorithm, **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
@pytest.mark.parametrize("offset", [0, 1000])
def test_every_algorithm_beats_random_search_when_minimising(algorithm, offset):
    def cost(x):
        return np.square(x - 1).sum(axis=1) + offset

    numbers = ef.FixedPoint(8)
    result = ef.minimize(
        cost, numbers, batch=True, algorithm=algorithm, seed=1, max_evaluations=6000
    )
    assert result.fitness < cost(numbers.sample(6000, np.random.default_rng(1))).min()


def test_ega_solves_leading_ones():
    def leading(bits):
        return bits.cumprod(axis=1).sum(axis=1)

    result = ef.maximize(leading, ef.Bits(100), batch=True, seed=1, max_evaluations=20_000)
    assert result.fitness == 100


@pytest.mark.parametrize("rate", ["pc", "pm", "eta", "offspring"])
def test_each_rate_adapts_unless_it_is_fixed(rate):
    value = 14 if rate == "offspring" else 0.25
    assert np.ptp(onemax(ef.EGA(), max_generations=200).history[rate]) > 0
    np.testing.assert_allclose(onemax(ef.EGA(**{rate: value})).history[rate], value)


def test_without_adaptation_no_rate_moves():
    history = onemax(ef.EGA(adapt=False)).history
    for rate in "pc", "pm", "eta", "offspring":
        np.testing.assert_allclose(history[rate], history[rate][0])


def test_with_all_variation_off_nothing_new_is_evaluated():
    assert onemax(ef.EGA(pc=0, pm=0, eta=0, restart=False)).evaluations == 20


def test_without_elitism_the_best_can_be_lost_but_the_result_keeps_it():
    result = onemax(ef.EGA(elitism=False, pm=0.2, eta=0))
    assert (np.diff(result.history["max"]) < 0).any()
    assert result.fitness == result.history["max"].max()


@pytest.mark.parametrize("change", [{"selection": "random"}, {"classic": True}, {"eta": 0}])
def test_each_switch_changes_the_run(change):
    assert not same_run(onemax(ef.EGA()), onemax(ef.EGA(**change)))


@pytest.mark.parametrize("slot", ["select", "mate", "mutate", "adapt", "climb", "survive"])
def test_the_operator_in_each_toolbox_slot_is_called(slot):
    from deap.base import Toolbox

    calls = []

    def spy(*arguments, **keywords):
        calls.append(slot)
        return ef.EGA().operators()[slot](*arguments, **keywords)

    toolbox = Toolbox()
    toolbox.register(slot, spy)
    onemax("ega", toolbox=toolbox)
    assert calls


def test_an_operator_that_returns_invalid_genomes_is_named():
    toolbox = {"mutate": lambda genomes, rates, *, encoding, rng: genomes + 2}
    with pytest.raises(ef.UsageError, match=r"'mutate' gave .* not valid for this Bits"):
        onemax("ega", toolbox=toolbox)
