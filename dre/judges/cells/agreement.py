"""The last word before a finding: could this cell be what the response meant?"""

from collections.abc import Collection

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from dre.judges.cells.contents import Content
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.synonyms import countries_of
from dre.judges.cells.tokens import is_number, is_year
from dre.records import Cell

_UNIT_SHIFTS = (1, 100, 0.01, 1e3, 1e-3, 1e6, 1e-6, 1e9, 1e-9, 1e4, 1e-4)  # the last are Chinese
_SAME_COUNTRY = [set(countries_of(each)) for each in ("american", "british")]
_SIMILAR_SPELLING = 82
_MOST_NEAR = 100  # among more rows, any number is near some cell
_MOST_ROWS = 200  # compared one by one; exact matches come from the index


def found_in(mention: Mention, rows: Rows, columns: frozenset[int], index: TableIndex) -> bool:
    """Whether any of these cells agrees with the mention. No columns means all of them."""
    columns = columns or frozenset(range(len(index.table.header)))
    places = mention.located.places
    if any(not rows.isdisjoint(places.get(column, ())) for column in columns):
        return True
    some = rows if len(rows) <= _MOST_ROWS else sorted(rows)[:_MOST_ROWS]
    return any(agrees(mention, index.content(r, c)) for r in some for c in columns)


def near_misses(
    mention: Mention, rows: Rows, columns: Collection[int], index: TableIndex
) -> list[Cell]:
    """The first cell that differs by one slip: a digit changed, added, dropped or swapped."""
    said = mention.keys[0]
    if mention.kind != "number" or len(said.replace(".", "").lstrip("0")) < 3:
        return []
    return [
        (row, column)
        for row in (sorted(rows) if len(rows) <= _MOST_NEAR else ())
        for column in sorted(columns)
        for number in index.content(row, column).numbers
        if OSA.distance(said, number) == 1
        and is_year(said) == is_year(number)
        and (columns is not index.numeric or len(said) == len(number))
    ][:1]


def agrees(mention: Mention, cell: Content) -> bool:
    if not cell.keys:
        return mention.keys in (("0",), ("none",), ("n", "a"), ("no",))
    if mention.kind == "number":
        said = mention.keys[0]
        return any(rounds_to(number, said) for number in cell.numbers) or _spans_year(cell, said)
    if mention.kind == "date" and not cell.dates:  # the cell may misspell its month
        numbers = [key for key in mention.keys if is_number(key)]
        return len(numbers) == 2 and cell.terms.issuperset(numbers)
    if mention.kind == "date":
        return any(date.fits(other) for date in mention.dates for other in cell.dates)
    if mention.kind == "figures":
        return _same_figures(mention.keys, cell.numbers)
    if cell.terms.issuperset(mention.keys) or set(mention.keys).issuperset(cell.keys):
        return True
    if any({mention.keys, cell.keys} <= names for names in _SAME_COUNTRY):
        return True
    if {key for key in mention.keys if is_number(key)} - cell.terms:
        return False
    said, written = "".join(mention.keys), "".join(cell.keys)
    if mention.located.whole:  # it spells another cell exactly, so it is no slip of the pen
        return said == written
    is_short_form = said.startswith(written) or written.startswith(said) or _initials(mention, cell)
    return is_short_form or fuzz.ratio(said, written) >= _SIMILAR_SPELLING


def _spans_year(cell: Content, said: str) -> bool:
    """Whether the cell is a season or period, like "1996–99", that ends in this year."""
    if not is_year(said) or len(cell.keys) != 2 or not is_year(cell.keys[0]):
        return False
    return cell.links[1] == f"-{int(said[2:])}" and cell.keys[0] < said


def _initials(mention: Mention, cell: Content) -> bool:
    short, long = sorted((mention.keys, cell.keys), key=len)
    return len(short) == 1 and short[0].startswith("".join(key[0] for key in long))


def rounds_to(cell: str, said: str) -> bool:
    """Whether `said` is the cell, rounded or cut short, in any usual unit."""
    if is_year(cell) and is_year(said):
        return cell == said
    whole, _, decimals = said.partition(".")
    digits = len((whole + decimals).strip("0"))
    zeros = 0 if decimals else min(len(whole) - len(whole.rstrip("0")), 300)
    step = 10.0 ** (-len(decimals) if decimals or len(whole) < 4 else zeros)
    for shift in _UNIT_SHIFTS:
        difference = float(cell) * shift - float(said)
        if abs(difference) <= float(said) * 1e-9:
            return True
        is_coarse = digits < 2 and shift != 1
        # 14,000 is not 13,000 rounded, nor 10,000 a fair rounding of 14,000.
        is_close = abs(difference) <= 0.05 * float(said) or not zeros
        above = step if shift != 1 and digits > 2 else step / 2  # "1.67 million" may be cut short
        if not is_coarse and is_close and -step / 2 <= difference * (1 - 1e-9) <= above:
            return True
    return False


def _same_figures(said: tuple[str, ...], cell: tuple[str, ...]) -> bool:
    """Scores may be turned round, and "1995–96" is "1995–1996"."""
    return all(
        any(
            part == number
            or (is_year(max(part, number, key=len)) and part[-2:] == number[-2:].zfill(2))
            for number in cell
        )
        for part in said
    )
