"""Give a table's columns SQL names and types, so that "1,204" and "$3.5" can be summed."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from dre.tables import Table
from dre.text.dates import MONTH_NAMES
from dre.text.numbers import Quantity, find_numbers, parse_quantity

_MISSING = re.compile(r"(?i)[-–—−?.]*|n/?a|n / a|nan|null|none")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"\D*[\d. ]+,\d\d?\D*")


class Column(NamedTuple):
    name: str
    type: str
    values: list[str | None]
    note: str = ""  # what the type hides, such as a unit


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats. SQL's names ignore case."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while free.lower() in taken:
            free = f"{name}_{(number := number + 1)}"
        taken[free.lower()] = free
    return list(taken.values())


def typed_columns(table: Table) -> list[Column]:
    columns = [
        column
        for place in range(len(table.header))
        for column in _typed(table.column_name(place), [row[place].strip() for row in table.rows])
    ]
    names = unique_names(column.name.replace("\0", "") or "column" for column in columns)
    return [column._replace(name=name) for column, name in zip(columns, names, strict=True)]


def _typed(name: str, cells: list[str]) -> list[Column]:
    """A column of numbers, one of text, or both where a number alone would lose something."""
    text = Column(name, "VARCHAR", [cell or None for cell in cells])
    filled = {cell for cell in set(cells) if not _MISSING.fullmatch(cell)}
    numbers = {cell: number for cell in filled if (number := _quantity(cell))}
    if not numbers or len(numbers) < len(filled) / 2:
        return [text]
    has_comma = any(map(_DECIMAL_COMMA.fullmatch, numbers))
    is_rescaled = len({number.scale for number in numbers.values()}) > 1
    values = {
        cell: _value(cell, number, has_comma).scaleb(number.scale * is_rescaled)
        for cell, number in numbers.items()
    }
    units = {_unit(number, is_rescaled) for number in numbers.values()}
    if not (is_rescaled and "m" in units):  # beside 5k, 3m may be millions
        units.discard("")
    is_whole = all(value == int(value) and abs(value) < 2**63 for value in values.values())
    written = {cell: str(int(value) if is_whole else value) for cell, value in values.items()}
    column = Column(name, "BIGINT" if is_whole else "DOUBLE", [written.get(cell) for cell in cells])
    if len(numbers) == len(filled) and len(units) <= 1:
        return [column._replace(note="".join(f"in {unit}" for unit in units))]
    note = "units differ" if len(units) > 1 else "NULL where the cell is no number"
    return [text, column._replace(name=f"{name} (number)", note=note)]


def _quantity(cell: str) -> Quantity | None:
    """None for a word, a code such as 007 or of 19 digits or more, and a date such as 3 May."""
    if _PLAIN.fullmatch(cell):  # for speed
        return Quantity(Decimal(cell), False, "")
    number = parse_quantity(cell) if re.match(r"(?!0\d|\d{19}).*\d", cell) else None
    return None if number is None or number.unit in MONTH_NAMES else number


def _value(cell: str, number: Quantity, has_decimal_comma: bool) -> Decimal:
    if has_decimal_comma and re.fullmatch(r"\D*\d+[.,]\d{3}\D*", cell):
        return next(find_numbers(cell))[2].other_reading.copy_sign(number.value)
    return number.value


def _unit(number: Quantity, is_rescaled: bool) -> str:
    unit = number.unit.partition(" ")[2] if is_rescaled and number.scale else number.unit
    return " ".join(filter(None, (number.currency, "%" * number.is_percent, unit)))
