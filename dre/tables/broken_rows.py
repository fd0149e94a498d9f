"""Rejoin the rows of a pipe table that html2text broke at a cell's `<br>`.

It ends a row and a line inside a cell alike, with two spaces. Pipes show where a row ends, but not
whether a line with none belongs to the last cell above or to the first cell below.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from dre.tables import shapes
from dre.tables.lines import Line

_BREAK = "  "
_RULE = re.compile(r":?-+:?(?: ?\| ?:?-+:?)+ {2}")
_MAX_HEADER_LINES = 50


def with_broken_rows_joined(lines: list[Line]) -> list[Line]:
    joined: list[Line] = []
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if not _RULE.fullmatch(line.text):
            joined.append(line)
            continue
        pipes, end = line.text.count("|"), _body_end(lines, at)
        size = _header_size(joined, pipes)
        joined[len(joined) - size :] = [_one(joined[-size:])] if size else []
        joined += [line, *_rows(lines[at:end], pipes)]
        at = end
    return joined


def _header_size(above: list[Line], pipes: int) -> int:
    """The number of lines above a rule that together have its pipes, or 0."""
    count = 0
    for size, line in enumerate(reversed(above[-_MAX_HEADER_LINES:]), 1):
        count += line.text.count("|")
        if not line.text.endswith(_BREAK) or count > pipes:
            break
        if count == pipes:
            return size
    return 0


def _body_end(lines: list[Line], start: int) -> int:
    """The index past the last row, and past the rest of its last cell if a gap follows that."""
    end = start
    while end < len(lines) and lines[end].text.endswith(_BREAK):
        if _RULE.fullmatch(lines[end].text):  # the next table's
            gaps = [at for at in range(start, end) if not lines[at].text.strip()]
            return gaps[-1] if gaps else end
        end += 1
    if end < len(lines) and "|" in lines[end].text:  # its spaces were stripped
        return end + 1
    last = next((at + 1 for at in reversed(range(start, end)) if "|" in lines[at].text), start)
    rest = last + len(list(takewhile(lambda line: line.text.strip(), lines[last:end])))
    return rest if rest == len(lines) or not lines[rest].text.strip() else last


def _rows(lines: list[Line], pipes: int) -> Iterator[Line]:
    rows: list[list[Line]] = []
    loose: list[list[Line]] = [[]]  # the lines with no pipe before each row, and after the last
    count = pipes
    for line in lines:
        if not (more := line.text.count("|")):
            loose[-1].append(line)
        elif count + more <= pipes:
            rows[-1] += [*loose[-1], line]
            loose[-1], count = [], count + more
        else:
            rows.append([line])
            loose.append([])
            count = more
    if not rows:
        yield from lines
        return
    # The lines at either end have only one row to belong to, and so show which column breaks.
    last_breaks = bool(loose[-1]) and not loose[0]
    first_breaks = bool(loose[0]) and not loose[-1]
    for at, between in enumerate(loose):
        if not between:
            continue
        if at == len(rows) or (
            at and _ends_row(between, rows[at - 1], rows[at], first_breaks, last_breaks)
        ):
            rows[at - 1] += between
        else:
            rows[at][:0] = between
    for row in rows:
        is_whole = sum(line.text.count("|") for line in row) == pipes
        yield from [_one(row)] if is_whole else row


def _ends_row(
    between: list[Line], above: list[Line], below: list[Line], first_breaks: bool, last_breaks: bool
) -> bool:
    """Whether lines with no pipe are the rest of the row above, not the start of the one below."""
    if first_breaks or last_breaks:
        return last_breaks
    if _continues(between[0]) != _continues(below[0]):
        return _continues(between[0])
    cell = above[-1].text.rpartition("|")[2].strip()
    return bool(cell) and shapes.is_number(cell) == shapes.is_number(between[0].text.strip())


def _continues(line: Line) -> bool:
    return line.text[:1].islower() or line.text.startswith(("(", "["))


def _one(lines: list[Line]) -> Line:
    if len(lines) == 1:
        return lines[0]
    text = "<br>".join(filter(None, (line.text.strip() for line in lines)))
    return Line(text + _BREAK, lines[0].start, lines[-1].end)
