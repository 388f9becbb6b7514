"""Detecting the CSV dialect: the separator, the quote and the escape character."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evoframe.core.errors import UsageError
from evoframe.tables.cells import clean
from evoframe.tables.layout import Row, is_value

SAMPLE_CHARACTERS = 16_000


@dataclass(frozen=True)
class Dialect:
    sep: str = ","
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'
    escape: str | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[Row, int]]:
        """Each row, with the number of lines that have been read when it ends."""
        if self.sep == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.sep,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        try:
            for row in reader:
                yield [*map(clean, row)], reader.line_num
        except csv.Error:
            raise UsageError(
                f"A cell is longer than {csv.field_size_limit():,} characters. "
                "Look for a quote that is never closed."
            ) from None

    def split(self, line: str) -> Row:
        return next(self.rows([line]), ([], 0))[0]


def sniff(lines: list[str], sep: str | None) -> Dialect:
    """The dialect of a file that starts with these lines."""
    if not any(map(str.strip, lines)):
        return Dialect()
    if sep is None and (declared := re.fullmatch(r'"?sep=([,;|\t])"?[,;\s]*', lines[0])):
        sep = declared[1]
    lines = [line for line in lines if line.strip() and line[0] != "#"] or lines
    candidates = [sep] if sep else _candidates(lines)
    if not candidates:
        return Dialect(";" if not any(";" in line for line in lines) else "\x1f")
    # Titles would mislead the detector, so it sees only lines that could be rows.
    rows = [line for line in lines if any(candidate in line for candidate in candidates)]
    count = max(2, SAMPLE_CHARACTERS // max(map(len, lines)))
    sample = "".join(line[:SAMPLE_CHARACTERS].rstrip("\n") + "\n" for line in rows[-count:])
    if not sample or not (candidates[1:] or "'" in sample or "\\" in sample):
        return Dialect(candidates[0])
    from clevercsv import Detector  # slow to import, and most files leave it nothing to decide

    found = Detector().detect(sample, delimiters=candidates)
    if found is None or found.delimiter not in candidates:
        return Dialect(candidates[0])
    quote = "'" if found.quotechar == "'" else '"'
    return Dialect(
        found.delimiter, quote, "\\" if found.escapechar == "\\" and found.quotechar else None
    )


def merge_aligning_tabs(data: bytes) -> bytes:
    """Collapse runs of tabs if they only align columns, rather than delimit empty cells."""
    if b"\t\t" not in data:
        return data
    lines = [line for line in data.split(b"\n") if b"\t" in line.strip()]
    if len({line.count(b"\t") for line in lines}) == 1:
        return data
    widths = {len([*filter(None, line.split(b"\t"))]) for line in lines}
    return re.sub(rb"\t+", b"\t", data) if len(widths) == 1 else data


def _candidates(lines: list[str]) -> list[str]:
    """The separators that most lines have outside quotes. Empty if there is only one column."""
    unquoted = [re.sub(r'"[^"]*"', "x", line).rstrip("\n") for line in lines]
    body = unquoted[len(unquoted) // 2 :]
    found = [sep for sep in "\t;,|" if 2 * sum(sep in line for line in body) >= len(body)]
    if "," in found and not any(re.search(r"(?<!\d),|,(?!\d)|,\d+,", line) for line in body):
        one_column = re.fullmatch(r"[^,\d][^,]*", unquoted[0]) and all(
            re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in unquoted[1:]
        )
        if len(found) > 1 or one_column or all(_is_space_separated_values(line) for line in body):
            found.remove(",")  # these are decimal commas
    if any(len({line.count(sep) for line in unquoted}) == 1 for sep in found):
        return [sep for sep in found if sep in unquoted[0]]  # the others are part of some text
    if found:
        return found
    words = [line.split() for line in body]
    width, count = Counter(map(len, words)).most_common(1)[0]
    aligned = (
        width > 1
        and count >= 0.8 * len(body)
        and any(len(line.split()) >= width for line in unquoted[:5])
    )
    one_value = all(is_value(line.strip()) for line in body) and len(unquoted[0].split()) < width
    phrases = width <= 2 and not any(is_value(word) for line in words for word in line)
    return [" "] if aligned and not one_value and not phrases else []


def _is_space_separated_values(line: str) -> bool:
    return len(line.split()) > 1 and all(map(is_value, line.split()))
