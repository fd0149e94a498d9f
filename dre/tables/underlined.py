"""Columns that each have dashes under their name: tabulate, SQLite's column mode, SQL Server."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from dre.tables import shapes
from dre.tables.columns import WIDE_GAP, Span, text_runs
from dre.tables.grid import table_from_rows, unwrapped, without_printing_marks
from dre.tables.lines import FOOTER, WIDE, Found, Line, as_drawn, split_lines
from dre.tables.table import check_size

RULE = re.compile(r" *[-=─]+(?: +[-=─]+)* *")
_BETWEEN_CELLS = re.compile(" {2,}")


def find_underlined(text: str, is_result: bool = False) -> Iterator[Found]:
    if not re.search("[-=─]{2}|- +-", text):
        return
    for lines in _paragraphs(split_lines(text.replace("\xa0", " "))):
        start = end = 0
        for at, line in enumerate(lines):
            if at >= end and RULE.fullmatch(line.text) and len(line.text.strip()) > 2:
                found, end = _ruled(lines, start, at, is_result)
                if found:
                    yield found
                    start = end


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines. SQLite puts a blank line after every row, once any cell takes two lines."""
    paragraphs: list[list[Line]] = []
    rule = ""
    for is_blank, group in groupby(lines, key=lambda line: not line.text.strip()):
        if is_blank:
            continue
        paragraph = list(group)
        rules = [line.text for line in paragraph if RULE.fullmatch(line.text)]
        is_open = " " in rule and not rules and len(paragraphs[-1][-1].text) == len(rule)
        first = paragraph[0].text
        if is_open and WIDE_GAP.search(first) and _fits(first, text_runs([rule])):
            paragraphs[-1] += paragraph
        else:
            paragraphs.append(paragraph)
            rule = rules[-1] if rules else ""
    return paragraphs


def _ruled(lines: list[Line], first: int, at: int, is_result: bool) -> tuple[Found | None, int]:
    """The table whose rule is at this line, if any, and the first line that was not looked at."""
    rule = lines[at]
    spans = text_runs([rule.text])  # a run of dashes for each column
    end = at + 1
    while end < len(lines) and _is_row(lines[end].text, spans):
        end += 1
    has_footer = end < len(lines) and FOOTER.fullmatch(lines[end].text) is not None
    body = lines[at + 1 : end]
    while body and not has_footer and _is_prose(body[-1].text, spans, is_result):
        body.pop()
    is_closed = any(line.text == rule.text for line in body)
    is_top_border = is_closed and (at == first or not WIDE_GAP.search(lines[at - 1].text))
    above = [] if is_top_border else lines[max(at - 1, first) : at]
    is_whole = is_result and at == 1 and end == len(lines) and not WIDE_GAP.search(lines[0].text)
    if len(spans) == 1 and not (above and (has_footer or is_whole)):
        return None, at  # an underlined heading
    check_size(len(body), len(spans))
    rows = [_cells(line.text, spans) for line in body if not RULE.fullmatch(line.text)]
    if shapes.numeric_columns(rows):
        rows = unwrapped(rows, "\n", lambda row: not row[0] and not any(map(shapes.is_number, row)))
    if above and _fits(header := _with_indent(above[0].text, rule.text, spans), spans):
        table = without_printing_marks(_cells(header, spans), rows)
    elif rows and not above:
        table = table_from_rows(rows)
    else:
        return None, end
    return Found(table, (above or [rule])[0].start, (body or [rule])[-1].end), at + 1 + len(body)


def _with_indent(header: str, rule: str, spans: list[Span]) -> str:
    """The header as it was before the text was stripped, which takes only its indent."""
    flush = len(rule.rstrip()) - len(as_drawn(header))
    moved = (" " * shift + header for shift in (0, flush, *range(min(spans[0][1], 80))))
    return next((h for h in moved if _fits(h, spans) and all(_cells(h, spans)[1:])), header)


def _drawn(text: str, spans: list[Span]) -> str | None:
    """The line with its cells under the spans: programs differ on the width of CJK text."""
    for line in (as_drawn(text), text):
        if not any(line[left:right].strip() for (_, left), (right, _) in pairwise(spans)):
            return line
    return None


def _fits(text: str, spans: list[Span]) -> bool:
    is_apart = FOOTER.fullmatch(text) or text.lstrip().startswith(("```", "</"))
    if len(spans) == 1 and RULE.fullmatch(text) and len(text.strip()) > 2:
        return False
    return not is_apart and _drawn(text, spans) is not None


def _is_row(text: str, spans: list[Span]) -> bool:
    """A row may be out of line, after an emoji or an edit, if wide gaps still part its cells."""
    is_parted = len(_BETWEEN_CELLS.split(text.strip())) == len(spans) > 1
    return _fits(text, spans) or (is_parted and not FOOTER.fullmatch(text))


def _is_prose(text: str, spans: list[Span], is_result: bool) -> bool:
    is_short = len(spans) > 1 and not any(_cells(text, spans)[1:])
    is_padded = text.endswith("  ")  # a row whose other cells are empty
    return (is_short and not (is_padded or is_result)) or (
        shapes.is_sentence(text) and not WIDE_GAP.search(text)
    )


def _cells(text: str, spans: list[Span]) -> list[str]:
    line = _drawn(text, spans)
    if line is None and len(cells := _BETWEEN_CELLS.split(text.strip())) == len(spans):
        return cells
    line = line or text
    edges = [0, *(start for start, _ in spans[1:]), None]
    return [line[left:right].replace(WIDE, "").strip() for left, right in pairwise(edges)]
