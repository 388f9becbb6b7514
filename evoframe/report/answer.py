"""A presented answer as lines of text, for the terminal and the report."""

import textwrap
from typing import Any

WIDTH = 88
"""The width at which a flat list is wrapped. Text keeps its own line breaks."""
MAX_KEY_WIDTH = 32


def answer_lines(answer: Any) -> list[str]:
    """Text is kept. A dict or list gets a line per item, and a list of like dicts is a table."""
    if isinstance(answer, str):
        return answer.expandtabs().strip("\r\n").splitlines() or [""]
    if not isinstance(answer, list | dict):
        return [_scalar(answer)]
    if not answer:
        return ["–"]
    if isinstance(answer, dict):
        return _labelled({key: answer_lines(value) for key, value in answer.items()})
    if _is_table(answer):
        return _table(answer)
    if not any(isinstance(item, list | dict) for item in answer):
        return _flat(answer)
    items = [answer_lines(item) for item in answer]
    if all(len(lines) == 1 for lines in items):
        return [lines[0] for lines in items]
    return _labelled({f"{index}.": lines for index, lines in enumerate(items, 1)})


def _scalar(value: Any) -> str:
    return "–" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _flat(values: list[Any]) -> list[str]:
    words = [_scalar(value) for value in values]
    line = (", " if any(isinstance(value, str) for value in values) else " ").join(words)
    are_phrases = any(len(word.split()) > 1 for word in words)
    if are_phrases and (len(line) > WIDTH or any("," in word or "\n" in word for word in words)):
        return [line for word in words for line in answer_lines(word)]
    return textwrap.wrap(line, WIDTH, break_long_words=False, break_on_hyphens=False) or [""]


def _labelled(parts: dict[str, list[str]]) -> list[str]:
    width = min(max(map(len, parts)), MAX_KEY_WIDTH)
    return [
        f"{'' if index else label:{width}}  {line}"
        for label, lines in parts.items()
        for index, line in enumerate(lines)
    ]


def _is_table(items: list[Any]) -> bool:
    return all(
        isinstance(item, dict)
        and item
        and item.keys() == items[0].keys()
        and all(len(answer_lines(value)) == 1 for value in item.values())
        for item in items
    )


def _table(items: list[dict[str, Any]]) -> list[str]:
    rows = [list(items[0]), *([answer_lines(item[key])[0] for key in items[0]] for item in items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
