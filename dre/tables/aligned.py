"""Columns lined up with spaces: pandas, R, tabulate's plain formats and SQLite's column mode."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest

from dre.tables import shapes
from dre.tables.grid import Grid, join_levels, table_from_rows, unwrapped, without_printing_marks
from dre.tables.lines import FOOTER, WIDE, Found, Line, as_drawn, split_lines
from dre.tables.table import Table, check_size

Span = tuple[int, int]

_GAP = re.compile(r"\S {2,}\S")
_RULE = re.compile(r" *[-=─]+(?: +[-=─]+)* *")
_LABEL = re.compile(
    r"(?:[^: ]| (?! )){1,80}(?<!Unnamed):(?= )"
)  # on the header's line: "Data:    a  b"
_SERIES_FOOTER = re.compile(
    r"(?:Freq: \S+, )?(?:Name: (?P<name>.*?), )?(?:Length: \d+, )?dtype: \w[\w\[\], ]*"
)
_POSITION = re.compile(r"\d+|\.\.\.?")
_LIST_MARK = re.compile(r"\d+[.)]|[^\w\s]{1,2}|.*[,;:|]")
_SEPARATORS = [re.compile(mark) for mark in (r"(?<!\d),|,(?!\d{3}\b)", ";", r"\|")]
_BULLET = re.compile(r" *(?:[-*•]|\d+[.)]) ")
_TIME = re.compile(r"\d\d:\d\d[\d:.+-]*|NaT|\.\.\.")


def find_aligned(text: str, is_result: bool = False) -> Iterator[Found]:
    held: Found | None = None  # a wide frame goes on below, after a backslash
    for paragraph in _paragraphs(split_lines(text.replace("\xa0", " "))):
        for found, goes_on in _in_paragraph(paragraph, is_result):
            if held:
                found = Found(_beside(held.table, found.table), held.start, found.end)
            held = found if goes_on else None
            if not goes_on:
                yield found
    if held:
        yield held


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines. SQLite puts a blank line after every row, once any cell takes two lines."""
    paragraphs: list[list[Line]] = []
    rule = ""
    for is_blank, group in groupby(lines, key=lambda line: not line.text.strip()):
        if is_blank:
            continue
        paragraph = list(group)
        rules = [line.text for line in paragraph if _RULE.fullmatch(line.text)]
        is_open = " " in rule and not rules and len(paragraphs[-1][-1].text) == len(rule)
        first = paragraph[0].text
        if is_open and _GAP.search(first) and _fits(first, _runs([rule])):
            paragraphs[-1] += paragraph
        else:
            paragraphs.append(paragraph)
            rule = rules[-1] if rules else ""
    return paragraphs


def _in_paragraph(lines: list[Line], is_result: bool) -> Iterator[tuple[Found, bool]]:
    start = end = 0
    for at, line in enumerate(lines):
        if at < end:
            continue
        found = None
        if footer := _SERIES_FOOTER.fullmatch(line.text.strip()):
            found, end = _series(lines[start:at], footer["name"] or "", line.end), at + 1
        elif _RULE.fullmatch(line.text) and len(line.text.strip()) > 2:
            found, end = _ruled(lines, start, at, is_result)
        if found:
            yield found, False
            start = end
    for block in _blocks([line for line in lines[start:] if not _RULE.fullmatch(line.text)]):
        goes_on = block[0].text.endswith(" \\")
        found = _unruled(block, is_result)
        if not found and is_result and len(block) == len(lines):  # Series.to_string()
            found = _series(block, "", block[-1].end)
            found = found if found and found.start == block[0].start else None
        if found:
            yield found, goes_on


def _beside(left: Table, right: Table) -> Table:
    """A wide frame's next columns, without their copy of its index."""
    pairs = list(zip([left.header, *left.rows], [right.header, *right.rows], strict=False))
    skip = 0
    while skip < min(len(left.header), len(right.header)) and all(
        a[skip] == b[skip] for a, b in pairs
    ):
        skip += 1
    left.header, *left.rows = (a + b[skip:] for a, b in pairs)
    return left


def _ruled(lines: list[Line], first: int, at: int, is_result: bool) -> tuple[Found | None, int]:
    """The table whose rule is at this line, if any, and the first line that was not looked at."""
    rule = lines[at]
    spans = _runs([rule.text])  # a run of dashes for each column
    end = at + 1
    while end < len(lines) and _fits(lines[end].text, spans):
        end += 1
    has_footer = end < len(lines) and FOOTER.fullmatch(lines[end].text) is not None
    body = lines[at + 1 : end]
    while body and not has_footer and _is_prose(body[-1].text, spans):
        body.pop()
    is_closed = any(line.text == rule.text for line in body)
    is_top_border = is_closed and (at == first or not _GAP.search(lines[at - 1].text))
    above = [] if is_top_border else lines[max(at - 1, first) : at]
    is_whole = is_result and at == 1 and end == len(lines) and not _GAP.search(lines[0].text)
    if len(spans) == 1 and not (above and (has_footer or is_whole)):
        return None, at  # an underlined heading
    check_size(len(body), len(spans))
    rows = [_cells(line.text, spans) for line in body if not _RULE.fullmatch(line.text)]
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
    if len(spans) == 1 and _RULE.fullmatch(text) and len(text.strip()) > 2:
        return False
    return not is_apart and _drawn(text, spans) is not None


def _is_prose(text: str, spans: list[Span]) -> bool:
    is_short = len(spans) > 1 and not any(_cells(text, spans)[1:])
    return is_short or (shapes.is_sentence(text) and not _GAP.search(text))


def _cells(text: str, spans: list[Span]) -> list[str]:
    line = _drawn(text, spans) or text
    edges = [0, *(start for start, _ in spans[1:]), None]
    return [line[left:right].replace(WIDE, "").strip() for left, right in pairwise(edges)]


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines that have wide gaps, or that end where their neighbours do."""
    texts = ["", *(line.text for line in lines), ""]
    is_row = [_is_row(*texts[at : at + 3]) for at in range(len(lines))]
    # An index's name stands alone under the header; a stripped header may have no gap left.
    for at in reversed(range(len(lines) - 1)):
        above, text, below = texts[at : at + 3]
        if is_row[at + 1] and not is_row[at] and not text.rstrip().endswith((":", ".", "?", ">")):
            is_name = above.startswith(" ") and len(text) < len(below)
            is_header = text.startswith("  ") or (at == 0 and _lacks_header(text, below))
            is_row[at] = (is_name or is_header) and not text.startswith(("#", "```"))
    for is_block, group in groupby(zip(lines, is_row, strict=True), key=lambda pair: pair[1]):
        block = [line for line, _ in group]
        if is_block and len(block) > 1:
            yield block


def _is_row(above: str, text: str, below: str) -> bool:
    if " " not in text or "\t" in text or FOOTER.fullmatch(text):
        return False
    if shapes.is_sentence(text):  # a typist may put two spaces after a full stop
        return re.search(r"[^\s.?!:] {2,}\S", text) is not None
    is_flush = any(
        len(text) == len(other) or len(text.rstrip()) == len(other.rstrip())
        for other in (above, below)
    )
    return is_flush or text.startswith("0 ") or _GAP.search(text) is not None


def _lacks_header(text: str, below: str) -> bool:
    return text.endswith("  ") or below.endswith(" ") or any(map(shapes.is_quantity, below.split()))


def _unruled(block: list[Line], is_result: bool) -> Found | None:
    first, *rest = (line.text.removesuffix("\\").rstrip() for line in block)
    check_size(len(rest), len(re.split(" {2,}", rest[-1].strip())))
    if any(all(mark.search(line) for line in [first, *rest[:20]]) for mark in _SEPARATORS):
        return None
    is_padded = any("  " in line for line in [first, *rest])
    if not is_padded and not all(shapes.is_number(line.split()[-1]) for line in rest):
        return None
    start = block[0].start
    # pandas ends every line in one column, so a header that was moved can be put back.
    is_frame = len({len(line) for line in rest[3:]}) < 2
    if is_frame and (label := _LABEL.match(first)) and not _LABEL.match(rest[0]):
        first, start = first[label.end() :], start + label.end()
    headers = [first]
    if is_frame:
        padding = len(block[0].text) - len(block[0].text.removesuffix("\\").rstrip())
        width = len(block[1].text) - padding if padding else len(rest[-1])
        headers = list(dict.fromkeys([first, first.strip().rjust(width)]))
    readings = [
        reading
        for lines in ([header, *rest] for header in reversed(headers))
        for each in ([lines] if "".join(lines).isascii() else [lines, list(map(as_drawn, lines))])
        if (reading := _read_columns(each, is_result))
    ]
    if not readings:
        return None
    return Found(max(readings, key=lambda each: each[0])[1], start, block[-1].end)


def _runs(lines: list[str]) -> list[Span]:
    """The stretches of character positions in which some line has text."""
    used = 0
    for line in lines:
        used |= int(re.sub("[^ ]", "1", line[::-1]).replace(" ", "0") or "0", 2)
    return [run.span() for run in re.finditer("1+", f"{used:b}"[::-1])]


def _slices(lines: list[str], span: Span) -> list[str]:
    return [line[span[0] : span[1]].replace(WIDE, "").strip() for line in lines]


def _read_columns(lines: list[str], is_result: bool) -> tuple[tuple[float, int], Table] | None:
    """The table, after a score of how well its names line up with their values."""
    levels, names = _head(lines)
    body = lines[levels + bool(names) :]
    spans = _column_spans(lines[levels - 1], body, names)
    if len(spans) < 2 or not body:
        return None
    columns = [_slices(body, span) for span in spans]
    header = _header(lines[:levels], spans)
    depth = sum(start < len(names) for start, _ in spans)
    for c in range(depth):
        header[c] = (
            _slices([names], (spans[c][0], spans[c + 1][0]))[0] if c + 1 < len(spans) else ""
        )
    is_indexed = bool(names) or not header[0]
    while is_indexed and depth < len(spans) and not header[depth]:
        depth += 1
    for c in range(depth - 1):  # pandas prints an outer label once for its rows
        columns[c] = _filled_down(columns[c])
    rows = list(map(list, zip(*columns, strict=True)))
    has_numbers = bool(shapes.numeric_columns(rows))
    if not _is_plain(header[depth:], columns) or not (has_numbers or is_indexed or is_result):
        return None
    sample = body[: shapes.SAMPLE_ROWS]
    flush = [_is_flush([lines[levels - 1], *sample], span) for span in spans[depth:]]
    score = sum(flush) / len(flush), len(spans)
    if _BULLET.match(lines[0]):
        return None
    if is_indexed or not shapes.is_data(header, rows):
        return (score, _frame(header, rows)) if score[0] >= 0.5 else None
    is_sure = is_result and _GAP.search(lines[0])
    return (score, Table(header=[], rows=[header, *rows])) if is_sure else None


def _is_flush(lines: list[str], span: Span) -> bool:
    """Whether a column's name and values share an edge. Decimals may line up by their points."""
    name, *cells = (cell for line in lines if (cell := line[span[0] : span[1]].rstrip()))
    if not any(cell.startswith(" ") for cell in [name, *cells]):
        return True
    is_decimal = all(shapes.is_number(c.strip()) or shapes.is_missing(c.strip()) for c in cells)
    width = span[1] - span[0]
    return len(name) == width and (is_decimal or all(len(cell) == width for cell in cells))


def _frame(header: list[str], rows: Grid) -> Table:
    """The table without an unnamed index of integers, which only numbers the rows."""
    table = without_printing_marks(header, rows)
    labels = [row[0] for row in table.rows]
    is_positional = all(map(_POSITION.fullmatch, labels)) and not all(map(shapes.is_year, labels))
    if not table.header[0] and is_positional and len(table.header) == len(header) > 1:
        table.header, *table.rows = (row[1:] for row in [table.header, *table.rows])
    return table


def _head(lines: list[str]) -> tuple[int, str]:
    """The number of header lines, and pandas' line of index names under them, if it has one."""
    for at, line in enumerate(lines[1:-1][:3], 1):
        is_short = len(line) < min(map(len, lines[at + 1 : shapes.SAMPLE_ROWS]))
        names_start = min(_first_name(above, line) for above in lines[:at])
        if is_short and not line.startswith(" ") and len(line) <= names_start:
            return at, line
    is_grouped = (
        len(lines) > 2
        and lines[0].startswith(" ")
        and lines[1].startswith(" ")
        and not lines[2].startswith(" ")
        and not any(map(shapes.is_quantity, lines[1].split()))
        and len(lines[0].split()) < len(lines[1].split())
        and any(map(shapes.is_quantity, lines[2].split()))
    )
    return 1 + is_grouped, ""


def _first_name(header: str, names: str) -> int:
    """Where the columns' names begin. In a pivot table, the name of their axis precedes them."""
    axis = re.match(r"(?:\S+(?: \S+)*)? +", header)
    return axis.end() if axis and (header[0] == " " or not any(map(str.isdigit, names))) else 0


def _column_spans(header: str, body: list[str], names: str) -> list[Span]:
    """Tell the gaps between columns from the spaces that happen to line up inside one."""
    top = names + header[len(names) :]
    runs = _runs([top, *body])
    spans = runs[:1]
    sample = body[: shapes.SAMPLE_ROWS]
    is_indexed = not header[: runs[0][1]].strip() if runs else False
    for run, following in zip_longest(runs[1:], runs[2:]):
        left = spans[-1]
        is_name_only = is_indexed and not any(_slices(sample, run))
        ends_index = left[0] < max(len(names), is_name_only) <= run[0] and top[slice(*run)].strip()
        if (
            run[0] - left[1] > 1
            or ends_index
            or _is_border(top, sample, left, run, following, is_indexed and not names)
        ):
            spans.append(run)
        else:
            spans[-1] = left[0], run[1]
    return spans


def _is_border(
    header: str, body: list[str], left: Span, right: Span, following: Span | None, is_indexed: bool
) -> bool:
    """Whether a gap of one position parts two columns."""
    before, after = _slices(body, left), _slices(body, right)
    name_before, name_after = (_slices([header], span)[0] for span in (left, right))
    if not any(before):
        return False  # the first word of a name that is wider than its values
    if all(map(_TIME.fullmatch, filter(None, after))) and any(map(shapes.is_date, before)):
        return not any(after) and _opens_next(header, body, left, right, following)
    are_values = all(
        shapes.is_number(cell) or shapes.is_date(cell) or shapes.is_missing(cell) for cell in after
    )
    if is_indexed and left[0] == 0 and not name_before:
        return all(map(_POSITION.fullmatch, before)) or (are_values and all(after))
    if not (name_before and name_after and all(after)):
        return bool(name_before) and _opens_next(header, body, left, right, following)
    is_outer_label = header[left[0]] != " " and not all(before)
    return are_values or is_outer_label or _ends_at([header, *body], left) or not is_indexed


def _opens_next(
    header: str, body: list[str], left: Span, right: Span, following: Span | None
) -> bool:
    """Whether a stray word is the first of the next column, and not the last of this one."""
    is_near = following is not None and following[0] - right[1] == 1
    return is_near and _ends_at([header, *body], left)


def _ends_at(lines: list[str], span: Span) -> bool:
    return all(line[span[1] - 1 : span[1]].strip() for line in lines)


def _header(levels: list[str], spans: list[Span]) -> list[str]:
    """Each column's name. A group's name is printed once, over its first column."""
    names = [[_slices([levels[-1]], span)[0]] for span in spans]
    for line in reversed(levels[:-1]):
        groups = [(word.end(), word[0]) for word in re.finditer(r"\S+(?: \S+)*", line)]
        for name, (_, end) in zip(names, spans, strict=True):
            name[:0] = [text for last, text in groups if last <= end][-1:]
    return [join_levels(parts) for parts in names]


def _filled_down(labels: list[str]) -> list[str]:
    last = ""
    return [last := label or last for label in labels]


def _is_plain(names: list[str], columns: Grid) -> bool:
    """Whether this is a table, and not code, a list or lines that line up by chance."""
    cells = [cell for column in columns for cell in column[: shapes.SAMPLE_ROWS]]
    is_marked = any(
        all(map(_LIST_MARK.fullmatch, shapes.filled(column[: shapes.SAMPLE_ROWS]) or ["a"]))
        and not (at and all(map(shapes.is_missing, column)))
        for at, column in enumerate(columns[:-1])
    )
    is_merged = any("  " in name for name in names) or any("   " in cell for cell in cells)
    is_dense = len(shapes.filled(cells)) * 2 > len(cells)
    is_prose = any(shapes.is_sentence(name) and len(name.split()) > 3 for name in names)
    return bool(names) and all(names) and is_dense and not (is_marked or is_merged or is_prose)


def _is_series_row(text: str, last: str) -> bool:
    return text.strip() in ("..", "...") or (len(text) == len(last) and bool(_GAP.search(text)))


def _series(lines: list[Line], name: str, end: int) -> Found | None:
    """A pandas Series: labels and values, under the index's names if it has any."""
    top = len(lines)
    while top and _is_series_row(lines[top - 1].text, lines[-1].text):
        top -= 1
    if top == len(lines):
        return None
    body = [line.text for line in lines[top:]]
    spans = _runs(body)
    for at in reversed(range(1, len(spans))):
        if spans[at][0] - spans[at - 1][1] == 1:
            spans[at - 1 : at + 1] = [(spans[at - 1][0], spans[at][1])]
    if len(spans) < 2:
        return None
    names = re.split(" {2,}", lines[top - 1].text.strip()) if top else []
    is_named = len(names) == len(spans) - 1 and not re.search(r"[.:?`>\]]$", names[-1])
    columns = [_slices(body, span) for span in spans]
    columns[:-2] = map(_filled_down, columns[:-2])
    if not _is_plain([name or "values"], columns):
        return None
    header = [*(names if is_named else [""] * (len(spans) - 1)), name]
    table = _frame(header, list(map(list, zip(*columns, strict=True))))
    return Found(table, lines[top - is_named].start, end)
