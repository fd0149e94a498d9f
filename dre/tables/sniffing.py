"""Decide whether a text is plainly CSV. Almost any text parses as CSV, into a wrong table."""

import re
from itertools import islice

from dre.errors import InputError
from dre.tables import shapes
from dre.tables.delimited import best_separator, parse_delimited
from dre.tables.table import Table

_SAMPLE = 20_000  # characters
_ADVICE = "save it as CSV, JSON or a Markdown table"
_OPENS_OTHERWISE = re.compile(
    r"""\s*(?:[\[({]\s*["'\[({]|(["'])[^"'\n]+\1 ?: ?["'\d]|<[a-z][^<>,\n]*>)"""
)
_PAIRS = re.compile(r"(?m)^\w[^,;:\n]*(?:: |：).*[,;] ?\w[^,;:\n]*(?:: |：)")
_DRAWN = re.compile(
    r"(?m)^[ \t]*(?:[-=:]+ ?[+|][-=:+| ]+\r?$|\+-|[\u2500-\u257f]{3}|\|.*\|\r?$|\\begin\{)|<table\b"
)
_DIVIDERS = re.compile(r"[\s:;|&=^~#]+")
_MAX_NAME_WORDS = 12


def is_delimited(text: str, *, is_named_so: bool) -> bool:
    """Whether the text is one CSV file, with no words around it that a search must skip."""
    sample = text[:_SAMPLE]
    separator, evenness = best_separator(text)
    first = sample.lstrip("\r\n").partition("\n")[0]
    is_aligned = separator not in first and "  " in first.strip() and evenness < 0.9
    is_drawn = _DRAWN.search(re.sub(r'"[^"]*"', "", sample)[:1000])
    if is_aligned or is_drawn or _OPENS_OTHERWISE.match(sample):
        return False
    if len(_PAIRS.findall(sample[:1000])) > 1 and _PAIRS.match(first):
        return False
    if is_named_so:
        return evenness > 0.4 or not re.search(r"[ :=]", sample)
    return evenness > 0.98 and separator + " " not in first and not re.search("[:=]", first)


def parse_plain_delimited(text: str, *, is_named_so: bool) -> list[Table]:
    """The text as CSV. Refuses prose, code, and columns that were not told apart."""
    tables = parse_delimited(text)
    for table in tables:
        rows = [table.header, *islice(table.rows, shapes.SAMPLE_ROWS)]
        first, *lines = (", ".join(shapes.filled(row)) for row in rows)
        is_one_column = len(table.header) == 1
        is_written = bool(first) and (
            is_one_column or (all(table.header) and first in text[:_SAMPLE])
        )
        is_wordy = is_written and not shapes.numeric_columns(table.rows)
        is_long = len(first.split()) > _MAX_NAME_WORDS * len(table.header)
        if is_wordy and (shapes.is_sentence(first) or is_long):
            raise InputError(f"it holds no table: {first[:40]!r} is prose, not a header")
        packed = [line for line in lines if is_one_column and _is_packed(line, first)]
        if len(packed) * 2 >= len(lines) > 0:
            raise InputError(f"its columns cannot be told apart in {packed[0][:40]!r}; {_ADVICE}")
        is_doubtful = not (first and lines) if is_one_column else is_wordy
        is_code = any(map(shapes.is_code, table.header)) and (is_written or not is_named_so)
        if is_code or (is_doubtful and not is_named_so):
            raise InputError(f"it holds no table in a known format; {_ADVICE}")
    return tables


def _is_packed(line: str, header: str) -> bool:
    """Whether a line that would be one cell seems to hold several."""
    words = _DIVIDERS.split(line)
    has_figures = len(words) > 1 and any(map(shapes.is_number, words))
    is_divided = len(_DIVIDERS.split(header.strip())) > 1 or ":" in line
    is_one_value = shapes.is_date(line) or shapes.is_number(line) or re.fullmatch(r"[\d:]+", line)
    return "  " in line or (has_figures and is_divided and not is_one_value)
