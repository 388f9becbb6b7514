"""EPNet against neat-python, which gets the wall time that each EPNet fit took.

NEAT learns from the training and validation rows, standardised, with the usual settings for XOR.
It may finish the generation in which its time runs out.
"""

import configparser
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import neat
import numpy as np

from common import verdict
from epnet_proben import SEEDS, measure, splits, warm_up
from epnet_synthetic import parity
from evoframe.learn import Scaler

NUMBER = {"init_mean": 0, "init_stdev": 1, "min_value": -30, "max_value": 30}
NUMBER |= {"mutate_power": 0.5, "mutate_rate": 0.8, "replace_rate": 0.1}
FIXED = NUMBER | {"init_mean": 1, "init_stdev": 0, "mutate_rate": 0, "replace_rate": 0}
GENES = {
    "weight": NUMBER,
    "bias": NUMBER | {"mutate_rate": 0.7},
    "response": FIXED,
    "time_constant": FIXED,
    "activation": {"default": "sigmoid", "options": "sigmoid", "mutate_rate": 0},
    "aggregation": {"default": "sum", "options": "sum", "mutate_rate": 0},
    "enabled": {"default": True, "mutate_rate": 0.01},
    "conn": {"add_prob": 0.5, "delete_prob": 0.5},
    "node": {"add_prob": 0.2, "delete_prob": 0.2},
    "compatibility": {"disjoint_coefficient": 1, "weight_coefficient": 0.5},
}
SECTIONS = {
    "NEAT": {
        "pop_size": 150,
        "fitness_criterion": "max",
        "fitness_threshold": 0,
        "no_fitness_termination": True,
        "reset_on_extinction": True,
    },
    "DefaultGenome": {"feed_forward": True, "initial_connection": "full_direct"}
    | {f"{gene}_{name}": value for gene, items in GENES.items() for name, value in items.items()},
    "DefaultSpeciesSet": {"compatibility_threshold": 3},
    "DefaultStagnation": {
        "species_fitness_func": "max",
        "max_stagnation": 20,
        "species_elitism": 2,
    },
    "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2},
}


def neat_config(inputs):
    settings = configparser.ConfigParser()
    settings.read_dict(SECTIONS)
    settings["DefaultGenome"].update(num_inputs=str(inputs), num_outputs="1", num_hidden="0")
    parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    with TemporaryDirectory() as folder:
        path = Path(folder, "neat.ini")
        with path.open("w") as file:
            settings.write(file)
        return neat.Config(neat.DefaultGenome, *parts, str(path))


def neat_error(training, validation, test, seconds, seed):
    """The test error in percent."""
    random.seed(seed)
    parts = [training] if validation is training else [training, validation]
    X, y = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    config, scaler, second = neat_config(X.shape[1]), Scaler.fit(X), np.unique(y)[1]

    def outputs(genome, X):
        network = neat.nn.FeedForwardNetwork.create(genome, config)
        return np.array([network.activate(row)[0] for row in scaler.scale(X).tolist()])

    def score(genomes, config):
        for _, genome in genomes:
            genome.fitness = -float(np.mean((outputs(genome, X) - (y == second)) ** 2))

    population, deadline = neat.Population(config), time.perf_counter() + seconds
    best = population.run(score, 1)
    while time.perf_counter() < deadline:
        best = population.run(score, 1)
    return 100 * np.mean((outputs(best, test[0]) > 0.5) != (test[1] == second))


def compare(name, parts):
    runs = []
    for seed in SEEDS:
        error, *_, seconds = measure(*parts, seed)
        runs.append((error, neat_error(*parts, seconds, seed), seconds))
    ours, theirs, seconds = np.mean(runs, axis=0)
    what = f"error on {name} in the same wall time, mean of 10 seeds"
    measured = f"{ours:.2f}% in {seconds:.1f} s"
    verdict(what, measured, f"below neat-python's {theirs:.2f}%", ours < theirs)


if __name__ == "__main__":
    warm_up()
    compare("cancer1", splits("cancer1"))
    compare("diabetes1", splits("diabetes1"))
    compare("5-bit parity", [parity(5)] * 3)
