"""EPNet's defaults on five Proben1 splits, against Prechelt's tuned networks (1994)."""

import numpy as np
import pandas as pd

from common import data_file, timed, verdict
from evoframe_neural import EPNetClassifier

# His mean test error in percent, and the number of weights in his network with shortcuts.
PRECHELT = {
    "cancer1": (1.38, 100),
    "diabetes1": (24.10, 370),
    "heartc1": (20.82, 1112),
    "card1": (13.64, 1832),
    "thyroid1": (2.32, 794),
}
SEEDS = range(10)


def splits(name):
    """X and y of the training, validation and test rows."""
    table = pd.read_csv(data_file(f"proben1/{name}.csv"))
    X, y = table.drop(columns=["split", "class"]).to_numpy(float), table["class"].to_numpy()
    parts = (table["split"] == part for part in ("train", "validation", "test"))
    return [(X[rows], y[rows]) for rows in parts]


def measure(training, validation, test, seed):
    """The test error in percent, the connections, the hidden nodes and the seconds."""
    seconds, model = timed(lambda: EPNetClassifier(random_state=seed).fit(*training, *validation))
    return 100 * (1 - model.score(*test)), model.n_connections_, model.n_hidden_, seconds


def warm_up():
    EPNetClassifier(max_evaluations=200, random_state=0).fit(np.eye(4), [0, 1, 0, 1])


if __name__ == "__main__":
    warm_up()
    errors = []
    for name, (his_error, his_weights) in PRECHELT.items():
        runs = np.array([measure(*splits(name), seed) for seed in SEEDS])
        error, connections, hidden, seconds = runs.mean(axis=0)
        errors.append(error)
        measured = (
            f"{error:.2f}% with {connections:.0f} connections (at most {runs[:, 1].max():.0f}) "
            f"and {hidden:.1f} hidden nodes, in {seconds:.1f} s; Prechelt: {his_error:.2f}%"
        )
        required = f"{his_error + 1.5:.2f}% with {his_weights // 2} connections"
        met = error <= his_error + 1.5 and connections <= his_weights / 2
        verdict(f"test error on {name}, mean of 10 seeds", measured, required, met)
    mean = np.mean(errors)
    verdict("mean test error over the five", f"{mean:.2f}%", "Prechelt's 12.45%", mean <= 12.45)
