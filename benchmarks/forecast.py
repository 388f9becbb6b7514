"""How well `forecast` foretells the last year of three monthly series, beside two baselines."""

import numpy as np

import evoframe as ef
from common import data_file, verdict

SERIES = "airline", "champagne", "car_sales"
METHODS = "test", "naive", "linear"
SEEDS = range(10)


def errors(name, seed):
    """One step ahead and over the horizon, each method's mean percentage error."""
    data = data_file(f"{name}.csv")
    metrics = ef.run("forecast", data=data, target="value", horizon=12, seed=seed).metrics
    return [[metrics[f"{method}_{reach}mape"] for method in METHODS] for reach in ("", "horizon_")]


def beside(figures):
    return "{:.2f}%; seasonal naive: {:.2f}%; ridge: {:.2f}%".format(*figures)


if __name__ == "__main__":
    runs = np.array([[errors(name, seed) for name in SERIES] for seed in SEEDS])
    for name, (one_step, _) in zip(SERIES, np.median(runs, axis=0), strict=True):
        print(f"     | {name}, one step ahead | {beside(one_step)}")
    one_step, horizon = np.median(runs.mean(axis=1), axis=0)
    what = "mean error over the three series, median of 10 seeds"
    print(f"     | {what}, 12 months ahead at once | {beside(horizon)}")
    verdict(f"{what}, one step ahead", beside(one_step), "below 7.0%", one_step[0] < 7)
