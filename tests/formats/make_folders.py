"""Save the run folders that later releases must open: python make_folders.py [RUN…]

Each is saved as FORMAT/RUN.ENDING.tar.xz, which holds the folder `run` and, in `expected.json`,
what the release reported about it. An existing archive is never replaced. This file uses only
documented names, so that any release can run it.
"""

import json
import multiprocessing
import operator
import os
import random
import signal
import sys
import tarfile
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from deap import gp

import evoframe as ef

HERE = Path(__file__).absolute().parent
FINISHED, INTERRUPTED, KILLED = "finished", "interrupted", "killed"
TABLE_BUDGET = 50

IRIS = {"data": "sklearn:iris"}
SMALL = {
    "onemax": {"size": 40},
    "weights": IRIS | {"hidden": [2]},
    "forecast": {"data": "series.csv", "horizon": 4},
    "som": IRIS | {"shape": [2, 3], "target": "target", "epochs": 3},
    "cluster": IRIS | {"target": "target", "groups": 3},
    "epnet": IRIS | {"max_hidden": 3, "start_hidden": [1, 2]},
    "rbf": IRIS | {"centres": 3},
    "svm": IRIS,
    "lvq": IRIS | {"prototypes": 3, "epochs": 3},
}
"""For each bundled problem, options that keep it small. A file is named from this folder."""


def options_of(problem):
    options = SMALL[problem]
    is_file = not options.get("data", "sklearn:").startswith("sklearn:")
    return options | {"data": str(HERE / options["data"])} if is_file else options


@dataclass(frozen=True)
class Material:
    name: str
    density: float
    supplier: str = field(default="", repr=False)


BOX = ef.Reals(-2, 2, size=3)
PARTLY_FIXED = ef.Reals([-2, 1, -2, 0], [2, 1, 2, 0])
MIXED = ef.Record(size=BOX, bolts=ef.Integers(1, 9), metal=ef.Choice(["tin", "iron", "steel"]))
PARTS = ef.Record(
    material=ef.Choice([Material("steel", 7.8), Material("oak", 0.7)]),
    shape=ef.Choice([(1, 2), (3, 4)]),
    holes=ef.Bits(20),
)
NOISE = np.random.default_rng(0)


def bowl(x):
    return float(((x - 0.5) ** 2).sum())


def valley(x):
    return float((30 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def fitting(part):
    return bowl(part["size"]) + (part["bolts"] - 4) ** 2 + len(part["metal"])


def bowls(x):
    return (x**2).sum(), ((x - 1) ** 2).sum()


def terraces(x):
    """Flat in places, so that a search soon stalls and restarts."""
    return float(np.floor(20 * np.abs(x - 0.5)).sum())


def noisy_bowl(x):
    return bowl(x) + NOISE.normal(0, 0.05)


def brittle_bowl(x):
    if int(abs(x[0]) * 1e6) % 4 == 0:
        raise ArithmeticError("no solution")
    return bowl(x)


def traps(bits):
    """Blocks of four bits, whose slopes lead away from the optimum."""
    ones = bits.reshape(-1, 4).sum(axis=1).astype(int)
    return float(np.where(ones == 4, 0, ones + 1).sum())


def mass(part):
    return part["material"].density * sum(part["shape"]) - part["holes"].sum() / 20


def structures():
    """None for a release that lacks these encodings."""
    if not hasattr(ef, "Tree"):
        return None
    primitives = gp.PrimitiveSet("main", 1)
    primitives.addPrimitive(operator.add, 2)
    primitives.addEphemeralConstant("digit", partial(random.randint, 0, 9))
    return ef.Record(
        formula=ef.Tree(primitives, 9),
        mix=ef.OneOf(shares=ef.Shares(3), subset=ef.Subset(9, (1, 3))),
        layers=ef.ListOf(ef.Integers(2, 64, log=True, step=2), 0, 3),
    )


def bulk(design):
    return len(str(design["formula"])) + float(design["mix"][1][0]) + sum(design["layers"])


def generation(number):
    return lambda seen: seen[-1].generation >= number


def restarted(times):
    return lambda seen: len(seen) > 10 and seen[-10].record["restarts"] >= times


def has_more_offspring(seen):
    return seen[-1].record["offspring"] >= 8 * seen[0].record["offspring"]


def is_scanning(seen):
    """cma's step size does not change during a scan."""
    return len(seen) > 1 and seen[-1].record["sigma"] == seen[-2].record["sigma"]


def in_second_stage(seen):
    return seen[-1].stage != seen[0].stage and seen[-1].record["gen"] >= 1


@dataclass(frozen=True)
class Run:
    subject: str | Callable
    """A bundled problem's name, or a function to minimise."""
    options: dict
    is_ready: Callable = field(default=generation(6))
    """Given the statuses so far, whether the run has reached the state that is to be saved."""
    endings: tuple[str, ...] = FINISHED, INTERRUPTED
    pause: float = 0.0
    """The seconds that an evaluation takes while the folder is made."""

    def __call__(self, function=None, **more):
        """Start or resume the run, with `function` in place of its own if that is given."""
        options = self.options | {"seed": 1} | more
        if isinstance(self.subject, str):
            return ef.run(self.subject, **options)
        space, directions = options.pop("space"), options.pop("directions", "minimize")
        return ef.optimize(function or self.subject, space, directions, **options)


def search(function, algorithm, space=BOX, **options):
    return function, {"space": space, "algorithm": algorithm, "population": 8} | options


def bundled(problem, **options):
    return problem, options_of(problem) | options


RUNS = {
    "ega-reals": Run(*search(terraces, "ega", population=4), has_more_offspring),
    "ega-elders": Run(*search(terraces, "ega", population=4), restarted(2)),
    "ega-scouts": Run(*search(traps, "ega", ef.Bits(16)), restarted(1)),
    "ega-classic": Run(*search(bowl, ef.EGA(classic=True))),
    "ega-tiny": Run(*search(traps, "ega", ef.Bits(8)), generation(3)),
    "sga": Run(*search(bowl, "sga"), generation(12)),
    "ep": Run(*search(bowl, "ep")),
    "cma": Run(*search(bowl, "cma"), generation(25)),
    "cma-scanning": Run(*search(terraces, "cma"), is_scanning),
    "cma-restarted": Run(*search(terraces, "cma"), restarted(1)),
    "cma-fixed": Run(*search(bowl, "cma", PARTLY_FIXED), generation(10)),
    "nsga2": Run(*search(bowls, "nsga2", directions=["minimize"] * 2)),
    "sms": Run(*search(bowls, "sms", directions=["minimize"] * 2)),
    "de": Run(*search(bowl, "de")),
    "sqp": Run(*search(valley, "sqp"), generation(9)),
    "bayes": Run(*search(bowl, "bayes"), generation(1)),
    "trust": Run(*search(valley, "trust"), generation(3)),
    "anneal": Run(*search(bowl, "anneal"), generation(3)),
    "p3": Run(*search(traps, "p3", ef.Bits(16)), generation(3)),
    "discrete": Run(*search(traps, "ega+anneal+p3", ef.Bits(16)), generation(5)),
    "portfolio": Run(*search(valley, "cma+de+sqp"), generation(9)),
    "cma-mixed": Run(*search(fitting, "cma", MIXED), generation(9)),
    "noisy-ega": Run(*search(noisy_bowl, "ega", noisy=True), generation(10)),
    "noisy-cma": Run(*search(noisy_bowl, "cma", noisy=True), generation(15)),
    "constrained": Run(*search(bowl, "ega", constraints=[lambda x: 1 - x[0]])),
    "failures": Run(*search(brittle_bowl, "ega", on_error="skip")),
    "objects": Run(*search(mass, "ega", PARTS), generation(3)),
    "structures": Run(*search(bulk, "ega", structures()), generation(3)),
    # A checkpoint is due after a second.
    "past-checkpoint": Run(*search(bowl, "ep"), generation(9), (KILLED,), pause=0.02),
    "before-checkpoint": Run(*search(bowl, "ega"), generation(2), (KILLED,), pause=0.004),
    "backprop": Run(*bundled("weights", algorithm="backprop"), generation(20)),
    "epnet": Run(*bundled("epnet", algorithm="epnet", population=4), generation(4)),
    "plan": Run(*bundled("weights", norm="mae", algorithm="ega", population=6), in_second_stage),
    **{
        rule: Run(*bundled(problem, algorithm=rule, epochs=8), generation(3))
        for problem, rules in {
            "som": ["batch", "kohonen"],
            "lvq": ["lvq1", "glvq", "gmlvq"],
        }.items()
        for rule in rules
    },
    "vq": Run("lvq", IRIS | {"algorithm": "vq", "prototypes": 6}, generation(0)),
    **{
        problem: Run(*bundled(problem, population=6), endings=(FINISHED,))
        for problem in ("onemax", "forecast", "cluster", "rbf", "svm")
    },
}


def plain(value):
    """The value in JSON's types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, gp.PrimitiveTree):
        value = str(value)
    if is_dataclass(value):
        value = asdict(value)
    if isinstance(value, dict):
        return {str(name): plain(part) for name, part in value.items()}
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


def facts(result):
    names = ["problem", "algorithm", "direction", "seed", "best", "fitness", "violation", "label"]
    names += ["evaluations", "generations", "failures", "stop_reason", "seconds", "notes"]
    names += ["population", "history", "metrics"]
    front = result.front and {
        "candidates": result.front.candidates,
        "fitness": result.front.fitness,
    }
    parts = {"front": front, "stages": [facts(stage) for stage in result.stages]}
    return plain({name: getattr(result, name) for name in names} | parts)


def predictions(result, run):
    return result.model and plain(result.model.predict(run.options["data"]))


def append_to(log, value):
    """Append to a file, which outlives a killed process."""
    with Path(log).open("a") as file:
        print(json.dumps(plain(value)), file=file)


def read_log(log):
    return [json.loads(line) for line in Path(log).read_text().splitlines()]


def evaluations_until_ready(run):
    seen = []
    run(
        max_evaluations=20_000, observers=[lambda status: seen.append(status) or run.is_ready(seen)]
    )
    assert run.is_ready(seen)
    return seen[-1].evaluations


def perform(run, ending, budget, last_call):
    """Run until the budget is spent, or stop early in the way that `ending` names."""
    seen, calls = [], []

    def function(candidate):
        if len(calls) == last_call and ending == KILLED:
            os.kill(os.getpid(), signal.SIGKILL)
        if len(calls) == last_call and ending == INTERRUPTED:
            raise KeyboardInterrupt
        calls.append(candidate)
        if run.pause:
            time.sleep(run.pause)
        value = None
        try:
            return (value := run.subject(candidate))
        finally:
            append_to("calls", {"candidate": candidate, "value": value})

    def observe(status):
        seen.append(status)
        append_to(
            "statuses", {n: getattr(status, n) for n in ("generation", "evaluations", "record")}
        )
        if last_call is None and ending == INTERRUPTED and run.is_ready(seen):
            raise KeyboardInterrupt

    try:
        return run(function, max_evaluations=budget, out="run", observers=[observe])
    except ef.Interrupted as interruption:
        return interruption.result


def save_run(run, ending):
    """Write the folder `run` in the working directory, and return what the tests should expect."""
    budget, last_call, returned, loaded = TABLE_BUDGET, None, None, None
    if callable(run.subject):
        last_call = evaluations_until_ready(run) + 5  # in the middle of a generation
        budget = last_call if ending == FINISHED else 2 * last_call
    Path("calls").touch()
    if ending == KILLED:
        # A fork has its kernels compiled, so that only the function takes time.
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=perform, args=(run, ending, budget, last_call))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    else:
        returned = perform(run, ending, budget, last_call)
        assert (returned.stop_reason == "interrupted") == (ending == INTERRUPTED)
    with suppress(ef.UsageError):  # 0.1.0 loads no unfinished run
        loaded = ef.load("run")
    return {
        "max_evaluations": budget,
        "returned": returned and facts(returned),
        "loaded": loaded and facts(loaded),
        "predictions": loaded and predictions(loaded, run),
        "statuses": read_log("statuses"),
        "calls": read_log("calls"),
    }


def format_written():
    with TemporaryDirectory() as folder:
        ef.minimize(bowl, BOX, seed=1, max_evaluations=10, out=folder)
        return json.loads(Path(folder, "run.json").read_text())["format"]


def anonymised(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return None if Path(member.name).name in ("report.html", ".lock") else member


def make(run, ending, archive):
    with TemporaryDirectory() as scratch, chdir(scratch):
        Path("expected.json").write_text(json.dumps(save_run(run, ending)) + "\n")
        record = Path("run/run.json")
        record.write_text(record.read_text().replace(f"{HERE}/", ""))
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "x:xz") as packed:
            for name in "run", "expected.json":
                packed.add(name, filter=anonymised)


if __name__ == "__main__":
    directory = HERE / str(format_written())
    for name in sys.argv[1:] or RUNS:
        for ending in RUNS[name].endings:
            if not (archive := directory / f"{name}.{ending}.tar.xz").exists():
                make(RUNS[name], ending, archive)
                print(archive.relative_to(HERE))
