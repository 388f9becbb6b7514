"""Type inference: heuristics that tell numbers from categories, dates and identifiers."""

import re
from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.tables import cells, dates

SAMPLE = 200
FEW = 12
LIKELY_SERIAL_DAYS = (25_000, 55_000)  # 1968 to 2050
MIN_NUMBERED_ROWS = 5
UNNAMED = re.compile(r"column\d+|Unnamed: \d+")
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|key)|id .*|index|idx|#|rownames|unnamed: 0|"
    r"(row|record|sample|case|serial|line|customer|patient|order) (no|nr|num|number)"
)
_COUNTER = re.compile(r"row|no|nr|number|obs|observation|record|sample|case|subject|patient")
_CODE = re.compile(
    r"(.* )?(\w*id|code|ref|reference|serial|parcel|account|acct|invoice|ticket|barcode|phone|"
    r"apn|ean|imei|isbn|mrn|pin|sku|ssn|upc)|.+ (no|nr|num|number|#)|"
    r"\w*(account|customer|invoice|order|parcel|phone|policy|serial)(no|nr|num|number)"
)
_ENDS_LIKE_ID = re.compile(  # ordinary words, such as paid, and quantities, such as Mach number
    r"(.* )?(\w*(aid|acid|oid|uid|lipid|solid|valid|covid|grid|brid|humid|rapid)|bid|mid)"
    r"(?<!uuid)(?<!guid)|.*(reynolds|mach|wave|total|copy|cell|of) (no|nr|num|number)"
)
_DATE = re.compile(
    r"(.* )?((order|start|end|birth|sale|ship|trade|invoice)date|"
    r"dates|datetime|timestamp|dt|datum|fecha)( .*)?"
)
_OPEN_ENDED = re.compile(r"\d+ ?(\+|(or )?more)")  # the last of the levels 0, 1, 2, 3+
_QUANTITY = re.compile(
    r"(.* )?(x\d*|t|time|seconds?|minutes?|hours?|days?|weeks?|months?|years?|age|dose|size|count|"
    r"length|depth|height|weight|distance|speed|level|temp|temperature|price)( .*)?|.*[(\[].*"
)


def mostly_numbers(words: Sequence[str], counts: Ints) -> bool:
    """Whether a column holds numbers with a few bad cells, rather than labels with some digits."""
    if len(words) > SAMPLE and not any(map(cells.looks_numeric, words[:SAMPLE])):
        return False
    numeric = np.array([cells.looks_numeric(word) for word in words])
    if len(words) <= FEW and any(map(_OPEN_ENDED.fullmatch, words)):
        return False
    if len(words) <= FEW and len({*map(cells.unit_of, words)}) > 1:  # "1 year", "2 years"
        numeric &= [not cells.unit_of(word) for word in words]
    good, bad = counts[numeric].sum(), counts[~numeric].sum()
    few_bad = bad <= 0.1 * (good + bad) or (bad == 1 and good > 1)
    placeholders = (~numeric).sum() <= 3 and numeric.sum() > FEW
    return bool(few_bad or placeholders)


def of_text(words: Sequence[str], counts: Ints) -> str:
    """The kind of a column of text, given its distinct values and how often each occurs."""
    sample, weights = words[:SAMPLE], counts[:SAMPLE]
    if np.average([dates.looks_like_date(word) for word in sample], weights=weights) >= 0.75:
        return "date"
    if np.average(np.isfinite([dates.hours(word) for word in sample]), weights=weights) >= 0.75:
        return "time"
    distinct, filled = len(words), counts.sum()
    too_rare = (distinct > 10 and filled < 2 * distinct) or distinct == filled >= 5
    return "identifier" if too_rare else "category"


def of_numbers(name: str, numbers: Floats) -> str:
    """The kind of a numeric column. Being sorted or unique is not enough for an identifier."""
    words = as_words(name)
    sample = numbers[:SAMPLE][np.isfinite(numbers[:SAMPLE])]
    if re.fullmatch(r"(.* )?date|date( .*)?", words) and len(sample):
        return "date" if all(map(dates.date_of_number, sample.tolist())) else "number"
    if len(sample) < MIN_NUMBERED_ROWS or (sample != sample.round()).any():
        return "number"
    if _IDENTIFIER.fullmatch(words):
        is_identifier = len(np.unique(numbers)) > 0.9 * len(numbers)
    elif _COUNTER.fullmatch(words):  # its rows may have been shuffled, and some deleted
        is_identifier = len(np.unique(numbers)) == len(numbers) > 0.8 * float(np.ptp(numbers))
    else:
        counts_rows = sample[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
        is_identifier = counts_rows and not _QUANTITY.fullmatch(words)
    return "identifier" if is_identifier else "number"


def date_or_identifier(name: str, numbers: Floats) -> str | None:
    """Return "date" or "identifier" if both the name and the numbers suggest it, or else None."""
    words, known = as_words(name), numbers[np.isfinite(numbers)]
    sample = known[:SAMPLE]
    if len(sample) < MIN_NUMBERED_ROWS:
        return None
    if (
        _DATE.fullmatch(words)
        and ((sample > LIKELY_SERIAL_DAYS[0]) & (sample < LIKELY_SERIAL_DAYS[1])).all()
    ):
        return "date"
    if (sample != sample.round()).any() or sample.min() < 0 or len({*sample}) < 0.9 * len(sample):
        return None
    if len(np.unique(known)) < 0.98 * len(known):
        return None
    named = _CODE.fullmatch(words) and not _ENDS_LIKE_ID.fullmatch(words)
    # Identifiers have about equally many digits, while unique counts and amounts vary widely.
    if named and (words.endswith("id") or 1000 <= known.min() > known.max() / 100):
        return "identifier"
    return None


def names_an_identifier(name: str) -> bool:
    return any(pattern.fullmatch(as_words(name)) for pattern in (_IDENTIFIER, _COUNTER))


def as_words(name: str) -> str:
    """Split a column's name into lower-case words.

    Parameters
    ----------
    name : str
        Words are split at underscores, dots, hyphens, spaces and camelCase boundaries.

    Returns
    -------
    str
        The words, separated by single spaces.

    Examples
    --------
    >>> as_words("storeID"), as_words("Store_id")
    ('store id', 'store id')
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_. -]+", " ", name).strip().lower()
