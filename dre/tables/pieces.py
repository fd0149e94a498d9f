"""Join the pieces of a table that pages or retrieval chunks have cut up."""

import re
from collections.abc import Iterable

from dre.tables import shapes
from dre.tables.table import Table

PAGE_MARK = re.compile(
    r"(?i)^\[\d{1,3}\]|\bcont(?:inued|'?d|\.)|\bpage.?(?:break|\d)|\f|续表|"
    r"(?:^|<)\W*(?:chunk|document|doc|passage|excerpt|part|source|context|result)\W{0,3}"
    r"(?:(?:id|index)\W{1,3})?\d{1,3}\b"
)
_HEADING = re.compile(r"(?m)^(?:#|\*\*|Table \d)|:\s*$")
_MAX_OVERLAP = 20  # rows that one chunk repeats from the chunk before


def continues(first: Table, piece: Table, between: str = "") -> bool:
    """Whether a piece is the rest of the first table. `between` is the text that parts them."""
    if len(first.header) != len(piece.header) or not first.rows:
        return False
    title = piece.title or ""
    is_same_title = title in (first.title or "")
    # A page's running head is no title, but a heading on the new page is.
    is_new_page = PAGE_MARK.search(between) and not _HEADING.search(between)
    if not (is_same_title or PAGE_MARK.search(title) or is_new_page):
        return False
    if piece.header != first.header:
        return _has_lost_header(first, piece)
    return not _repeats_labels(first, piece)


def join_pieces(tables: Iterable[Table]) -> list[Table]:
    joined: list[Table] = []
    for table in tables:
        if joined and continues(joined[-1], table):
            append_piece(joined[-1], table)
        else:
            joined.append(table)
    return joined


def append_piece(first: Table, piece: Table) -> None:
    if piece.header != first.header and any(piece.header):
        first.rows.append(piece.header)
    first.rows += piece.rows[_overlap(first, piece) :]


def _has_lost_header(first: Table, piece: Table) -> bool:
    """A PDF converter takes the first row of each later page for its header."""
    if not any(first.header):
        return False
    if any(piece.header):
        return shapes.is_data(piece.header, first.rows)
    numeric = shapes.numeric_columns(first.rows)
    return numeric == shapes.numeric_columns(piece.rows) and not _repeats_labels(first, piece)


def _overlap(first: Table, piece: Table) -> int:
    sizes = range(min(_MAX_OVERLAP, len(first.rows), len(piece.rows)), 0, -1)
    size = next((size for size in sizes if first.rows[-size:] == piece.rows[:size]), 0)
    # In a log, the same row may well come twice.
    recent = first.rows[-shapes.SAMPLE_ROWS :]
    return size if len(set(map(tuple, recent))) == len(recent) else 0


def _repeats_labels(first: Table, piece: Table) -> bool:
    """Whether the piece gives other figures for the same things, as targets do after actuals."""
    numeric = set(shapes.numeric_columns(first.rows))
    keys = [c for c in range(len(first.header)) if c == 0 or c not in numeric]
    keys = keys if numeric else keys[:1]
    # Only the ends are compared, so that joining many pieces takes linear time.
    head = len(piece.rows) * 4
    known = first.rows[:head] + first.rows[max(head, len(first.rows) - 200) :]
    labels = {tuple(row[c] for c in keys) for row in known}
    rows = piece.rows[_overlap(first, piece) :]
    repeats = sum(tuple(row[c] for c in keys) in labels for row in rows)
    return len(labels) == len(known) > 1 and repeats > 0 and repeats * 2 >= len(rows)
