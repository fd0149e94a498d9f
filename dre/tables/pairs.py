"""Rows written as `column: value` pairs, as retrieval tools and databases' vertical modes do."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from dre.tables import shapes
from dre.tables.lines import FOOTER, Found, Line, split_lines
from dre.tables.table import Table, check_count, check_size

_KEY = r"(?:\d{1,4} ?)?[^\W\d][^:=;,|\t\"{}]{0,59}?|\d{4}"
_QUOTED = re.compile(
    r"""(["'])([^"']+|[^"]+)\1 ?: ?(?:\1(.*?)\1|([^"';,]*+)) *"""
    r"""(?:[;,] *(?=\1[^"\n]+?\1 ?:)|[;,]?$)"""
)
_SHEET_NAME = re.compile(r" ——\S.{0,40}$")  # RAGFlow ends each row with it
_BARE_KEYS = [
    re.compile(rf"(?:^|{between} *)({_KEY})(?:: |:(?!\d\d\b|//)|：| ?= ?)")
    for between in (";", r" ?\|", "\t", ", ", ",")
]
_ROW_LABEL = re.compile(r"(?i)\s*(?:[-*•] |\d+[.)] |\[\d+\] |(?:row|record) ?\d+ ?[:.-] ?)?")
_RECORD_MARK = re.compile(r"-\[ RECORD \d+ \][-+]*|\*+ \d+\. row \*+")
_FIELD = re.compile(rf" *+(?:[-*] )?({_KEY}|\w[\w*() ]{{0,60}}?) *+(:|：|(?<= )[=|])(?: (.*))?")
_SPEAKERS = frozenset({"user", "assistant", "human", "ai", "question", "answer", "q", "a"})


class _Record(NamedTuple):
    cells: dict[str, str]
    first: int  # its first and last lines
    last: int
    is_sure: bool  # whether its spelling alone shows that it is a row


def find_pairs(text: str, is_result: bool = False) -> Iterator[Found]:
    check_count(text.count(":") + text.count("="))
    lines = split_lines(text)
    inline = [r for at, line in enumerate(lines) if (r := _inline(line.text.strip(), at))]
    taken = {record.first for record in inline}
    records = sorted([*inline, *_vertical(lines, taken)], key=lambda record: record.first)
    # Chunks may hold one row each, far apart.
    uses = Counter(tuple(record.cells) for record in records)
    widest = sorted((keys for keys, _ in uses.most_common(20)), key=len, reverse=True)
    for group in _groups(records, lines):
        names = list(dict.fromkeys(name for record in group for name in record.cells))
        if group[0].is_sure:  # a chunk's rows may all lack a column that another chunk's have
            names = next((list(keys) for keys in widest if set(keys) >= set(names)), names)
        check_size(len(group), len(names))
        rows = [[record.cells.get(name, "") for name in names] for record in group]
        is_listed = lines[group[0].first].text.startswith((" ", "-", "*"))
        is_repeated = len(group) > 1 or (uses[tuple(names)] > 1 and not is_listed)
        start, end = lines[group[0].first].start, lines[group[-1].last].end
        is_whole = is_result and end - start >= len(text.strip())
        is_regular = len(group) > 1 and (group[0].first == group[0].last or len(names) > 2)
        is_plain = (
            len(names) > 1
            and (is_repeated or is_whole)
            and bool(shapes.numeric_columns(rows) or is_regular)
            and len(_SPEAKERS.intersection(map(str.lower, names))) < 2
        )
        if is_plain or group[0].is_sure:
            yield Found(Table(header=names, rows=rows), start, end)


def _inline(text: str, at: int) -> _Record | None:
    if text.count(":") + text.count("=") + text.count("：") < 2:
        return None
    text = _SHEET_NAME.sub("", _ROW_LABEL.sub("", text, count=1))
    if text.startswith(('"', "'")):
        cells, position = {}, 0
        while pair := _QUOTED.match(text, position):
            cells[pair[2]], position = pair[3] or pair[4] or "", pair.end()
        return _Record(cells, at, at, True) if len(cells) > 1 and position == len(text) else None
    for pattern in _BARE_KEYS:
        before, *parts = pattern.split(text)
        if not before and len(parts) > 2 and not any(" = " in value for value in parts[1::2]):
            values = [value.strip().rstrip(";,") for value in parts[1::2]]
            if shapes.is_number(values[-1].removesuffix(".")):
                values[-1] = values[-1].removesuffix(".")
            cells = dict(zip(map(str.strip, parts[::2]), values, strict=True))
            return _Record(cells, at, at, False) if len(cells) == len(values) else None
    return None


def _vertical(lines: list[Line], taken: set[int]) -> Iterator[_Record]:
    """Records with a field on each line. One ends where a name comes again."""
    texts = [line.text.rstrip() for line in lines] + ["", ""]
    fields = [None if at in taken else _FIELD.fullmatch(text) for at, text in enumerate(texts)]
    cells: dict[str, str] = {}
    known: dict[str, str] = {}
    first, is_marked = 0, False
    for at, (field, following) in enumerate(pairwise(fields)):
        is_mark = _RECORD_MARK.fullmatch(texts[at].strip()) is not None
        if field and field[2] == "|" and not is_marked:
            field = None
        if cells and not field and texts[at] and not is_mark:
            is_inside = following and following[1] not in cells and following[1] in known
            if is_inside or (
                is_marked and not FOOTER.fullmatch(texts[at]) and (following or texts[at][0] == " ")
            ):
                name = next(reversed(cells))  # its value has a line break
                cells[name] = f"{cells[name].rstrip('+ ')}\n{texts[at].strip(' |')}"
                continue
        if cells and (not field or field[1] in cells):
            if len(cells) > 1 or is_marked:
                yield _Record(cells, first, at - 1, is_marked)
            known, cells, is_marked = cells, {}, False
        if is_mark:
            first, is_marked = at, True
        elif field and (cells or is_marked or field[3]):  # a bare "Label:" opens no record
            first = first if cells or is_marked else at
            cells[field[1]] = (field[3] or "").strip()


def _groups(records: list[_Record], lines: list[Line]) -> Iterator[list[_Record]]:
    """Runs of records with mostly the same names. Some tools leave out a row's empty cells."""
    group: list[_Record] = []
    for record in records:
        if group:
            between = lines[group[-1].last + 1 : record.first]
            shared = record.cells.keys() & group[0].cells.keys()
            is_alike = len(shared) * 2 > min(len(record.cells), len(group[0].cells))
            if not is_alike or any(line.text.strip(" -=*") for line in between):
                yield group
                group = []
        group.append(record)
    if group:
        yield group
