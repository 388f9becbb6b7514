"""The engine's speed: OneMax on 1,000 bits beside EvoTorch and DEAP, and how the time scales."""

import logging
import random

import evoframe as ef
from common import peak_bytes, side_by_side, timed, verdict

BITS, POPULATION, EVALUATIONS = 1000, 200, 40_000
SEEDS = range(15)


def ours(seed, bits=BITS, population=POPULATION, **limits):
    return ef.maximize(
        lambda batch: batch.sum(axis=1),
        ef.Bits(bits),
        batch=True,
        algorithm="ega",
        population=population,
        seed=seed,
        **limits or {"max_evaluations": EVALUATIONS},
    ).fitness


def evotorch_ga(seed):
    import torch
    from evotorch import Problem
    from evotorch.algorithms import GeneticAlgorithm
    from evotorch.operators import TwoPointCrossOver

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    torch.manual_seed(seed)
    problem = Problem(
        "max",
        lambda batch: batch.sum(dim=1),
        solution_length=BITS,
        dtype=torch.int8,
        initial_bounds=(0, 1),
        vectorized=True,
        seed=seed,
    )
    operators = [
        TwoPointCrossOver(problem, tournament_size=3),
        lambda batch: batch ^ (torch.rand(batch.shape) < 1 / BITS),
    ]
    search = GeneticAlgorithm(problem, operators=operators, popsize=POPULATION, re_evaluate=False)
    search.run(EVALUATIONS // POPULATION - 1)
    return float(search.population.evals.max())


def deap_evaluations(seed, crossing, mutating):
    from deap import algorithms, base, creator, tools

    random.seed(seed)
    if not hasattr(creator, "BitList"):
        creator.create("Most", base.Fitness, weights=(1.0,))
        creator.create("BitList", list, fitness=creator.Most)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / BITS)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [creator.BitList(random.choices((0, 1), k=BITS)) for _ in range(POPULATION)]
    generations = EVALUATIONS // POPULATION - 1
    _, log = algorithms.eaSimple(
        population, toolbox, crossing, mutating, generations, verbose=False
    )
    return sum(log.select("nevals"))


def cost(bits, population):
    def search():
        ours(0, bits, population, max_evaluations=100 * population)

    return timed(search, 5)[0], peak_bytes(search)


def main():
    (seconds, best), (peer_seconds, peer_best) = side_by_side([ours, evotorch_ga], SEEDS)
    base = cost(BITS, POPULATION)
    for what, larger in (
        ("genome", (10 * BITS, POPULATION)),
        ("population", (BITS, 10 * POPULATION)),
    ):
        time, memory = (new / old for new, old in zip(cost(*larger), base, strict=True))
        measured = f"{time:.1f}× the time, {memory:.1f}× the memory"
        verdict(f"ten times the {what}", measured, "about 10×", max(time, memory) <= 12)

    verdict(
        "beside EvoTorch's GA",
        f"{peer_seconds / seconds:.1f}× ({seconds * 1e3:.0f} ms and {peer_seconds * 1e3:.0f} ms), "
        f"best {best:.0f} and {peer_best:.0f}",
        "12×, best no lower",
        peer_seconds / seconds >= 12 and best >= peer_best,
    )
    for how, rates in ("the rates of its examples", (0.5, 0.2)), ("every child changed", (0.9, 1)):
        before = timed(lambda: ours(0), 7)[0]
        deap_seconds, evaluations = timed(lambda r=rates: deap_evaluations(0, *r))
        rate = 2 * EVALUATIONS / (before + timed(lambda: ours(0), 7)[0])
        deap_rate = evaluations / deap_seconds
        verdict(
            f"evaluations a second beside DEAP's eaSimple, {how}",
            f"{rate / deap_rate:.0f}× ({rate:,.0f} and {deap_rate:,.0f})",
            "300×",
            rate / deap_rate >= 300,
        )


if __name__ == "__main__":
    main()
