"""A problem's options as JSON that is the same in every process."""

import json
from collections.abc import Callable, Set
from pathlib import PurePath
from typing import Any

from pydantic import Secret, SecretBytes, SecretStr

from evoframe.core.config import Config
from evoframe.core.plain import OBJECT, plain


def as_json(config: Config, withheld: Set[str] = frozenset()) -> dict[str, Any]:
    """The options as JSON values. Of those `withheld`, and of secrets, only the type is kept."""
    text = config.model_dump_json(exclude=set(withheld), fallback=plain, warnings=False)
    options: dict[str, Any] = _rewritten(config, json.loads(text), _steady)
    return options | {name: {OBJECT: type(getattr(config, name)).__name__} for name in withheld}


def _steady(value: Any, saved: Any) -> Any:
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return {OBJECT: type(value).__name__}  # or else resume would take the stars for it
    is_set = isinstance(value, Set) and isinstance(saved, list)
    return sorted(saved, key=json.dumps) if is_set else saved


def comparable(config: Config, saved: Any) -> Any:
    """Saved options of this kind of config, in the form in which resume compares them."""
    return _rewritten(config, saved, _comparable)


def _comparable(value: Any, saved: Any) -> Any:
    """A file may have moved. Whether it holds the same, its hash or a score will show."""
    is_path = isinstance(value, PurePath) and isinstance(saved, str)
    return PurePath(saved).name if is_path else _steady(value, saved)


def _rewritten(value: Any, saved: Any, rewrite: Callable[[Any, Any], Any]) -> Any:
    """The JSON that was saved of a value, with each part rewritten as its original suggests."""
    if isinstance(saved, dict):
        parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        parts = {str(key): part for key, part in parts.items()}
        saved = {key: _rewritten(parts.get(key), part, rewrite) for key, part in saved.items()}
    elif isinstance(saved, list) and isinstance(value, list | tuple) and len(value) == len(saved):
        saved = [_rewritten(*pair, rewrite) for pair in zip(value, saved, strict=True)]
    return rewrite(value, saved)
