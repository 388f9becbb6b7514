"""What each part of ega is worth, on the 25 functions of bits and on orders and assignments."""

import numpy as np

import evoframe as ef
from evoframe.algorithms.heredity import CROSSOVER, switch_kinds
from puzzles import ASSIGNMENTS, ORDERS, ours, scores
from suites import EVALUATIONS, pbo_medians

INSTANCE, SIZE, SEEDS = 4, 100, range(3)


def ega(part=None, genes=None, **settings):
    """`genes` fixes Pm by a count."""

    def search(cost, space, evaluations, seed):
        algorithm = ef.EGA(**settings, **{"pm": genes / space.length} if genes else {})
        return ours(algorithm, part)(cost, space, evaluations, seed)

    return search


def always(column, place):
    """With one kind of crossover, in column 0, or of move: that at this place from 0 to 1."""

    def fixed(traits, rng):
        switch_kinds(traits, rng)
        traits[:, CROSSOVER + column] = place

    return ega(("algorithms.heredity.switch_kinds", fixed))


VARIANTS = {
    "everything on": ega(),
    "random pairs": ega(selection="random"),
    "no crossover": ega(pc=0),
    "no mutation": ega(pm=0),
    "no elitism": ega(elitism=False),
    "no climber": ega(eta=0),
    "no self-adaptation": ega(adapt=False),
    **{f"Pm fixed at {genes} genes": ega(genes=genes) for genes in (0.5, 1, 2, 4)},
    "only annular or order crossover": always(0, 0.0),
    "only uniform crossover or PMX": always(0, 0.5),
    "only flips, new values or reversals": always(1, 0.0),
    "only swaps": always(1, 0.5),
    "only runs or blocks": always(1, 0.99),
    "no restarts": ega(restart=False),
}


def on_bits(search):
    def optimiser(function, size, seed):
        search(lambda x: -function(x), ef.Bits(size), EVALUATIONS, seed)

    return pbo_medians(optimiser, INSTANCE, SIZE, SEEDS)


def guessing(cost, space, evaluations, seed):
    cost(space.sample(evaluations, np.random.default_rng(seed)))


def main():
    medians, floor = np.array(list(map(on_bits, VARIANTS.values()))), on_bits(guessing)
    bits = 100 * np.mean((medians - floor) / (medians.max(axis=0) - floor), axis=1)
    orders, assignments = (
        scores(puzzles, VARIANTS.values(), range(6), 2 * EVALUATIONS).mean(axis=1)
        for puzzles in (ORDERS, ASSIGNMENTS)
    )
    print("variant | bits, from 0 for guessing to 100 for the best variant | orders | assignments")
    for name, *row in zip(VARIANTS, bits, orders, assignments, strict=True):
        print("{} | {:.1f} | {:.2f} | {:.2f}".format(name, *row))


if __name__ == "__main__":
    main()
