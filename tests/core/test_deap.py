import array
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, tools

import evoframe as ef
from support import same_run, sphere


class Most(base.Fitness):
    weights = (1.0,)


class Genes(list):
    def __init__(self, genes, *values):
        super().__init__(genes)
        self.fitness = Most(values)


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
def test_selections_fill_the_brood_on_negative_and_missing_scores(select, rng):
    cost, violation = np.array([1, 2, 3, np.inf]), np.array([0, 0, 0, np.inf])
    ranked = ef.Population(np.zeros((4, 2)), cost, violation)
    counts = np.bincount(ef.deap.selection(select)(ranked, 301, rng=rng))
    assert counts.sum() == 602
    assert counts[0] > counts[2] >= counts[3]


def test_a_stock_operator_without_its_bridge_is_told_of_it():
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
    individuals = [Genes([i], value) for i, value in enumerate([2, np.nan, 4, 3])]
    assert ef.deap.selDeterministic(individuals, 4) == [[2], [1], [3], [0]]


def test_our_operators_run_in_a_plain_deap_program():
    random.seed(1)
    toolbox = base.Toolbox()
    toolbox.register("mate", ef.deap.cxAnnular)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.03)
    population = [Genes(random.choices((0, 1), k=30), 0) for _ in range(20)]
    for _ in range(60):
        children = algorithms.varAnd(ef.deap.selDeterministic(population, 20), toolbox, 0.9, 1)
        for child in children:
            child.fitness.values = (sum(child),)
        population = tools.selBest(children + population, 20)
    assert sum(population[0]) == 30


def test_a_genome_of_one_gene_is_not_cut():
    toolbox = {"mate": ef.deap.crossover(tools.cxTwoPoint)}
    assert ef.minimize(abs, ef.Reals(-1, 1), toolbox=toolbox, seed=1).fitness < 1e-6
