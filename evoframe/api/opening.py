"""Starting a new run, or reopening the one in a run folder."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from evoframe.api.describing import describe_run, fingerprint_of
from evoframe.api.resuming import check_same_search, is_upgraded, saved_auto_choice
from evoframe.core.errors import UsageError
from evoframe.engine.options import RunOptions
from evoframe.engine.run import Run
from evoframe.engine.saving import Saver
from evoframe.engine.setup import prepare
from evoframe.plugin.problem import Problem, overrides
from evoframe.storage.folder import MANIFEST, Folder
from evoframe.storage.manifest import Manifest, read_manifest


@contextmanager
def open_run(problem: Problem[Any], options: RunOptions) -> Iterator[Run]:
    """The run, with its problem prepared and its folder locked."""
    if options.out is None:
        if options.resume:
            raise UsageError("resume=True needs out=, the folder of the run.")
        seed = _seed_of(options)
        yield Run(problem, options, seed, _prepared(problem, seed)[1])
        return

    folder = Folder(options.out, problem.file_names if overrides(problem, "file_text") else ())
    former = read_manifest(folder) if options.resume and folder.holds_run else None
    if former:
        options = _with_saved_options(problem, options, former)
    else:
        folder.refuse_overwriting()
    seed = _seed_of(options)
    data_hash, fingerprint = _prepared(problem, seed)
    manifest = describe_run(problem, options, seed, data_hash)
    if former and (choice := saved_auto_choice(former, manifest)):
        options = options.replace(**choice)
        manifest = replace(describe_run(problem, options, seed, data_hash), asked=manifest.asked)
    with folder.held():
        if former:
            former = read_manifest(folder)  # another process may have changed it before the lock
            manifest = check_same_search(folder, former, manifest, problem.config)
        else:
            folder.refuse_overwriting()  # check again, now that the folder is locked
            if not folder.write({MANIFEST: manifest.as_text()}):
                raise UsageError(folder.faults[MANIFEST])
        upgraded = former is not None and is_upgraded(former, manifest)
        saver = Saver(folder, manifest, former)
        yield Run(problem, options, seed, fingerprint, saver, upgraded=upgraded)


def _prepared(problem: Problem[Any], seed: int) -> tuple[str | None, str]:
    """The hash of the problem's data, and its fingerprint."""
    data_hash, is_random = prepare(problem, seed)
    return data_hash, fingerprint_of(problem, data_hash, seed if is_random else None)


def _with_saved_options(problem: Problem[Any], options: RunOptions, former: Manifest) -> RunOptions:
    """Restore the saved seed, `asynchronous` and the problem's options that a resumed run keeps."""
    kept = problem.config.kept_on_resume.items()
    if changes := {name: former.search.options.get(name, old) for name, old in kept}:
        problem.config = problem.config.replace(**changes)
    if former.limits.get("asynchronous"):
        options = options.replace(asynchronous=True)
    return options.replace(seed=former.search.seed) if options.seed is None else options


def _seed_of(options: RunOptions) -> int:
    return secrets.randbits(32) if options.seed is None else options.seed
