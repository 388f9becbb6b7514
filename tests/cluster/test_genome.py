import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoframe as ef
from evoframe_cluster import Grouping, class_metrics
from evoframe_cluster.centres import CentredGrouping


def encodings(size, groups, smallest, points):
    return [
        Grouping(size, groups, smallest=smallest),
        CentredGrouping(size, groups, smallest=smallest, points=points),
    ]


@pytest.mark.parametrize("groups", [3, 4])
def test_the_lectures_160_samples_take_320_bits(groups):
    assert isinstance(Grouping(160, groups), ef.Assignment)
    assert Grouping(160, groups).bits == 320


@given(st.integers(1, 9), st.integers(1, 4), st.integers(0, 30), st.integers(0, 2**32))
def test_no_operator_makes_an_unused_code_or_a_small_group(groups, smallest, spare, seed):
    rng, size = np.random.default_rng(seed), groups * smallest + spare
    points = rng.integers(3, size=(size, 2)).astype(float)  # many copies and ties
    for encoding in encodings(size, groups, smallest, points):
        operators = {"mutate": ef.operators.mutate_genes} | encoding.operators()
        parents = encoding.sample(6, rng)
        crossed = operators["mate"](*np.split(parents, 2), np.ones(3), encoding=encoding, rng=rng)
        mutated = operators["mutate"](crossed, rng.random(6), encoding=encoding, rng=rng)
        improved = encoding.hartigan(mutated) if hasattr(encoding, "hartigan") else []
        for genome in *parents, *crossed, *mutated, *improved:
            assert len(sizes := np.bincount(genome)) == groups
            assert sizes.min() >= smallest


def test_crossing_renumbered_copies_of_a_grouping_reproduces_it(rng):
    for encoding in encodings(60, 5, 1, rng.normal(size=(60, 3))):
        mothers = encoding.sample(8, rng)
        fathers = ((mothers + 2) % 5).astype(mothers.dtype)
        mate = encoding.operators()["mate"]
        children = mate(mothers, fathers, np.ones(8), encoding=encoding, rng=rng)
        assert (children == np.vstack((mothers, mothers))).all()


def test_a_genome_with_an_empty_group_is_invalid():
    genomes = np.array([[0, 1, 2, 2], [0, 1, 1, 1], [0, 1, 2, 3]])
    assert Grouping(4, 3).is_valid(genomes).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("absolute", (2 + 3) + (0 + 2)),
        ("euclidean", 13**0.5 + 2),
        ("grouped-absolute", (0 + 1) + (2 + 2)),
        ("grouped-euclidean", 1 + 8**0.5),
    ],
)
def test_the_class_metrics_by_hand(metric, expected):
    near = np.array([[1.0, 1], [3, 3], [2, 4], [1, 2]])  # P is (4, 4), (2, 4), (1, 2)
    assert class_metrics.score(metric, near, np.array([0, 0, 1, 2]), 3) == pytest.approx(expected)


def test_a_row_on_a_neuron_has_a_finite_closeness():
    near = class_metrics.closeness(np.array([[0.0], [4]]), np.array([[0.0], [2]]))
    assert near == pytest.approx(np.array([[50, 1 / 2], [1 / 4, 1 / 2]]))
