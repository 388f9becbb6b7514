"""Place 12 queens so that none attacks another, in plain DEAP. Compare deap_after.py."""

import random

from deap import algorithms, base, creator, tools

QUEENS = 12


def attacks(columns):
    rising = {column + row for row, column in enumerate(columns)}
    falling = {column - row for row, column in enumerate(columns)}
    return (2 * QUEENS - len(rising) - len(falling),)


creator.create("Fewest", base.Fitness, weights=(-1.0,))
creator.create("Board", list, fitness=creator.Fewest)

toolbox = base.Toolbox()
toolbox.register("evaluate", attacks)
toolbox.register("mate", tools.cxOrdered)
toolbox.register("mutate", tools.mutShuffleIndexes, indpb=0.1)
toolbox.register("select", tools.selTournament, tournsize=3)

random.seed(1)
population = [creator.Board(random.sample(range(QUEENS), QUEENS)) for _ in range(100)]
best = tools.HallOfFame(1)
algorithms.eaSimple(population, toolbox, 0.7, 0.3, 100, halloffame=best, verbose=False)
print(f"attacks {best[0].fitness.values[0]:.0f}: {best[0]}")
