"""Simpler judges to compare with. Each says whether a response has a DRE."""

from dre.text.numbers import find_numbers
from scripts.judge.corpus import Item


def always(_item: Item) -> bool:
    return True


def number_not_in_table(item: Item) -> bool:
    """Numbers up to 31 are passed over, as counts and days."""
    case = item.case
    cells = (cell for table in case.tables for row in (table.header, *table.rows) for cell in row)
    given = " ; ".join([case.question, case.context, *cells])
    known = {abs(number.value) for _, _, number in find_numbers(given)}
    written = (abs(number.value) for _, _, number in find_numbers(item.text))
    return any(value > 31 and value not in known for value in written)
