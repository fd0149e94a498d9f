"""Find CSV, TSV and their relatives among prose, which has commas too."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from dre.tables import shapes
from dre.tables.delimited import THOUSANDS, best_separator, parse_delimited
from dre.tables.lines import FOOTER, Found, raw_lines
from dre.tables.table import unless_malformed

_FENCED = re.compile(r"(?is)```[ct]sv[ \t]*\r?\n((?:[^`]|`(?!``))*+)```")
_LABEL = re.compile(r"[\w ]{1,40}: +")  # on the header's line: "Data: a,b"
_MAX_NAME_WORDS = 12  # a longer field makes a line prose that happens to have commas
_SAMPLE = 100_000  # characters
_MAX_ROW_LINES = 20


class _Row(NamedTuple):
    fields: list[str]
    start: int
    end: int


def find_delimited(text: str, separator: str) -> Iterator[Found]:
    """The runs of lines that this separator cuts evenly."""
    if separator not in text:
        return
    for is_cut, run in groupby(_rows(text, separator), key=lambda row: len(row.fields) > 1):
        rows = _without_prose(list(run)) if is_cut else []
        if rows and _is_plain(rows, separator):
            start, end = rows[0].start, rows[-1].end
            if (label := _LABEL.match(rows[0].fields[0])) and ": " not in rows[1].fields[0]:
                start += label.end()
            yield from _parsed(text[start:end], separator, start, end)


def find_fenced(text: str) -> Iterator[Found]:
    for fence in _FENCED.finditer(text):
        yield from _parsed(fence[1], None, *fence.span(1))


def find_whole(text: str) -> Iterator[Found]:
    """A tool's result that is one CSV file, with its blank lines, titles and short rows."""
    separator, evenness = best_separator(text)
    lines = shapes.filled(raw_lines(text[:_SAMPLE]))
    if evenness <= 0.7 or not lines or FOOTER.fullmatch(lines[-1]) or _LABEL.match(lines[0]):
        return
    is_one_row = len(lines) == 2 and evenness == 1 and separator + " " not in text
    has_prose = any(shapes.is_sentence(line) and separator not in line for line in lines)
    is_cut = separator == "," and "," not in THOUSANDS.sub("", "\n".join(lines))
    if not is_cut and (
        is_one_row or (not has_prose and any(find_delimited(text[:_SAMPLE], separator)))
    ):
        yield from _parsed(text, separator, 0, len(text))


def _parsed(text: str, separator: str | None, start: int, end: int) -> Iterator[Found]:
    return (
        Found(table, start, end) for table in unless_malformed(parse_delimited, text, separator)
    )


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """Each row's fields and offsets. A quoted field may run over a few lines."""
    lines = list(raw_lines(text))
    at = start = 0
    while at < len(lines):
        fields, used = lines[at].rstrip("\r\n").split(separator), 1
        if '"' in lines[at]:
            reader = csv.reader(lines[at : at + _MAX_ROW_LINES], delimiter=separator, strict=True)
            with suppress(csv.Error):
                fields, used = next(reader), reader.line_num
        end = start + sum(map(len, lines[at : at + used]))
        yield _Row(fields, start, end)
        at, start = at + used, end


def _without_prose(rows: list[_Row]) -> list[_Row]:
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    first, last = 0, len(rows)
    while first < last and (
        _is_prose(rows[first].fields)
        or (len(rows[first].fields) != width and _is_written(rows[first].fields))
    ):
        first += 1
    is_wordy = all(_ends_sentence(row.fields) for row in rows[first + 1 :])
    while first < last and (
        (_ends_sentence(rows[last - 1].fields) and not is_wordy)
        or (len(rows[last - 1].fields) != width and _is_written(rows[last - 1].fields))
    ):
        last -= 1
    return rows[first:last]


def _is_plain(rows: list[_Row], separator: str) -> bool:
    """Whether the lines are a table, and not prose, code or a list that has the separator."""
    width, even = Counter(len(row.fields) for row in rows).most_common(1)[0]
    if even < (2 if width > 2 else 3) or even < 0.7 * len(rows):
        return False
    sample = [row.fields for row in rows[: shapes.SAMPLE_ROWS]]
    columns = [shapes.filled(column) for column in zip(*sample, strict=False)]
    if sum(len(column) > 1 for column in columns) < 2:
        return False
    lines = [separator.join(fields).strip() for fields in sample]
    if separator == "," and "," not in THOUSANDS.sub("", lines[0]):
        return False
    if any(map(shapes.is_code, sample[0])) or shapes.BULLET.match(lines[0]):
        return False
    if separator in ",;" and all(map(_is_written, sample)):
        return bool(shapes.numeric_columns([list(map(str.strip, row)) for row in sample[1:]]))
    return True


def _is_written(fields: list[str]) -> bool:
    """Whether each separator has a space after it, as a writer's commas have."""
    return all(field.startswith(" ") or field[:3].isdigit() for field in fields[1:]) and any(
        field.startswith(" ") for field in fields[1:]
    )


def _ends_sentence(fields: list[str]) -> bool:
    return fields[-1].startswith(" ") and shapes.is_sentence(",".join(fields))


def _is_prose(fields: list[str]) -> bool:
    is_wordy = any(len(field.split()) > _MAX_NAME_WORDS for field in fields)
    has_spaces = any(field.startswith(" ") for field in fields[1:])
    is_sentence = shapes.is_sentence(fields[-1]) or fields[-1].rstrip('”" \r').endswith(".")
    return _ends_sentence(fields) or (has_spaces and (is_wordy or is_sentence))
