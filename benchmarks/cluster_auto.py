"""How many clusters the command line finds, and when it reports them as clearly separated."""

import json
import subprocess
import sys
import tempfile

import numpy as np

from common import data_file, verdict
from evoframe_cluster import GeneticClustering

CASES = [
    ("wine.csv --target cultivar", {3}),
    ("hepta.csv --target label", {7}),
    ("tetra.csv --target label", {4}),
    ("s1.csv --target label", {15}),
    ("raw/penguins_raw.csv --target Species", {2, 3}),
    ("raw/penguins_raw.csv", {2, 3}),
    ("unbalance.csv --target label --scale minmax", {8}),
]


def command_line(case, accepted):
    name, *options = case.split()
    with tempfile.TemporaryDirectory() as folder:
        command = (
            "-m",
            "evoframe",
            "run",
            "cluster",
            data_file(name),
            *options,
            "--seed=1",
            "--json",
        )
        run = subprocess.run(
            [sys.executable, *command], cwd=folder, capture_output=True, text=True, check=True
        )
    result = json.loads(run.stdout)
    found = result["metrics"]
    measured = (
        f"{found['groups']} groups in {result['seconds']:.1f} s, silhouette "
        f"{found['silhouette']:.2f}, {'clear' if found['clear_groups'] else 'not clear'}"
    )
    if "adjusted_rand" in found:
        measured += f", adjusted Rand {found['adjusted_rand']:.2f}"
    verdict(case, measured, " or ".join(map(str, accepted)), found["groups"] in accepted)


def noise():
    rng = np.random.default_rng(0)
    shapes = [(rows, columns) for rows in (30, 300) for columns in (1, 2, 3, 5, 20)]
    for kind in "uniform", "normal", "exponential", "lognormal":
        tables = [getattr(rng, kind)(size=shape) for shape in shapes]
        fooled = sum(GeneticClustering(random_state=0).fit(X).clear_groups_ for X in tables)
        print(f"     | {kind} noise | said to have clear groups: {fooled} of {len(tables)}")


if __name__ == "__main__":
    for case in CASES:
        command_line(*case)
    noise()
