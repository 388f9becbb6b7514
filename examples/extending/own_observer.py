"""An observer plugin. Once installed it sees every run; or pass it as observers=[module]."""

import sys

import evoframe as ef


@ef.hookimpl
def evoframe_start(problem, seed):
    print(f"{problem.name} starts with seed {seed}", file=sys.stderr)


@ef.hookimpl
def evoframe_generation(status):
    if status.generation % 50 == 0:
        print(f"generation {status.generation}: {status.fitness:g}", file=sys.stderr)


@ef.hookimpl
def evoframe_end(result):
    print(f"{result.problem} ends at {result.fitness:g}", file=sys.stderr)


if __name__ == "__main__":
    ef.run("onemax", seed=1, observers=[sys.modules[__name__]])
