import array
import inspect
import random
import re
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, tools

import evoframe as ef
from support import same_run, sphere


class FitnessMax(base.Fitness):
    weights = (1.0,)


class Individual(list):
    def __init__(self, genes, *values):
        super().__init__(genes)
        self.fitness = FitnessMax(values)


def stock_toolbox(mate=tools.cxTwoPoint, mutate=tools.mutFlipBit, **mutation):
    toolbox = base.Toolbox()
    toolbox.register("mate", ef.deap.crossover(mate))
    toolbox.register("mutate", ef.deap.mutation(mutate), **mutation)
    toolbox.register("select", ef.deap.selection(tools.selTournament, tournsize=3))
    return toolbox


def test_stock_operators_run_seeded_and_leave_the_global_generators_alone():
    runs = []
    for noise in range(2):
        random.seed(noise)
        before = random.getstate()
        runs.append(ef.maximize(sum, ef.Bits(40), toolbox=stock_toolbox(), seed=1, stop_at=40))
        assert random.getstate() == before
    assert runs[0].fitness == 40
    assert same_run(*runs)


def test_a_bridged_crossover_loses_no_genes(rng):
    mothers, fathers = np.zeros((30, 12), np.uint8), np.ones((30, 12), np.uint8)
    mate = ef.deap.crossover(tools.cxTwoPoint)
    children = mate(mothers, fathers, np.ones(30), encoding=ef.Bits(12), rng=rng)
    assert (children[:30] + children[30:] == 1).all()
    assert children[:30].any(axis=1).all()
    assert not mothers.any()


def test_ordered_crossover_keeps_permutations():
    toolbox = stock_toolbox(tools.cxOrdered, tools.mutShuffleIndexes, indpb=0.1)
    result = ef.minimize(
        lambda x: np.abs(x - np.arange(9)).sum(), ef.Permutation(9), toolbox=toolbox, seed=1
    )
    assert result.fitness == 0


def test_an_overshooting_operator_is_kept_within_bounds():
    toolbox = stock_toolbox(partial(tools.cxBlend, alpha=2), tools.mutGaussian, mu=0, sigma=9)
    result = ef.maximize(sphere, ef.Reals(-1, 1, size=3), toolbox=toolbox, seed=1, patience=5)
    assert result.fitness == 3


@pytest.mark.parametrize("select", [tools.selRoulette, tools.selBest])
def test_selections_give_enough_parents_on_negative_and_missing_scores(select, rng):
    cost, violation = np.array([1, 2, 3, np.inf]), np.array([0, 0, 0, np.inf])
    ranked = ef.Population(np.zeros((4, 2)), cost, violation)
    counts = np.bincount(ef.deap.selection(select)(ranked, 301, rng=rng))
    assert counts.sum() == 602
    assert counts[0] > counts[2] >= counts[3]


def test_the_error_for_an_unwrapped_deap_operator_names_the_wrapper():
    with pytest.raises(ef.UsageError, match=r"evoframe\.deap\.crossover"):
        ef.maximize(sum, ef.Bits(9), toolbox={"mate": tools.cxTwoPoint})


@pytest.mark.parametrize("kind", [list, np.array, partial(array.array, "i")])
@pytest.mark.parametrize("seed", range(8))
def test_annular_crossover_swaps_in_place_on_lists_and_arrays(kind, seed):
    mother, father = kind([0] * 10), kind([1] * 10)
    children = ef.deap.cxAnnular(mother, father, half=True, rng=random.Random(seed))
    assert children[0] is mother
    assert (np.add(mother, father) == 1).all()
    assert (sum(mother), np.count_nonzero(mother != np.roll(mother, 1))) == (5, 2)


def test_deterministic_selection_pairs_neighbours_and_ranks_nan_last():
    individuals = [Individual([i], value) for i, value in enumerate([2, np.nan, 4, 3])]
    assert ef.deap.selDeterministic(individuals, 4) == [[2], [1], [3], [0]]


def test_our_operators_run_in_a_plain_deap_program():
    random.seed(1)
    toolbox = base.Toolbox()
    toolbox.register("mate", ef.deap.cxAnnular)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.03)
    population = [Individual(random.choices((0, 1), k=30), 0) for _ in range(20)]
    for _ in range(60):
        children = algorithms.varAnd(ef.deap.selDeterministic(population, 20), toolbox, 0.9, 1)
        for child in children:
            child.fitness.values = (sum(child),)
        population = tools.selBest(children + population, 20)
    assert sum(population[0]) == 30


def test_a_genome_of_one_gene_is_not_cut():
    toolbox = {"mate": ef.deap.crossover(tools.cxTwoPoint)}
    assert ef.minimize(abs, ef.Reals(-1, 1), toolbox=toolbox, seed=1).fitness < 1e-6


SETTINGS = {"indpb": 0.3, "alpha": 0.5, "eta": 9, "low": 0, "up": 1, "mu": 0, "sigma": 1, "c": 1}
SETTINGS |= {"tournsize": 3, "fitness_size": 2, "parsimony_size": 1.4, "fitness_first": True}
SETTINGS |= {"epsilon": 0.1, "ref_points": tools.uniform_reference_points(2, 4), "nd": "log"}
SPACES = {
    "bits": ef.Bits(6),
    "reals": ef.Reals(0, 1, size=4),
    "choices": ef.Choice(["a", "b", "c"], size=4),
    "order": ef.Permutation(5),
    "record": ef.Record(rate=ef.Reals(0, 1), depth=ef.Integers(0, 1)),
}
SUITS = {
    "cxOnePoint cxTwoPoint cxTwoPoints cxUniform mutUniformInt": "bits reals choices record",
    "cxOrdered cxPartialyMatched cxUniformPartialyMatched": "order",
    "cxBlend cxSimulatedBinary cxSimulatedBinaryBounded": "reals record",
    "mutGaussian mutPolynomialBounded": "reals record",
    "mutFlipBit": "bits",
    "mutInversion mutShuffleIndexes": "bits reals choices order",
}


def stock(prefix):
    return [name for name in dir(tools) if re.match(f"{prefix}[A-Z]", name)]


def bridge(kind, name):
    operator = getattr(tools, name)
    taken = inspect.signature(operator).parameters
    return kind(operator, **{key: value for key, value in SETTINGS.items() if key in taken})


def vary(name, encoding, genomes, rng):
    rates, keywords = np.ones(len(genomes)), {"encoding": encoding, "rng": rng}
    if name.startswith("mut"):
        return bridge(ef.deap.mutation, name)(genomes, rates, **keywords)
    return bridge(ef.deap.crossover, name)(*np.split(genomes, 2), rates[::2], **keywords)


@pytest.mark.filterwarnings("ignore:tools.cxTwoPoints")
@pytest.mark.parametrize("name", stock("cx") + stock("mut"))
def test_every_variation_works_or_is_refused_by_name(name, rng):
    suited = " ".join(spaces for names, spaces in SUITS.items() if name in names.split())
    for space, encoding in SPACES.items():
        genomes = encoding.sample(40, rng)
        if space in suited:
            children = vary(name, encoding, genomes, rng)
            assert encoding.is_valid(children).all()
            assert (children != genomes).any()
        else:
            with pytest.raises(ef.UsageError, match=name):
                vary(name, encoding, genomes, rng)


def test_a_single_number_is_blended(rng):
    genomes = ef.Reals(0, 1).sample(10, rng)
    assert (vary("cxBlend", ef.Reals(0, 1), genomes, rng) != genomes).all()


def ranked(costs, violation=None):
    costs = np.array(costs, float)
    violation = np.zeros(len(costs)) if violation is None else np.array(violation, float)
    return ef.Population.of(np.zeros((len(costs), 1)), costs, violation)


@pytest.mark.parametrize(
    "name", sorted(set(stock("sel")) - {"selRandom", "selWorst", "selNSGA3WithMemory"})
)
def test_every_selection_prefers_the_feasible_and_gives_any_number_of_parents(name, rng):
    costs = [[0, 9], [9, 0], [4, 4], [5, 5], [-7, -7], [-8, -8], [np.inf, np.inf]]
    population = ranked(costs, [0, 0, 0, 0, 1, 2, np.inf])
    select = bridge(ef.deap.selection, name)
    counts = np.bincount(np.ravel([select(population, 1, rng=rng) for _ in range(60)]), None, 7)
    assert counts[:3].sum() > 2 * counts[4:].sum()
    assert len(select(population, 9, rng=rng)) == 18


@pytest.mark.parametrize("name", ["selLexicase", "selNSGA2", "selNSGA3", "selSPEA2"])
def test_selections_see_every_objective(name, rng):
    select, population = bridge(ef.deap.selection, name), ranked([[4, 6], [5, 5], [0, 9], [9, 0]])
    assert {2, 3} <= set(np.ravel([select(population, 1, rng=rng) for _ in range(20)]))


def test_the_crowded_tournament_sees_the_crowding(rng):
    population = ranked([[4, 6], [5, 5], [0, 9], [9, 0]])
    counts = np.bincount(ef.deap.selection(tools.selTournamentDCD)(population, 200, rng=rng))
    assert counts[2:].sum() > 3 * counts[:2].sum()


@pytest.mark.parametrize(
    ("slot", "make", "message"),
    [
        ("mate", lambda: ef.deap.crossover(tools.cxUniform), "cxUniform .* 'indpb'"),
        ("mate", lambda: ef.deap.crossover(tools.mutFlipBit), "mutFlipBit is not a crossover"),
        ("mutate", lambda: ef.deap.mutation(lambda x: (x.strategy,)), "with a `strategy`"),
        ("mutate", lambda: ef.deap.mutation(lambda x: x), "a tuple of one individual"),
        ("select", lambda: bridge(ef.deap.selection, "selNSGA3"), "selNSGA3 needs ref_points"),
        ("select", lambda: bridge(ef.deap.selection, "selNSGA3WithMemory"), "Use selNSGA3"),
        ("survive", lambda: ef.deap.selection(tools.selBest), "only the slot 'select'"),
    ],
)
def test_what_cannot_be_bridged_is_refused(slot, make, message):
    with pytest.raises(ef.UsageError, match=message):
        ef.maximize(sum, ef.Bits(30), toolbox={slot: make()}, seed=1, max_generations=3)
