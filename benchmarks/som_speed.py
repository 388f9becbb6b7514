"""The speed of `som`: a 20×20 map on letter against MiniSom, and a million rows on a 30×30 map."""

import multiprocessing
import resource
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.preprocessing import scale

from common import load, timed, verdict
from evoframe_kohonen import SOM, Lattice, Map

SHAPE, EPOCHS, SEEDS = (20, 20), 5, range(3)


def ours(X, seed):
    return SOM(SHAPE, epochs=EPOCHS, random_state=seed).fit(X).codebook_


def minisom(X, seed):
    from minisom import MiniSom

    peer = MiniSom(*SHAPE, X.shape[1], sigma=3, learning_rate=0.5, random_seed=seed)
    peer.pca_weights_init(X)
    peer.train(X, EPOCHS * len(X), random_order=True)
    return peer.get_weights()


def compare_with_minisom():
    X = scale(load("letter")[0])
    ours(X, 0)  # compiles
    runs = {ours: [], minisom: []}
    for seed in SEEDS:
        for train, figures in runs.items():
            seconds, codebook = timed(lambda: train(X, seed), 5 if train is ours else 1)  # noqa: B023
            trained = Map(Lattice(*SHAPE), codebook)
            figures.append((seconds, trained.quantization_error(X), trained.topographic_error(X)))
    (seconds, error, topographic), (peer_seconds, peer_error, peer_topographic) = (
        np.median(figures, axis=0) for figures in runs.values()
    )
    verdict(
        "20×20 map on letter, speed",
        f"{peer_seconds / seconds:.0f}× ({seconds:.3f} s; MiniSom {peer_seconds:.1f} s)",
        "30×",
        peer_seconds >= 30 * seconds,
    )
    verdict(
        "its quantisation error",
        f"{error:.3f} (MiniSom {peer_error:.3f}; {error / peer_error - 1:+.1%})",
        "at most 2% higher",
        error <= 1.02 * peer_error,
    )
    measured = f"{topographic:.3f} (MiniSom {peer_topographic:.3f})"
    verdict("its topographic error", measured, "no higher", topographic <= peer_topographic)


def fit_and_score(rows):
    """The seconds, and the peak memory of the whole process in bytes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 16))
    X[:, :4] += 3 * rng.integers(3, size=(rows, 4))

    def work(X):
        som = SOM((30, 30), random_state=0).fit(X)
        return som.quantization_error(X), som.topographic_error(X), som.predict(X)

    work(X[:100])
    seconds = statistics.median(timed(lambda: work(X))[0] for _ in range(3))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def a_million_rows():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as new:
        (quarter, _), (seconds, peak) = new.map(fit_and_score, [250_000, 1_000_000])
    what = "a million rows of 16 features on a 30×30 map, fitted and scored"
    verdict(what, f"{peak / 1e9:.2f} GB at the peak", "under 1 GB", peak < 1e9)
    measured = f"{seconds:.1f} s, {seconds / quarter:.1f}× that of a quarter of the rows"
    verdict("its time", measured, "linear: about 4×, at most 5×", seconds <= 5 * quarter)


if __name__ == "__main__":
    compare_with_minisom()
    a_million_rows()
