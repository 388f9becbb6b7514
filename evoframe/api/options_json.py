"""A problem's options as JSON that is the same in every process."""

import json
from collections.abc import Callable, Set
from pathlib import PurePath
from typing import Any

from pydantic import Secret, SecretBytes, SecretStr

from evoframe.core.config import Config
from evoframe.core.plain import OBJECT, plain


def as_json(config: Config, redacted: Set[str] = frozenset()) -> dict[str, Any]:
    """The options as JSON values. For secrets and `redacted` options, only the type is kept."""
    text = config.model_dump_json(exclude=set(redacted), fallback=plain, warnings=False)
    options: dict[str, Any] = _rewritten(config, json.loads(text), _canonical)
    return options | {name: {OBJECT: type(getattr(config, name)).__name__} for name in redacted}


def _canonical(value: Any, saved: Any) -> Any:
    """Hide secrets, and sort sets, whose order varies between processes."""
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return {OBJECT: type(value).__name__}  # or resume would use "*****" as the secret
    is_set = isinstance(value, Set) and isinstance(saved, list)
    return sorted(saved, key=json.dumps) if is_set else saved


def comparable(config: Config, saved: Any) -> Any:
    """Saved options of this config's class, normalised for comparison on resume."""
    return _rewritten(config, saved, _comparable)


def _comparable(value: Any, saved: Any) -> Any:
    """Compare paths by file name, as files may move. A hash or re-evaluation detects edits."""
    is_path = isinstance(value, PurePath) and isinstance(saved, str)
    return PurePath(saved).name if is_path else _canonical(value, saved)


def _rewritten(value: Any, saved: Any, rewrite: Callable[[Any, Any], Any]) -> Any:
    """Apply `rewrite(original, saved)` to each part of a value and of its JSON, recursively."""
    if isinstance(saved, dict):
        parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        parts = {str(key): part for key, part in parts.items()}
        saved = {key: _rewritten(parts.get(key), part, rewrite) for key, part in saved.items()}
    elif isinstance(saved, list) and isinstance(value, list | tuple) and len(value) == len(saved):
        saved = [_rewritten(*pair, rewrite) for pair in zip(value, saved, strict=True)]
    return rewrite(value, saved)
