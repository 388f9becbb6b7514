"""deap_before.py, ported to evoframe. The fitness is unchanged, and the toolbox is optional."""

from deap import base, tools

import evoframe as ef

QUEENS = 12


def attacks(columns):
    rising = {column + row for row, column in enumerate(columns)}
    falling = {column - row for row, column in enumerate(columns)}
    return (2 * QUEENS - len(rising) - len(falling),)


toolbox = base.Toolbox()
toolbox.register("mate", ef.deap.crossover(tools.cxOrdered))
toolbox.register("mutate", ef.deap.mutation(tools.mutShuffleIndexes), indpb=0.1)
toolbox.register("select", ef.deap.selection(tools.selTournament), tournsize=3)

result = ef.minimize(attacks, ef.Permutation(QUEENS), toolbox=toolbox, stop_at=0, seed=1)
print(f"attacks {result.fitness:.0f}: {result.best}")
