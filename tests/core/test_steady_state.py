"""`begin`, `ask` and `tell` of every algorithm, driven by workers on a simulated clock."""

import heapq
from dataclasses import replace
from itertools import count

import deap.base
import moocore
import numpy as np
import pytest

import evoframe as ef
from evoframe.algorithms import CMA, EGA, EP, NSGA2, SGA, Search
from evoframe.core.plain import plain
from evoframe.core.requests import Brood
from evoframe.storage import archive

BOX = ef.Reals(-5, 5, size=6)
BLOCKS = np.random.default_rng(0).permutation(32).reshape(8, 4)
MIXED = ef.Record(at=ef.Reals(-5, 5, size=2), n=ef.Integers(0, 9, size=3), on=ef.Bits(2))


def sphere(x):
    return np.square(x - 1).sum(axis=1)


def rastrigin(x):
    return sphere(x) + (10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def zeros(bits):
    return (bits == 0).sum(axis=1)


def traps(bits):
    missing = (bits[:, BLOCKS] == 0).sum(axis=2)
    return np.where(missing == 0, 0, 5 - missing).sum(axis=1)


def disorder(order):
    return np.abs(np.diff(order)).sum(axis=1)


def two_spheres(x):
    return np.column_stack((sphere(x), sphere(x + 2)))


CASES = {
    "cma": (CMA(), BOX, rastrigin),
    "ega on bits": (EGA(), ef.Bits(32), traps),
    "ega on an order": (EGA(), ef.Permutation(12), disorder),
    "ega on a record": (EGA(), MIXED, sphere),
    "classic ega": (EGA(classic=True), ef.Bits(60), zeros),
    "ega without elitism": (EGA(elitism=False, adapt=False), ef.Bits(60), zeros),
    "nsga2": (NSGA2(), BOX, two_spheres),
    "ep": (EP(), ef.Bits(60), zeros),
    "sga": (SGA(), ef.Bits(60), zeros),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


class Run:
    """What the engine does, in small."""

    def __init__(self, algorithm, encoding, f, seed=1, **search):
        toolbox = deap.base.Toolbox()
        for slot, operator in {**algorithm.operators(), **encoding.operators()}.items():
            if operator:
                toolbox.register(slot, operator)
        rng, size = np.random.default_rng(seed), algorithm.default_size(encoding)
        none = np.empty((0, encoding.length), encoding.dtype)
        self.search = replace(
            Search(None, encoding, toolbox, rng, size, none, False, None), **search
        )
        self.algorithm, self.f, self.costs = algorithm, f, []
        self.state = algorithm.begin(self.search)
        self.now, self.pending, self.numbers = 0.0, [], count()
        self.durations = np.random.default_rng(seed + 1)
        if self.search.known:
            self.tell(self.search.known)

    @property
    def best(self):
        costs = np.array(self.costs)
        return costs.min() if costs.shape[1] == 1 else -moocore.hypervolume(costs, ref=[99, 99])

    def score(self, genomes, traits=None):
        assert self.search.encoding.is_valid(genomes).all()
        costs = np.column_stack([self.f(genomes)]).astype(float)
        self.costs += list(costs)
        violation = np.where(np.isfinite(costs[:, 0]), 0, np.inf)
        repeats = np.ones(len(genomes)) if self.search.noisy else None
        return replace(ef.Population.of(genomes, costs, violation), traits=traits, repeats=repeats)

    def ask(self, wanted):
        self.state, brood = self.algorithm.ask(self.state, wanted, len(self.pending), self.search)
        assert (len(brood.genomes), brood.genomes.dtype) == (wanted, self.search.encoding.dtype)
        return brood

    def tell(self, scored):
        self.state = self.algorithm.tell(self.state, scored, self.search)

    def work(self, workers, evaluations, lost=0.0):
        for _ in range(evaluations):
            brood = self.ask(workers - len(self.pending))
            for row in range(len(brood.genomes)):
                traits = None if brood.traits is None else brood.traits[[row]]
                end = self.now + self.durations.lognormal()
                heapq.heappush(
                    self.pending, (end, next(self.numbers), brood.genomes[[row]], traits)
                )
            self.now, _, genomes, traits = heapq.heappop(self.pending)
            if self.durations.random() >= lost:
                self.tell(self.score(genomes, traits))
        return self

    def generations(self, evaluations):
        rounds = self.algorithm.start(self.search)
        while len(self.costs) < evaluations:
            try:
                request = next(rounds)
                while True:
                    brood = request if isinstance(request, Brood) else Brood(request)
                    request = rounds.send(self.score(brood.genomes, brood.traits))
            except StopIteration as end:
                self.state = end.value
            rounds = self.algorithm.step(self.state, self.search)
        return self


def known_from(genomes, f):
    return ef.Population(genomes, f(genomes).astype(float), np.zeros(len(genomes))).ranked()


@pytest.mark.parametrize("case", [c for c in CASES.values() if c[0].name != "sga"])
def test_it_beats_random_search_though_scores_come_late_or_never(case):
    run, random = Run(*case).work(16, 1000, lost=0.1), Run(*case)
    random.score(case[1].sample(1000, np.random.default_rng(0)))
    assert run.best < random.best
    assert np.isfinite(list(run.state.log().values())).all()
    if not case[0].several_objectives:
        assert (np.diff(run.state.population.cost) >= 0).all()


def test_sga_improves_its_mean_and_can_lose_its_best():
    run = Run(SGA(), ef.Bits(60), zeros).work(4, 60)
    first, bests = run.state.population.cost.mean(), []
    for _ in range(100):
        bests.append(run.work(4, 10).state.population.cost[0])
    assert run.state.population.cost.mean() < first - 3
    assert (np.diff(bests) > 0).any()


@each_case
def test_a_restored_state_goes_on_exactly(case, tmp_path):
    straight, restored = Run(*case).work(16, 800), Run(*case)
    for _ in range(8):
        state = restored.work(16, 100).state
        with (tmp_path / "state").open("wb") as file:
            archive.write(file, state)
        restored.state = archive.restore(case[0].state_type(), archive.read(tmp_path / "state"))
        arrays = {}
        plain(restored.state, arrays)
        for array in arrays.values():
            array.setflags(write=False)
    np.testing.assert_array_equal(straight.costs, restored.costs)


@each_case
def test_it_takes_over_from_generations_in_groups_of_any_size(case):
    run = Run(*case).generations(200)
    before = run.state.population.cost.mean()
    for wanted in 1, 100, 8, 300, 1, 8, 8:
        brood = run.ask(wanted)
        run.tell(run.score(brood.genomes, brood.traits))
    assert run.state.population.cost.mean() < 1.2 * before
    assert len(run.state.population) <= max(run.search.size, 300)


@pytest.mark.parametrize("name", ["cma", "ega on bits", "ega on an order", "nsga2"])
def test_more_workers_find_more_in_the_same_time(name):
    few, many = (Run(*CASES[name]).work(workers, 10 * workers) for workers in (16, 256))
    assert many.best < few.best


@each_case
def test_it_recovers_from_a_start_of_nothing_but_failures(case):
    algorithm, encoding, f = case
    run = Run(algorithm, encoding, lambda x: f(x) + np.inf).work(8, 150)
    run.f = f
    outsiders = run.score(encoding.sample(5, np.random.default_rng(3)))
    run.tell(outsiders)
    run.tell(outsiders)
    population = run.work(8, 100).state.population
    assert population.violation[0] == 0


@pytest.mark.parametrize(
    "encoding", [ef.Bits(1), ef.Bits(3), ef.Permutation(1), ef.Integers(2, 2), ef.Reals(0, 3)]
)
def test_a_tiny_space_is_searched_out(encoding):
    algorithm = CMA() if encoding.real_share else EGA()
    run = Run(algorithm, encoding, sphere).work(16, 1200)
    assert run.best <= sphere(encoding.sample(99, np.random.default_rng(0))).min()


def test_the_scan_solves_what_restarts_alone_do_not():
    assert Run(CMA(), BOX, rastrigin).work(16, 4000).best < 0.1
    without = Run(CMA(scan=False), BOX, rastrigin).work(16, 4000)
    assert (without.best > 0.9, without.state.restarts > 0) == (True, True)


def test_linkage_solves_scattered_traps():
    assert Run(ef.P3(), ef.Bits(32), traps).work(16, 6000).best == 0
    assert Run(EGA(), ef.Bits(32), traps).work(16, 6000).best > 0


def test_late_gains_are_merged():
    # Taken one at a time, the 150 gains would need as many rounds of 16.
    assert Run(ef.P3(), ef.Bits(300), zeros).work(16, 1600).best == 0


@pytest.mark.parametrize("case", [CASES["cma"], CASES["ega on bits"], CASES["ega on an order"]])
def test_late_scores_from_before_a_restart_stay_out_of_the_new_population(case):
    algorithm, encoding, _ = case
    run = Run(algorithm, encoding, lambda x: np.zeros(len(x)), size=8).work(1, 20)
    late = run.ask(40)
    for _ in range(200):
        if run.work(1, 50).state.restarts:
            break
    assert run.work(1, 50).state.restarts
    run.tell(replace(run.score(late.genomes, late.traits), cost=np.full(40, -1.0)))
    assert run.state.population.cost.min() == 0


def test_with_every_source_of_change_off_nothing_new_is_asked_for():
    run = Run(EGA(pc=0, pm=0, eta=0), ef.Bits(60), zeros).work(1, 32)
    assert not ef.operators.is_new(run.ask(50).genomes, run.state.population.genomes).any()


def test_under_noise_cma_answers_with_its_centre(rng):
    run = Run(CMA(), BOX, lambda x: sphere(x) + rng.normal(size=len(x)), noisy=True)
    population = run.work(16, 4000).state.population
    assert len(population) == 1
    assert sphere(population.genomes) < 0.15


def test_under_noise_ega_keeps_the_repeats(rng):
    run = Run(EGA(), ef.Bits(30), lambda x: zeros(x) + rng.normal(size=len(x)), noisy=True)
    assert run.work(16, 200).state.population.repeats.tolist() == [1] * 32


def test_cma_moves_to_a_better_candidate_that_it_never_asked_for():
    run = Run(CMA(), BOX, lambda x: np.minimum(sphere(x + 4) + 1, 9 * sphere(x - 3))).work(4, 500)
    assert run.best >= 1
    run.tell(run.score(np.full((1, 6), 4.01)))
    assert run.work(4, 800).best < 1e-4


def test_the_first_genomes_are_initial_then_known_then_random(rng):
    known = known_from(BOX.sample(3, rng), sphere)
    search = Run(EGA(), BOX, sphere, size=6, initial=known.genomes[[1]], known=known).search
    first = search.first_genomes()
    np.testing.assert_array_equal(first[:3], known.genomes[[1, 0, 2]])
    assert ef.operators.is_new(first, first[:0]).tolist() == [True] * 6


def test_scattered_known_scores_leave_cma_a_wide_step(rng):
    run = Run(CMA(), BOX, sphere, known=known_from(BOX.sample(20, rng), sphere))
    assert run.state.log()["sigma"] > 0.1


@pytest.mark.parametrize("go", [lambda run: run.generations(500), lambda run: run.work(4, 500)])
def test_cma_carries_on_an_earlier_run_with_its_shape(go, rng):
    turn, tried = np.linalg.qr(rng.normal(size=(6, 6)))[0] * np.logspace(0, 2.5, 6), []

    def valley(x):
        return np.square((x - 1) @ turn).sum(axis=1)

    earlier = Run(CMA(), BOX, lambda x: tried.append(x) or valley(x)).generations(1300)
    later = go(Run(CMA(), BOX, valley, seed=2, known=known_from(np.concatenate(tried), valley)))
    assert later.best < earlier.best / 1000
