"""`evoframe run` and `evoframe resume`."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import Field

from evoframe import api
from evoframe.cli.flags import Fields, parse
from evoframe.cli.instances import instance_file, read_config
from evoframe.cli.output import how_to_resume, print_result, say
from evoframe.core.config import Config
from evoframe.core.errors import Interrupted, UsageError
from evoframe.engine.options import LIMITS, RunOptions
from evoframe.plugin.files import instance_option
from evoframe.plugin.registry import installed
from evoframe.plugin.result import Result
from evoframe.storage.folder import Folder

EVALUATING = "workers", "scheduler", "asynchronous", "timeout", "on_error"


class CommandOptions(Config):
    config: Path | None = Field(None, description="A TOML file of options; flags override it")
    out: Path | None = Field(None, description="The run folder; a new one under runs/ if not given")
    as_json: bool = Field(False, description="Print the summary as one JSON object")
    progress: bool = Field(True, description="Show progress on standard error")


def run_fields(*names: str) -> Fields:
    return {name: RunOptions.model_fields[name] for name in names}


def _command_fields(*names: str) -> Fields:
    return {name.removeprefix("as_"): CommandOptions.model_fields[name] for name in names}


def run(name: str, tokens: Sequence[str]) -> int:
    groups = {
        "Limits": run_fields(*LIMITS),
        "Evaluating": run_fields(*EVALUATING),
        "Output": _command_fields("out", "as_json", "progress"),
    }
    options = options_of("run", name, tokens, groups)
    if options is None:
        return 0
    as_json = options.pop("json", False)
    out = options.setdefault("out", _new_folder(name))
    return _show(lambda: api.run(name, **{"progress": True} | options), out, as_json)


def options_of(
    command: str, name: str, tokens: Sequence[str], more: Mapping[str, Fields]
) -> dict[str, Any] | None:
    """The options for a problem, from the flags and the config file. None after `--help`."""
    problem = installed().problem(name)
    own = problem.config_type.model_fields
    from_file = read_config(_peek(tokens, "--config"), own)
    in_file = from_file.pop("algorithm", "auto")
    settings = dict(in_file) if isinstance(in_file, dict) else {"name": in_file}
    named_in_file = str(settings.pop("name", "auto"))
    chosen = _peek(tokens, "--algorithm") or named_in_file
    if named_in_file not in (chosen, "auto"):
        settings = {}  # they are another algorithm's
    usual = problem.usual_algorithm if isinstance(problem.direction, str) else "sms"
    named = usual if chosen == "auto" else "portfolio" if "+" in chosen else chosen
    algorithm = installed().algorithm(named)

    search = run_fields("algorithm", "population", "seed", "noisy", "known", "equality_tolerance")
    groups = {
        f"Options of {name}": {**own, **_command_fields("config")},
        "Search": search,
        **more,
        f"Options of the algorithm {algorithm.name}": algorithm.model_fields,
    }
    positional = instance_option(problem.config_type)
    for option in _stray_flags(tokens, groups):
        owners = [n for n in sorted(installed().algorithms) if option in _fields_of(n)]
        if owners:
            raise UsageError(
                f"{option} is not an option of {name} or of {algorithm.name}. "
                f"It goes with --algorithm {' or '.join(owners)}."
            )
    given = parse(f"{command} {name}", summary_of(problem), groups, tokens, positional)
    if given is None:
        return None
    options = from_file | given
    options.pop("config", None)
    if positional and positional in options:
        as_flag = _peek(tokens, f"--{positional.replace('_', '-')}") is not None
        as_argument = positional in given and not as_flag
        options[positional] = instance_file(options[positional], positional, as_argument)
    elif positional and own[positional].is_required():
        raise UsageError(
            f"The option {positional!r} is required. Usage: evoframe {command} {name} FILE"
        )
    for option in algorithm.model_fields.keys() & options.keys() - own.keys():
        settings[option] = options.pop(option)
    return options | {"algorithm": algorithm(**settings) if settings else chosen}


def resume(folder: Path, tokens: Sequence[str]) -> int:
    groups = {
        "Limits, which count from the start of the run": run_fields(*LIMITS),
        "Evaluating": run_fields(*EVALUATING, "recheck"),
        "Output": _command_fields("as_json", "progress"),
    }
    for option in _stray_flags(tokens, groups):
        if option in ("algorithm", "population", "seed", "noisy"):
            raise UsageError(f"A run's {option} cannot change. Start a new run for that.")
    given = parse("resume DIR", "Continue a run, or give it a larger budget.", groups, tokens)
    if given is None:
        return 0
    as_json = given.pop("json", False)
    given.setdefault("progress", True)
    return _show(lambda: api.resume(folder, **given), folder, as_json)


def summary_of(kind: object) -> str:
    return inspect.cleandoc(kind.__doc__ or "").partition("\n")[0]


def _show(search: Callable[[], Result], out: Path, as_json: bool) -> int:
    folder = Folder(out)
    try:
        with redirect_stdout(sys.stderr):  # a plugin's prints are not part of the answer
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


def _stray_flags(tokens: Sequence[str], groups: Mapping[str, Fields]) -> list[str]:
    """The options that are given as flags, and that no group has."""
    flags = [token[2:].partition("=")[0] for token in tokens if token.startswith("--")]
    options = [flag.replace("-", "_") for flag in flags]
    return [name for name in options if not any(name in fields for fields in groups.values())]


def _fields_of(algorithm: str) -> set[str]:
    return {
        name for offer in installed().algorithms[algorithm] for name in offer.supplied.model_fields
    }


def _peek(tokens: Sequence[str], flag: str) -> str | None:
    """The value of a flag that decides which other flags there are."""
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token == flag:
            return following
        if token.startswith(f"{flag}="):
            return token.partition("=")[2]
    return None


def _new_folder(problem: str) -> Path:
    stem = f"{problem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (Path("runs", f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    return next(path for path in names if not path.exists())
