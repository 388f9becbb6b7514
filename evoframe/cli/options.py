"""A run's options, from the command-line flags and the `--config` file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from evoframe.cli.config_file import read_config
from evoframe.cli.flags import Fields, parse, summary_of
from evoframe.core.config import Config
from evoframe.core.errors import UsageError
from evoframe.engine.options import RunOptions
from evoframe.plugin.files import instance_option
from evoframe.plugin.registry import installed


class CommandOptions(Config):
    config: Path | None = Field(None, description="A TOML file of options; flags override it")
    out: Path | None = Field(None, description="The run folder; a new one under runs/ if not given")
    as_json: bool = Field(False, description="Print the summary as one JSON object")
    progress: bool = Field(True, description="Show progress on standard error")


def run_fields(*names: str) -> Fields:
    return {name: RunOptions.model_fields[name] for name in names}


def command_fields(*names: str) -> Fields:
    return {name.removeprefix("as_"): CommandOptions.model_fields[name] for name in names}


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
        settings = {}  # the file's settings are for another algorithm
    default = problem.usual_algorithm if isinstance(problem.direction, str) else "sms"
    algorithm_name = default if chosen == "auto" else "portfolio" if "+" in chosen else chosen
    algorithm = installed().algorithm(algorithm_name)

    search = run_fields("algorithm", "population", "seed", "noisy", "known", "equality_tolerance")
    groups = {
        f"Options of {name}": {**own, **command_fields("config")},
        "Search": search,
        **more,
        f"Options of the algorithm {algorithm.name}": algorithm.model_fields,
    }
    positional = instance_option(problem.config_type)
    for option in unknown_flags(tokens, groups):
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
        options[positional] = _instance_file(options[positional], positional, as_argument)
    elif positional and own[positional].is_required():
        raise UsageError(
            f"The option {positional!r} is required. Usage: evoframe {command} {name} FILE"
        )
    for option in algorithm.model_fields.keys() & options.keys() - own.keys():
        settings[option] = options.pop(option)
    return options | {"algorithm": algorithm(**settings) if settings else chosen}


def unknown_flags(tokens: Sequence[str], groups: Mapping[str, Fields]) -> list[str]:
    """The options that are given as flags but belong to none of the groups."""
    flags = [token[2:].partition("=")[0] for token in tokens if token.startswith("--")]
    options = [flag.replace("-", "_") for flag in flags]
    return [name for name in options if not any(name in fields for fields in groups.values())]


def _fields_of(algorithm: str) -> set[str]:
    return {
        name for offer in installed().algorithms[algorithm] for name in offer.supplied.model_fields
    }


def _peek(tokens: Sequence[str], flag: str) -> str | None:
    """A flag's value, read before parsing because it decides which other flags exist."""
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token == flag:
            return following
        if token.startswith(f"{flag}="):
            return token.partition("=")[2]
    return None


def _instance_file(given: Any, option: str, as_argument: bool) -> Any:
    """The instance option's value, checked. `data` may also be a name such as `sklearn:wine`."""
    if option == "data":
        is_file = isinstance(given, str) and os.path.isfile(given)  # noqa: PTH113
        return str(Path(given).absolute()) if is_file else given
    path = Path(str(given)).expanduser()
    if as_argument and not os.access(path, os.R_OK):
        reason = "Permission denied" if os.access(path, os.F_OK) else "No such file"
        raise UsageError(f"Cannot read {given}: {reason}.")
    return given
