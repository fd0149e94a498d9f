"""Before a row is called missing: does the text hold it, in a spelling that was not matched?"""

from collections.abc import Iterable

from rapidfuzz import fuzz

from dre.judges.cells import cues
from dre.judges.cells.index import TableIndex
from dre.judges.cells.tokens import phrase_keys, tokenize

_SIMILAR = 86
_SHORTEST = 5  # letters, for a spelling to be compared loosely
_MOST_ROWS = 40


def not_in_text(
    rows: Iterable[int], columns: Iterable[int], text: str, index: TableIndex
) -> list[int]:
    """Those of the rows that have no cell of their own in the text, even roughly."""
    rows, columns = sorted(rows), list(columns)
    if not rows or len(rows) > _MOST_ROWS:
        return rows
    said = f" {' '.join(token.key for token in tokenize(text))} "
    return [
        row
        for row in rows
        if not _is_copied(row, said, index)
        and not any(_is_said(row, c, said, index) for c in columns)
    ]


def _is_copied(row: int, said: str, index: TableIndex) -> bool:
    """Cells too slight to name a row alone do so together: "Other: 63"."""
    keys = [key for cell in index.table.rows[row][:2] for key in phrase_keys(cell)[0]]
    return len(keys) > 1 and not keys[0].isdigit() and f" {' '.join(keys)} " in said


def _is_said(row: int, column: int, said: str, index: TableIndex) -> bool:
    cell = index.content(row, column)
    written = " ".join(cell.keys)
    if (
        len(written) < 3 - written.isalpha()
        or written in cues.COMMON
        or len(index.locate(cell.keys).places.get(column, ())) != 1
    ):
        return False
    if f" {written} " in said:
        return True
    if len(written) < _SHORTEST or any(f" {number} " not in said for number in cell.numbers):
        return False
    own = [
        key for key in cell.keys if len(key) >= _SHORTEST and len(index.locate((key,)).rows) == 1
    ]
    if any(f" {key} " in said for key in own):
        return True
    if cell.numbers and len(written) < 3 * _SHORTEST:
        return False
    match = fuzz.partial_ratio_alignment(written, said, score_cutoff=_SIMILAR)
    # "Austria" is near "Australia", but that is another row's.
    found = tuple(said[match.dest_start : match.dest_end].split()) if match else ()
    return bool(found) and not any(index.locate((key,)).rows - {row} for key in found[-1:])
