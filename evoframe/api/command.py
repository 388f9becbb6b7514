"""The command that reproduces a run."""

import json
from dataclasses import asdict
from typing import Any

from evoframe.core.config import Config
from evoframe.core.plain import is_data, plain
from evoframe.core.shell import command_line
from evoframe.engine.options import EQUALITY_TOLERANCE
from evoframe.plugin.files import instance_option
from evoframe.storage.manifest import Manifest


def command_for(manifest: Manifest, config: Config) -> str:
    """A command line if one can express the run, or else the options to give the script."""
    search, asked = manifest.search, asdict(manifest.asked)
    defaults = {
        name: plain(field.get_default(call_default_factory=True))
        for name, field in type(config).model_fields.items()
    }
    changed = {name: value for name, value in search.options.items() if value != defaults.get(name)}
    algorithm = asked.pop("algorithm")
    settings = {} if algorithm == "auto" else dict(algorithm)
    common: dict[Any, Any] = {"algorithm": settings.pop("name", None), "seed": search.seed}
    common |= manifest.limits
    if search.equality_tolerance != EQUALITY_TOLERANCE:
        common["equality_tolerance"] = search.equality_tolerance
    common |= {name: value or None for name, value in asked.items()}
    common = {name: value for name, value in common.items() if value is not None}

    needs_code = search.constraints or search.equalities or search.toolbox or search.initial
    if (
        needs_code
        or manifest.has_known
        or not manifest.installed
        or not is_data([changed, settings])
    ):
        common |= {"algorithm": algorithm} if settings else {}
        common.pop("initial", None)
        given = ", ".join(f"{name}={value!r}" for name, value in common.items())
        return f"# This run was started from Python. Run its script again, with:\n{given}"
    words = ["evoframe", "run", search.problem]
    option = instance_option(type(config))
    if option and isinstance(changed.get(option), str) and not changed[option].startswith("-"):
        words.append(changed.pop(option))
    for name, value in (changed | settings | common).items():
        words += _flag(name.replace("_", "-"), value)
    return command_line(words)


def _flag(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [f"--{'' if value else 'no-'}{name}"]
    if value is None:
        return []
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]
