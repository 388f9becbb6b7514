import operator
import random
from functools import partial

import numpy as np
import pytest
from deap import gp, tools

import evoframe as ef
from evoframe.encodings.trees.grammar import MAX_HEIGHT
from support import STRUCTURED, arithmetic, same_run, typed

X = np.linspace(-2, 2, 9)
PRIMITIVES = arithmetic(partial(random.randint, -2, 2))
GROW = partial(gp.genFull, min_=0, max_=2)


def error(tree, primitives=PRIMITIVES, y=X**3 - 2 * X + 1):
    return float(np.mean((gp.compile(tree, primitives)(X) - y) ** 2))


def test_a_formula_is_found_and_then_shrinks():
    result = ef.minimize(error, ef.Tree(PRIMITIVES), seed=1, max_evaluations=6000)
    table = result.table()
    assert isinstance(result.best, gp.PrimitiveTree)
    assert result.fitness == 0
    exact_sizes = list(map(len, table.candidate[table.fitness == 0]))
    assert len(result.best) == min(exact_sizes) < exact_sizes[0]
    assert table.candidate.map(str).is_unique


@pytest.mark.parametrize("directions", [["minimize"], ["minimize", "maximize"]])
def test_trees_do_not_bloat_where_size_gains_nothing(directions):
    def plateaus(tree):
        return (min(error(tree) // 1, 5),) * len(directions)

    result = ef.optimize(
        plateaus, ef.Tree(PRIMITIVES, 200), directions, seed=1, max_evaluations=4000
    )
    assert np.mean(list(map(len, result.population))) < 12


def test_a_real_constant_is_tuned_within_the_range_of_its_generator():
    primitives = arithmetic(partial(random.uniform, 0.5, 0.9))
    cost = partial(error, primitives=primitives, y=0.7123 * X)
    result = ef.minimize(cost, ef.Tree(primitives, 3), seed=1, max_evaluations=2000)
    constants = [
        node.value for tree in result.table().candidate for node in tree if node.name == "constant"
    ]
    assert result.fitness < 1e-9
    assert 0.5 <= min(constants) < max(constants) <= 0.9


def test_typed_trees_are_typed_as_deap_sees_it():
    primitives, names = typed(), set()

    def checked(tree):
        wanted = [float]
        for node in tree:
            assert issubclass(node.ret, wanted.pop())
            wanted += reversed(getattr(node, "args", []))
            names.add(node.name)
        return abs(gp.compile(tree, primitives)(1.0) - gp.compile(tree, primitives)(-1.0) - 7)

    ef.minimize(checked, ef.Tree(primitives, 30), seed=1, max_evaluations=1500)
    assert names == primitives.mapping.keys() - {"len"}


def test_a_run_is_seeded_and_leaves_the_global_generators_alone():
    before = random.getstate()
    first = ef.minimize(error, ef.Tree(PRIMITIVES), seed=3, max_evaluations=300)
    assert random.getstate() == before
    random.random()
    assert same_run(first, ef.minimize(error, ef.Tree(PRIMITIVES), seed=3, max_evaluations=300))


def test_no_tree_is_higher_than_deap_can_compile():
    primitives = gp.PrimitiveSet("main", 1)
    primitives.addPrimitive(operator.neg, 1)
    height = MAX_HEIGHT - 5
    options = {"initial": ["neg(" * height + "ARG0" + ")" * height], "max_generations": 10}
    result = ef.maximize(lambda tree: tree.height, ef.Tree(primitives, 500), seed=1, **options)
    assert result.fitness == MAX_HEIGHT


def test_a_folder_holds_text_that_compiles_and_seeds_a_wider_search(tmp_path, no_report):
    result = ef.minimize(error, ef.Tree(PRIMITIVES, 9), seed=1, max_evaluations=200, out=tmp_path)
    best = ef.load(tmp_path).best
    assert (best, error(best)) == (str(result.best), result.fitness)
    wider = arithmetic(partial(random.randint, -2, 2))
    wider.addPrimitive(abs, 1)
    cost = partial(error, primitives=wider)
    table = ef.minimize(cost, ef.Tree(wider), seed=1, max_evaluations=9, known=tmp_path).table()
    assert table.known.sum() == 200
    assert list(map(cost, table.candidate)) == table.fitness.tolist()
    with pytest.raises(ef.UsageError, match=r"encoding\.primitives"):
        ef.minimize(cost, ef.Tree(wider, 9), seed=1, out=tmp_path, resume=True)


def test_a_tree_prints_as_its_formula():
    space = ef.Tree(PRIMITIVES)
    start = gp.PrimitiveTree.from_string("add(x, -2)", PRIMITIVES)
    result = ef.minimize(error, space, initial=[start], max_evaluations=1)
    assert repr([result.best]) == "[add(x, -2)]"
    assert "add(x, -2)" in str(result.table())


@pytest.mark.parametrize(
    ("initial", "message"),
    [
        ("add(x, y)", "'y' in .* is not of this primitive set"),
        ("add(x)", "not of this primitive set"),
        ("add(x, 0.5)", "'0.5' in"),
        ("add(x,", "not an expression"),
        ("open('made', 'w')", "not of this primitive set"),
        ("neg(" * 70 + "x" + ")" * 70, "71 nodes, and max_size is 64"),
        ("add(x, 1" + "0" * 400 + ")", "not of this primitive set"),
        ([1, 2], "must be a PrimitiveTree or its text"),
    ],
)
def test_an_invalid_initial_tree_is_refused(initial, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ef.UsageError, match=message):
        ef.minimize(error, ef.Tree(PRIMITIVES), initial=[initial])
    assert not list(tmp_path.iterdir())


def test_a_set_that_is_changed_later_is_refused():
    space = ef.Tree(primitives := arithmetic())
    primitives.addTerminal(2)
    with pytest.raises(ef.UsageError, match="has grown since"):
        ef.minimize(len, space)


def test_constants_may_be_numpys_numbers():
    space = ef.Tree(arithmetic(partial(np.random.choice, [2, 3])))
    toolbox = {"mutate": ef.deap.mutation(gp.mutEphemeral, mode="all")}
    assert ef.minimize(len, space, toolbox=toolbox, seed=1, max_generations=5).fitness == 1


def test_a_set_that_allows_no_tree_is_refused():
    bare, lacking = gp.PrimitiveSet("main", 0), gp.PrimitiveSetTyped("main", [float], bool)
    bare.addPrimitive(operator.add, 2)
    with pytest.raises(ef.UsageError, match="has no terminal, so"):
        ef.Tree(bare)
    with pytest.raises(ef.UsageError, match="no terminal of type bool"):
        ef.Tree(lacking)
    lacking.addPrimitive(operator.lt, [float, float], bool)
    with pytest.raises(ef.UsageError, match="needs max_size=3"):
        ef.Tree(lacking, 2)
    with pytest.raises(ef.UsageError, match="with addTerminal"):
        ef.Tree(arithmetic(partial(random.choice, "ab")))
    with pytest.raises(ef.UsageError, match=r"takes a deap\.gp\.PrimitiveSet"):
        ef.Tree([operator.add])


OPERATORS = {
    "cxOnePoint": ef.deap.crossover(gp.cxOnePoint),
    "cxOnePointLeafBiased": ef.deap.crossover(gp.cxOnePointLeafBiased, termpb=0.1),
    "limited": ef.deap.crossover(gp.staticLimit(len, 9)(gp.cxOnePoint)),
    "mutUniform": ef.deap.mutation(gp.mutUniform, expr=GROW, pset=PRIMITIVES),
    "mutNodeReplacement": ef.deap.mutation(gp.mutNodeReplacement),
    "mutEphemeral": ef.deap.mutation(gp.mutEphemeral, mode="all"),
    "mutInsert": ef.deap.mutation(gp.mutInsert),
    "mutShrink": ef.deap.mutation(gp.mutShrink),
    "own": ef.deap.mutation(lambda tree: gp.mutShrink(tree)),
}


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("nested", [False, True])
def test_deaps_tree_operators_are_bridged(name, nested, rng):
    space = ef.Tree(PRIMITIVES, 12)
    space = ef.Record(a=ef.ListOf(space, 2, 2), b=ef.Reals(1, 1)) if nested else space
    parents = space.sample(60, rng)
    given = np.split(parents, 2) if name.startswith(("cx", "limited")) else [parents]
    first, again = (
        OPERATORS[name](
            *given, np.ones(len(given[0])), encoding=space, rng=np.random.default_rng(1)
        )
        for _ in range(2)
    )
    assert space.is_valid(first).all()
    assert (first != parents).any()
    np.testing.assert_array_equal(first, again)


def test_a_deap_program_keeps_its_operators():
    select = ef.deap.selection(
        tools.selDoubleTournament, fitness_size=3, parsimony_size=1.4, fitness_first=True
    )
    toolbox = {"mate": OPERATORS["cxOnePoint"], "mutate": OPERATORS["mutUniform"], "select": select}
    assert ef.minimize(error, ef.Tree(PRIMITIVES), toolbox=toolbox, seed=1, stop_at=0).fitness == 0


def test_a_selection_sees_the_sizes_of_trees():
    sizes = set()

    def select(individuals, count):
        sizes.update(map(len, individuals))
        return individuals[:count]

    toolbox = {"select": ef.deap.selection(select)}
    result = ef.minimize(error, ef.Tree(PRIMITIVES), toolbox=toolbox, seed=1, max_generations=1)
    assert len(sizes) > 1
    assert sizes <= set(map(len, result.table().candidate))


@pytest.mark.parametrize("name", ["tree", "subset", "list", "branches"])
def test_an_operator_for_arrays_is_refused_on_structures(name):
    toolbox = {"mate": ef.deap.crossover(tools.cxOnePoint)}
    with pytest.raises(
        ef.UsageError, match=f"does not suit this {type(STRUCTURED[name]).__name__}"
    ):
        ef.minimize(lambda _: 0, STRUCTURED[name], toolbox=toolbox)


def test_an_operator_for_trees_is_refused_on_arrays():
    with pytest.raises(ef.UsageError, match="works on a Tree"):
        ef.minimize(sum, ef.Bits(30), toolbox={"mate": OPERATORS["cxOnePoint"]})
