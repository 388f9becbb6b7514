"""ega on discrete genomes: the climbers beside the population, and linkage."""

from contextlib import suppress

import numpy as np
import pytest
from evoframe.operators.linkage import linked_groups

import evoframe as ef
from evoframe.lazy import kernels
from support import same_run

BLOCKS = np.random.default_rng(0).permutation(40).reshape(10, 4)


def traps(bits):
    """Each scattered block of four leads away from its best, which is all ones."""
    ones = bits[:, BLOCKS].sum(axis=2)
    return np.where(ones == 4, 4, 3 - ones).sum(axis=1)


def solve(**options):
    options = {"batch": True, "seed": 1, "max_evaluations": 30_000, "stop_at": 40} | options
    return ef.maximize(traps, ef.Bits(40), **options)


def test_linkage_solves_scattered_traps_that_the_rest_does_not():
    assert solve().fitness == 40
    assert solve(algorithm=ef.EGA(scout=False)).fitness < 40
    assert not same_run(solve(), solve(algorithm=ef.EGA(linkage=False)))


def test_the_tree_finds_the_genes_that_vary_together(rng):
    marks = np.empty((60, 40), bool)
    marks[:, BLOCKS] = (rng.random((60, 10, 1)) < 0.5) ^ (rng.random((10, 4)) < 0.5)
    groups = {frozenset(np.flatnonzero(group)) for group in linked_groups(marks, rng)}
    assert set(map(frozenset, BLOCKS)) <= groups


def test_the_vote_gives_each_columns_majority(rng):
    genomes = rng.integers(2, size=(9, 300), dtype=np.uint8)
    np.testing.assert_array_equal(kernels.majority(genomes), genomes.sum(axis=0) > 4)


def test_a_perturbation_changes_several_genes_and_favours_the_disputed():
    rows, genes = kernels.perturbation_sites(4000, 100, np.array([7]), 1)
    sizes, changes = np.bincount(rows), np.bincount(genes[rows % 2 == 0])
    assert (sizes.min(), sizes.max(), np.median(sizes)) == (2, 50, 3)
    assert changes[7] / np.median(changes) == pytest.approx(9, rel=0.2)
    assert set(np.diff(genes[rows == 1]) % 100) == {1}


def test_a_long_genome_is_climbed_in_turns_of_bounded_size():
    options = {"batch": True, "seed": 1, "max_evaluations": 30_000}
    result = ef.maximize(lambda x: x.sum(axis=1), ef.Bits(6000), **options)
    assert result.history["nevals"].max() < 2000
    assert result.fitness > 5800


def test_no_climber_breaks_a_subclasses_rule():
    class NoNeighbours(ef.Bits):
        def is_valid(self, genomes):
            return ~(genomes[:, 1:] & genomes[:, :-1]).any(axis=1)

        def sample(self, count, rng):
            bits = super().sample(count, rng)
            bits[:, 1:] &= 1 - bits[:, :-1]
            return bits

        def change(self, genomes, rows, genes, rng):
            for row, gene in zip(rows, genes, strict=True):
                flipped = 1 - genomes[row, gene]
                genomes[row, max(gene - 1, 0) : gene + 2] = 0
                genomes[row, gene] = flipped

        def operators(self):
            return {"mate": lambda hers, his, rates, **_: np.concatenate((hers, his))}

    def worth(bits):
        assert space.is_valid(bits).all()
        return bits @ np.sin(np.arange(40)) ** 2

    space = NoNeighbours(40)
    assert ef.maximize(worth, space, batch=True, seed=1, max_evaluations=5000).fitness > 10


def test_climbers_resume_exactly(tmp_path):
    def interrupt(status):
        if status.generation % 9 == 0:
            raise KeyboardInterrupt

    while not (tmp_path / "result.npz").exists():
        with suppress(ef.Interrupted):
            solve(max_evaluations=5000, out=tmp_path, resume=True, observers=[interrupt])
    assert same_run(ef.load(tmp_path), solve(max_evaluations=5000))
