"""Reading a `--config` file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from evoframe.core.config import alternatives
from evoframe.core.errors import UsageError


def read_config(name: str | None, fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
    """The options in a TOML file. Its paths are relative to the file's own folder."""
    if name is None:
        return {}
    path = Path(name)
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    options = {key.replace("-", "_"): value for key, value in table.items()}
    kinds = {option: field.annotation for option, field in fields.items()}
    kinds |= {"out": Path, "known": Path}
    if isinstance(options.get("data"), str) and not options["data"].startswith("sklearn:"):
        kinds["data"] = Path
    return {
        key: _resolve_paths(path.parent, value, kinds.get(key)) for key, value in options.items()
    }


def _resolve_paths(folder: Path, value: Any, annotation: Any) -> Any:
    """The value, with each part that is annotated as a `Path` resolved against `folder`."""
    for kind in alternatives(annotation):
        inner = [part for part in get_args(kind) if part is not ...]
        if isinstance(value, str) and kind is Path:
            return str(folder / Path(value).expanduser())
        if isinstance(value, list) and len(inner) == 1:
            return [_resolve_paths(folder, item, inner[0]) for item in value]
        if isinstance(value, dict) and len(inner) == 2:
            return {key: _resolve_paths(folder, item, inner[1]) for key, item in value.items()}
        if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, BaseModel):
            kinds = {name: field.annotation for name, field in kind.model_fields.items()}
            return {
                key: _resolve_paths(folder, item, kinds.get(key)) for key, item in value.items()
            }
    return value
