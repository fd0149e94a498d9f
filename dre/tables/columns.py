"""Tell where the columns are in lines that are padded with spaces, and no rule marks them."""

import re
from itertools import zip_longest

from dre.tables import shapes
from dre.tables.grid import Grid, filled_forward, join_levels, without_printing_marks
from dre.tables.lines import WIDE
from dre.tables.table import Table

Span = tuple[int, int]

WIDE_GAP = re.compile(r"\S {2,}\S")

_POSITION = re.compile(r"\d+|\.\.\.?")
_LIST_MARK = re.compile(r"\d+[.)]|[^\w\s]{1,2}|.*[,;:|]")
_TIME = re.compile(r"\d\d:\d\d[\d:.+-]*|NaT|\.\.\.")


def read_columns(lines: list[str], is_result: bool) -> tuple[tuple[float, int], Table] | None:
    """The table, after a score of how well its names line up with their values."""
    levels, names = _head(lines)
    body = lines[levels + bool(names) :]
    spans = _column_spans(lines[levels - 1], body, names)
    if len(spans) < 2 or not body:
        return None
    columns = [slices(body, span) for span in spans]
    header = _header(lines[:levels], spans)
    depth = sum(start < len(names) for start, _ in spans)
    for c in range(depth):
        header[c] = slices([names], (spans[c][0], spans[c + 1][0]))[0] if c + 1 < len(spans) else ""
    is_indexed = bool(names) or not header[0]
    while is_indexed and depth < len(spans) and not header[depth]:
        depth += 1
    for c in range(depth - 1):  # pandas prints an outer label once for its rows
        columns[c] = filled_forward(columns[c])
    rows = list(map(list, zip(*columns, strict=True)))
    has_numbers = bool(shapes.numeric_columns(rows))
    if not is_plain(header[depth:], columns) or not (has_numbers or is_indexed or is_result):
        return None
    sample = body[: shapes.SAMPLE_ROWS]
    flush = [_is_flush([lines[levels - 1], *sample], span) for span in spans[depth:]]
    score = sum(flush) / len(flush), len(spans)
    if is_indexed or not shapes.is_data(header, rows):
        return (score, frame_table(header, rows)) if score[0] >= 0.5 else None
    is_sure = is_result and WIDE_GAP.search(lines[0])
    return (score, Table(header=[], rows=[header, *rows])) if is_sure else None


def text_runs(lines: list[str]) -> list[Span]:
    """The stretches of character positions in which some line has text."""
    used = 0
    for line in lines:
        used |= int(re.sub("[^ ]", "1", line[::-1]).replace(" ", "0") or "0", 2)
    return [run.span() for run in re.finditer("1+", f"{used:b}"[::-1])]


def slices(lines: list[str], span: Span) -> list[str]:
    return [line[span[0] : span[1]].replace(WIDE, "").strip() for line in lines]


def _is_flush(lines: list[str], span: Span) -> bool:
    """Whether a column's name and values share an edge. Decimals may line up by their points."""
    name, *cells = (cell for line in lines if (cell := line[span[0] : span[1]].rstrip()))
    if not any(cell.startswith(" ") for cell in [name, *cells]):
        return True
    is_decimal = all(shapes.is_number(c.strip()) or shapes.is_missing(c.strip()) for c in cells)
    width = span[1] - span[0]
    # pandas pads integer names on the right, to one width.
    ends_flush = len(name) == width or name.strip().isdigit()
    return ends_flush and (is_decimal or all(len(cell) == width for cell in cells))


def frame_table(header: list[str], rows: Grid) -> Table:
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
    runs = text_runs([top, *body])
    spans = runs[:1]
    sample = body[: shapes.SAMPLE_ROWS]
    is_indexed = not header[: runs[0][1]].strip() if runs else False
    for run, following in zip_longest(runs[1:], runs[2:]):
        left = spans[-1]
        is_name_only = is_indexed and not any(slices(sample, run))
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
    before, after = slices(body, left), slices(body, right)
    name_before, name_after = (slices([header], span)[0] for span in (left, right))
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
    names = [[slices([levels[-1]], span)[0]] for span in spans]
    for line in reversed(levels[:-1]):
        groups = [(word.end(), word[0]) for word in re.finditer(r"\S+(?: \S+)*", line)]
        for name, (_, end) in zip(names, spans, strict=True):
            name[:0] = [text for last, text in groups if last <= end][-1:]
    return [join_levels(parts) for parts in names]


def is_plain(names: list[str], columns: Grid) -> bool:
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
