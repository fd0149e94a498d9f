"""What a cell or a row looks like: a number, a header, data or prose.

These are tests of layout only. `dre.text.numbers` reads a number's value.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

Row = Sequence[str]

SAMPLE_ROWS = 50
BULLET = re.compile(r" *(?:[-*•]|\d+[.)]) ")

_NUMBER = re.compile(r"\W{0,3}\d(?:[\d,.']|[ \xa0\u202f](?=\d{3}))*+(?:[eE][-+]?\d+)?\W{0,3}")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]-?\d+)?%?")
_YEAR = re.compile(r"(?:1[89]|20)\d\d(?:\.0)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.+Z-]+)?|\d\d?/\d\d?/\d{2,4}")
_MISSING = re.compile(r"(?i)[-–—−.?*…]*|n/?a|n\.a\.|nan|nat|<na>|none|null|nil|tb[acd]|n/?m")
_LABELS = re.compile(
    r"(?i)(?:model|method|system|algorithm|approach|dataset|task|metric|variant|setting|name|item"
    r"|product|sample|group|category|region|country|team)s?(?: ?[/\\] ?.+)?"
)
_SENTENCE_END = re.compile(r"[^\W\d][\"')*]{0,2}[.?!:：。？]\**$|[?？]$")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def is_quantity(cell: str) -> bool:
    """A number that is unlikely to name a column, as a year may."""
    return is_number(cell) and not is_year(cell)


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_sentence(text: str) -> bool:
    text = text.strip()
    is_long = len(text.split()) > 1 or not text.isascii()
    return is_long and _SENTENCE_END.search(text[-6:]) is not None


def is_code(cell: str) -> bool:
    """Whether this is markup, or a piece of a bracketed expression that a separator cut."""
    is_cut = sum(map(cell.count, "([{")) != sum(map(cell.count, ")]}"))
    return is_cut or "</" in cell


def filled(row: Iterable[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold numbers and nothing else, apart from missing values."""
    rows = rows[:SAMPLE_ROWS]
    columns = []
    for column in range(max(map(len, rows), default=0)):
        cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
        if cells and all(map(is_number, cells)):
            columns.append(column)
    return columns


def is_data(row: Row, others: Sequence[Row]) -> bool:
    """Whether a row is plainly one more like the others, and so no header."""
    columns = numeric_columns(others or [row])
    cells = [row[c] for c in columns if c < len(row) and not is_missing(row[c])]
    if not row or not row[0] or not all(map(is_number, cells)) or not any(map(is_quantity, cells)):
        return False
    # Columns may be numbered, or named by sizes that rise in even steps.
    steps = {int(b) - int(a) for a, b in pairwise(cells) if (a + b).isdecimal() and len(a + b) < 9}
    is_scale = len(cells) > 2 and all(map(str.isdecimal, cells)) and len(steps) == 1
    names_numbers = any(is_date(other[0]) for other in others[:1] if other) and not is_date(row[0])
    if (is_scale and min(steps) > 0) or names_numbers:
        return False
    return not _names_settings(row, others, columns)


def _names_settings(row: Row, others: Sequence[Row], columns: list[int]) -> bool:
    """Whether the row is like `Model,0.1,0.5`: numbers in order, with a sign that they are names.

    The sign is a label that heads a column, or other decimals than every number below has.
    """
    names = [row[c] for c in columns if c < len(row)]
    if len(names) < 2 or not all(map(_PLAIN_NUMBER.fullmatch, names)):
        return False
    values = [float(name.rstrip("%").replace(",", ".")) for name in names]
    if sorted(set(values)) not in (values, values[::-1]):
        return False
    below = [r[c] for r in others[:SAMPLE_ROWS] for c in columns if c < len(r) and is_number(r[c])]
    places = set(map(_decimals, below))
    is_unlike = len(others) > 1 and len(places) == 1 and places.isdisjoint(map(_decimals, names))
    return is_unlike or _LABELS.fullmatch(row[0]) is not None


def _decimals(number: str) -> int:
    return len(number.partition(".")[2].rstrip("%"))


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row plainly names the columns below it: it has words where they have numbers."""
    if len(set(filled(row))) < 2 or any(map(is_quantity, row)):
        return False
    return any(
        not is_missing(row[c]) and not (is_year(row[c]) and _has_years(below, c))
        for c in numeric_columns(below)
        if c < len(row)
    )


def _has_years(rows: Sequence[Row], column: int) -> bool:
    return any(is_year(row[column]) for row in rows[:SAMPLE_ROWS] if column < len(row))


def counts_rows(labels: Iterable[object]) -> bool:
    """Whether the labels are 0, 1, 2 and so on, in any order: a data frame's default index."""
    texts = list(map(str, labels))
    return set(texts) == set(map(str, range(len(texts))))
