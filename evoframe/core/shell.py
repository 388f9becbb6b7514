"""Commands as a user can paste them into the shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_line(words: Iterable[object]) -> str:
    """The words as they are typed. Double quotes where they will do: cmd.exe knows no others."""
    return " ".join(_quoted(str(word)) for word in words)


def _quoted(word: str) -> str:
    if sys.platform == "win32":
        # A quote is doubled, as are backslashes before one.
        escaped = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word)
        return word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{escaped}"'
    quoted = shlex.quote(word)
    return quoted if quoted == word or re.search(r'["$`\\!]', word) else f'"{word}"'
