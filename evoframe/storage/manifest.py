"""run.json: what defines a run. The names of the fields are part of the saved format."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from evoframe.core.errors import UsageError
from evoframe.storage import archive, migrations
from evoframe.storage.folder import FORMAT, MANIFEST, Folder

Changeable = Literal[
    "max_evaluations",
    "max_generations",
    "max_seconds",
    "stop_at",
    "patience",
    "tolerance",
    "workers",
    "asynchronous",
    "timeout",
    "on_error",
]


@dataclass(frozen=True)
class Definition:
    """What defines the search, and so must not change on resume."""

    problem: str
    direction: str | list[str] | dict[str, str]
    options: dict[str, Any]
    data_hash: str | None
    files: dict[str, Any]
    """A hash of each file that the options name, if the problem does not hash its data itself."""
    encoding: dict[str, Any]
    algorithm: dict[str, Any]
    population: int
    seed: int
    noisy: bool
    initial: str | None
    """A hash of the initial genomes."""
    constraints: int
    equalities: int
    equality_tolerance: float
    toolbox: dict[str, str]
    """The name of the user's function in each slot."""


@dataclass(frozen=True)
class Asked:
    """The search options as the user gave them. `Definition` holds their resolved values."""

    algorithm: str | dict[str, Any]
    population: int | None
    noisy: bool
    initial: Any


@dataclass(frozen=True)
class Manifest:
    format: int
    search: Definition
    asked: Asked
    limits: dict[Changeable, Any]
    has_known: bool
    installed: bool
    """Whether a plugin supplies the problem, so that the folder alone can resume it."""
    versions: dict[str, str]
    has_model: bool
    finished: bool
    result: dict[str, Any] | None
    subject: str
    command: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        return json.dumps(self.as_json(), indent=2, ensure_ascii=False) + "\n"


def read_manifest(folder: Folder) -> Manifest:
    """Read run.json and migrate it to the current format. `format` stays that of the file."""
    path = folder.path / MANIFEST
    if not folder.holds_run:
        raise UsageError(f"{folder.path} is not a run folder: it has no {MANIFEST}.")
    try:
        saved = json.loads(path.read_bytes())
        is_newer = saved["format"] > FORMAT
        saved = saved if is_newer else migrations.manifest(saved)
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"{path} is damaged, and cannot be read.") from error
    if is_newer:
        raise UsageError(
            f"{folder.path} is in format {saved['format']}, and this evoframe reads up to "
            f"format {FORMAT}. Upgrade evoframe."
        )
    return archive.restore(Manifest, saved, str(path))
