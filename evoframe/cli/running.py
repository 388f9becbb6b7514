"""`evoframe run` and `evoframe resume`."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from itertools import count
from pathlib import Path

from evoframe import api
from evoframe.cli.flags import parse
from evoframe.cli.options import command_fields, options_of, run_fields, unknown_flags
from evoframe.cli.output import how_to_resume, print_result, say
from evoframe.core.errors import Interrupted, UsageError
from evoframe.engine.options import LIMITS
from evoframe.plugin.result import Result
from evoframe.storage.folder import Folder

EVALUATING = "workers", "scheduler", "asynchronous", "timeout", "on_error"


def run(name: str, tokens: Sequence[str]) -> int:
    groups = {
        "Limits": run_fields(*LIMITS),
        "Evaluating": run_fields(*EVALUATING),
        "Output": command_fields("out", "as_json", "progress"),
    }
    options = options_of("run", name, tokens, groups)
    if options is None:
        return 0
    as_json = options.pop("json", False)
    out = options.setdefault("out", _new_folder(name))
    return _run_and_print(lambda: api.run(name, **{"progress": True} | options), out, as_json)


def resume(folder: Path, summary: str, tokens: Sequence[str]) -> int:
    groups = {
        "Limits, which count from the start of the run": run_fields(*LIMITS),
        "Evaluating": run_fields(*EVALUATING, "recheck"),
        "Output": command_fields("as_json", "progress"),
    }
    for option in unknown_flags(tokens, groups):
        if option in ("algorithm", "population", "seed", "noisy"):
            raise UsageError(f"A run's {option} cannot change. Start a new run for that.")
    given = parse("resume DIR", summary, groups, tokens)
    if given is None:
        return 0
    as_json = given.pop("json", False)
    given.setdefault("progress", True)
    return _run_and_print(lambda: api.resume(folder, **given), folder, as_json)


def _run_and_print(search: Callable[[], Result], out: Path, as_json: bool) -> int:
    """Run the search, print its result, and return the exit status."""
    folder = Folder(out)
    try:
        with redirect_stdout(sys.stderr):  # keep a plugin's prints out of the result
            result = search()
    except Interrupted as interruption:
        if interruption.result is not None:
            print_result(interruption.result, as_json)
        say(f"Interrupted. {how_to_resume(out)}")
        return 130
    except Exception as error:
        if hasattr(error, "candidate") and folder.holds_run:
            error.add_note(how_to_resume(out, "--on-error", "skip"))
        raise
    print_result(result, as_json)
    return 1 if result.faults else 0


def _new_folder(problem: str) -> Path:
    stem = f"{problem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (Path("runs", f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    return next(path for path in names if not path.exists())
