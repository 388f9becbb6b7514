"""Workers solve the caller's problem, and draw random numbers of their own."""

import importlib
import os
import random
import site
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import evoframe as ef
from evoframe.engine.pools.process_state import ProcessState
from support import same_run

pytestmark = pytest.mark.usefixtures("no_report")

MODEL = """
import copy, dataclasses, enum, functools, logging, os, random, sqlite3, tempfile, threading
from random import gauss
import numpy as np
import {name}_helper as helper

TARGET, SETTINGS, CENTRE, DATA, GPU = 0, dict(target=0), np.zeros(2), None, 0
LOCK, LOG, SCRATCH = threading.Lock(), logging.getLogger("model"), tempfile.NamedTemporaryFile()
DATABASE = sqlite3.connect(":memory:")
RNG, LEGACY, PLAIN = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)

def miss(x, target): return float(np.square(x - target).sum())
def patched(): return 0
def choose_gpu():
    global GPU
    GPU = 7

@functools.cache
def cached(): return TARGET

class Kind(enum.Enum):
    ONE = 1
    def target(self): return TARGET

@dataclasses.dataclass
class Simulator:
    target: float = 0
    offset = 0
    def __post_init__(self): self.lock, self.database = threading.RLock(), DATABASE
    def save(self): SCRATCH.write(b"never called")

SIMULATOR = Simulator()

def of_global(x):
    with LOCK:
        LOG.debug("scoring")
        return miss(x, TARGET)
def of_dict(x, settings=SETTINGS): return miss(x, settings["target"])
def of_array(x): return miss(x, CENTRE)
def of_class(x): return miss(x, Simulator().offset)
def of_instance(x): return miss(x, SIMULATOR.target)
def of_enum(x): return miss(x, Kind.ONE.target())
def of_helper(x): return miss(x, helper.shift())
def of_computed_name(x): return miss(x, getattr(helper, "shift".upper()))
def of_inner_import(x):
    from {name}_helper import SHIFT
    return miss(x, SHIFT)
def of_patch(x): return miss(x, patched())
def of_cache(x): return miss(x, cached())
def of_environment(x): return miss(x, float(os.environ.get("MODEL_TARGET", 0)))
def of_directory(x): return miss(x, float(open("target.txt").read()))
@np.errstate(all="ignore")
def of_decorated(x): return miss(x, TARGET)
def of_database(x): return miss(x, DATABASE.execute("select 1").fetchone()[0])

def reseeds(x):
    LEGACY.seed(1), np.random.seed(2)
    return miss(x, LEGACY.normal() + np.random.normal())
def copies(x): return miss(x, copy.deepcopy(RNG).random())
def draws_once(x):
    global DATA
    if DATA is None:
        DATA = RNG.random()
    return miss(x, DATA)

class Lazy:
    data = None
    def __call__(self, x):
        self.set_up()
        return miss(x, self.data)
    def set_up(self):
        if self.data is not None:
            return
        self.data = RNG.random()
returns_early = Lazy()
@functools.cache
def targets(count): return np.random.normal(size=count) + random.random()
def caches_global_draws(x): return miss(x, targets(2))

FOLDER = tempfile.TemporaryDirectory()
INPUT = os.path.join(FOLDER.name, "input")
def use_folder(): return FOLDER.name, INPUT

def draws(own=np.random.default_rng(1)):
    return [random.random(), gauss(0, 1), np.random.rand(), RNG.random(), LEGACY.normal(),
            PLAIN.gauss(0, 1), own.random(), RNG.spawn(1)[0].random()]
"""
HELPER = "SHIFT = 0\ndef shift(): return SHIFT\n"


def search(fitness, **options):
    options = {"seed": 1, "algorithm": "ega", "population": 6, "max_evaluations": 30} | options
    return ef.minimize(fitness, ef.Reals(-5, 5, size=2), **options)


@pytest.fixture(scope="module")
def executor():
    """Its workers start before any test changes the process state."""
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        search(np.sum, executor=executor)
        yield executor


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Import a new module, with a name of its own."""
    name = "model_" + tmp_path.name
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source):
        (tmp_path / f"{name}.py").write_text(source.format(name=name))
        (tmp_path / f"{name}_helper.py").write_text(HELPER)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    return write


@pytest.fixture
def model(write):
    model = write(MODEL)
    yield model
    model.DATABASE.close()
    model.SCRATCH.close()
    model.FOLDER.cleanup()


def test_workers_see_what_was_set_after_import(model, executor, tmp_path, monkeypatch):
    names = [name for name in vars(model) if name.startswith("of_") and name != "of_database"]
    for target in 3, -2:
        model.TARGET = model.SETTINGS["target"] = model.CENTRE[:] = target
        model.Simulator.offset = model.SIMULATOR.target = model.helper.SHIFT = target
        model.patched = lambda target=target: target
        model.cached.cache_clear()
        monkeypatch.setenv("MODEL_TARGET", str(target))
        monkeypatch.chdir(tmp_path)
        Path("target.txt").write_text(str(target))
        right = search(lambda x, target=target: float(np.square(x - target).sum()))
        for name in names:
            assert same_run(search(getattr(model, name), executor=executor), right), name
    assert Path(model.SCRATCH.name).exists()
    assert executor.submit(os.getenv, "MODEL_TARGET").result() is None


def test_our_own_workers_see_it_too_and_so_does_compiled_code(write):
    model = write(
        "import numba\nTARGET = 0\n"
        "@numba.njit\ndef shift(): return TARGET\n"
        "def loss(x): return abs(x[0] - shift())\n"
    )
    model.TARGET = 3
    assert same_run(search(model.loss, workers=2), search(lambda x: abs(x[0] - 3)))


def test_an_installed_package_keeps_its_settings(write, executor, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "getusersitepackages", lambda: str(tmp_path))
    model = write("TARGET = 0\ndef loss(x): return abs(x[0] - TARGET)\n")
    model.TARGET = 3
    for fitness in model.loss, lambda x: model.loss(x):
        assert same_run(search(fitness, executor=executor), search(model.loss))


def test_an_edit_on_disk_changes_nothing_or_is_refused(model, executor):
    file = Path(model.__file__)
    file.write_text(
        file.read_text().replace("x - target", "x - 4").replace("TARGET)\ndef", "1)\ndef")
    )
    assert same_run(search(model.of_array, executor=executor), search(model.of_array))
    with pytest.raises(ef.UsageError, match=r"of_decorated .* its file has changed"):
        search(model.of_decorated, executor=executor)


def test_what_an_observer_sets_reaches_the_workers(model, executor):
    def move(status):
        model.TARGET += 1

    alone = search(model.of_global, observers=[move])
    model.TARGET = 0
    assert same_run(search(model.of_global, observers=[move], executor=executor), alone)


def test_using_what_cannot_be_sent_is_refused_even_when_errors_are_skipped(model, executor):
    with pytest.raises(ef.UsageError, match=r"DATABASE, a sqlite3\.Connection"):
        search(model.of_database, executor=executor, on_error="skip")


def test_what_an_initializer_sets_stays(model):
    with ProcessPoolExecutor(1, get_context("spawn"), model.choose_gpu) as executor:
        assert search(lambda x: model.GPU, executor=executor).fitness == 7


def test_another_machine_gets_only_the_variables_that_the_code_names(monkeypatch):
    monkeypatch.setenv("MODEL_TARGET", "3")
    monkeypatch.setenv("PASSWORD", "secret")
    sent = ProcessState.capture({"environ", "MODEL_TARGET"}, same_machine=False)
    assert sent.variables == {"MODEL_TARGET": "3"}


@pytest.mark.parametrize("batch", [False, True])
def test_no_draw_repeats_within_a_run_or_its_resumption(model, executor, tmp_path, batch):
    log, draws = tmp_path / "draws", model.draws

    def noise(x):
        with log.open("a") as file:
            print(*(numbers := draws()), file=file)
        return sum(numbers) + x.sum(axis=-1)

    options = {"executor": executor, "batch": batch, "noisy": True}
    before = random.getstate(), model.RNG.bit_generator.state
    first = search(noise, out=tmp_path / "run", **options)
    assert batch or len(log.read_text().splitlines()) == first.evaluations
    search(noise, out=tmp_path / "run", resume=True, max_evaluations=60, **options)
    numbers = log.read_text().split()
    assert len(set(numbers)) == len(numbers)
    assert same_run(search(noise, **options), first)
    assert search(noise, seed=2, **options).fitness != first.fitness
    assert (random.getstate(), model.RNG.bit_generator.state) == before


@pytest.mark.parametrize(
    "name", ["reseeds", "copies", "draws_once", "returns_early", "caches_global_draws"]
)
def test_a_generator_that_is_used_deterministically_gives_the_same_values(model, executor, name):
    fitness = getattr(model, name)
    assert same_run(search(fitness, executor=executor), search(fitness))


def test_a_cache_that_already_holds_random_data_is_refused(model, executor):
    model.targets(2)
    with pytest.raises(ef.UsageError, match="targets holds random data"):
        search(model.caches_global_draws, executor=executor)


def test_each_worker_keeps_the_scratch_folder_that_it_made_at_import(model, executor, tmp_path):
    log, use_folder = tmp_path / "paths", model.use_folder

    def fitness(x):
        with log.open("a") as file:
            print(os.getpid(), *use_folder(), file=file)
        return x.sum()

    search(fitness, executor=executor)
    used = {tuple(line.split()) for line in log.read_text().splitlines()}
    assert len({process for process, *_ in used}) == len({path for *_, path in used}) == len(used)
    assert all(path.startswith(folder) and path != model.INPUT for _, folder, path in used)


def test_a_generator_that_is_made_on_first_use_is_not_shared_for_long(executor, tmp_path):
    log, kept = tmp_path / "draws", {}

    def noise(x):
        with log.open("a") as file:
            print(kept.setdefault("rng", np.random.default_rng(0)).random(), file=file)
        return x.sum()

    result = search(noise, executor=executor)
    first_draws = set(map(str, np.random.default_rng(0).random(30)))
    assert len(first_draws & set(log.read_text().split())) < result.evaluations / 4


def test_threads_leave_the_global_generators_alone():
    before = random.getstate()
    with ThreadPoolExecutor(2) as threads:
        search(np.sum, executor=threads)
    assert random.getstate() == before
