"""What each part of ega is worth: the 25 functions of bits, with one part off at a time."""

import numpy as np

import evoframe as ef
from suites import EVALUATIONS, pbo_medians

INSTANCE, SIZE = 4, 100
VARIANTS = {
    "everything on": {},
    "random pairs": {"selection": "random"},
    "no crossover": {"pc": 0},
    "no mutation": {"pm": 0},
    "no elitism": {"elitism": False},
    "no climbers": {"eta": 0},
    "no self-adaptation": {"adapt": False},
    "no scout": {"scout": False},
    "no linkage": {"linkage": False},
    "no restarts": {"restart": False},
    "classic": {"classic": True},
}
RATES = 0.005, 0.01, 0.02, 0.04
VARIANTS |= {f"Pm = {pm}": {"pm": pm} for pm in RATES}
VARIANTS |= {f"no climbers, Pm = {pm}": {"pm": pm, "eta": 0} for pm in RATES}


def ega(settings):
    def search(function, size, seed):
        options = {"algorithm": ef.EGA(**settings), "seed": seed, "max_evaluations": EVALUATIONS}
        ef.maximize(function, ef.Bits(size), batch=True, **options)

    return search


def guessing(function, size, seed):
    function(np.random.default_rng(seed).integers(2, size=(EVALUATIONS, size)))


def main():
    medians = np.array([pbo_medians(ega(v), INSTANCE, SIZE) for v in VARIANTS.values()])
    best = medians.max(axis=0)

    floor = pbo_medians(guessing, INSTANCE, SIZE)
    print("variant | score, from 0 for guessing to 100 for the best variant | worse on | better on")
    for name, row in zip(VARIANTS, medians, strict=True):
        score = 100 * np.mean((row - floor) / (best - floor))
        print(f"{name} | {score:.1f} | {np.sum(row < medians[0])} | {np.sum(row > medians[0])}")


if __name__ == "__main__":
    main()
