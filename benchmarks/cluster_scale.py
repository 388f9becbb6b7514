"""Time and peak memory on up to 100,000 rows of 20 features, each size in a fresh process."""

import json
import resource
import subprocess
import sys

import numpy as np

from common import timed, verdict

SIZES = 25_000, 50_000, 100_000
SPREADS = {"separate groups": 5.0, "overlapping groups": 0.7, "noise": 0.0}


def fit(rows, spread):
    from evoframe_cluster import GeneticClustering

    rng = np.random.default_rng(0)
    X = rng.normal(0, spread, (10, 20))[rng.integers(10, size=rows)] + rng.normal(size=(rows, 20))
    GeneticClustering(10, random_state=0).fit(X[:100])  # loads the kernels
    seconds, model = timed(lambda: GeneticClustering(10, random_state=0).fit(X))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, model.result_.evaluations, peak * (1 if sys.platform == "darwin" else 1024)


def growth(kind, spread):
    commands = [[sys.executable, __file__, str(rows), str(spread)] for rows in SIZES]
    seconds, evaluations, peaks = np.array(
        [json.loads(subprocess.check_output(command)) for command in commands]
    ).T
    verdict(f"memory, {kind}", f"{peaks[-1] / 1e6:.0f} MB", "under 1 GB", peaks[-1] < 1e9)
    power = np.polyfit(np.log(SIZES), np.log(seconds), 1)[0]
    times = ", ".join(
        f"{rows:,} rows: {took:.1f} s for {count:.0f} evaluations"
        for rows, took, count in zip(SIZES, seconds, evaluations, strict=True)
    )
    verdict(f"time, {kind}", f"rows^{power:.2f} ({times})", "about linear", power <= 1.25)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(fit(int(sys.argv[1]), float(sys.argv[2]))))
    else:
        for case in SPREADS.items():
            growth(*case)
