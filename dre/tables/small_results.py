"""A query's result that is too small to look like a table: one value, one row or no rows."""

import re
from collections.abc import Mapping
from typing import Any

from dre.tables import shapes
from dre.tables.data_in_text import has_number
from dre.tables.delimited import THOUSANDS
from dre.tables.literals import find_literals
from dre.tables.structured import tables_in_data
from dre.tables.table import Table

_NO_ROWS = re.compile(
    r"(?im)^(?:\(0 rows\)|empty set(?: \(.*\))?|(?:query returned )?(?:no|0) "
    r"(?:rows|results|records)(?: (?:were )?(?:found|returned|selected))?\.?)\r?$"
)
_NAMES = re.compile(r"[^\W\d]\w*(?:[,\t][^\W\d]\w*)+")
_LABEL = re.compile(r"(?:[\w ]{1,40}:|```\w*|<\w+>)?\s*")
_ERROR_KEYS = ("error", "errors", "isError", "is_error", "exception")
_ROW_KEYS = ("rows", "data", "results", "result", "records", "items", "structuredContent")
_MAX_LENGTH = 100_000


def small_result(text: str) -> Table | None:
    """The table of a tool's result in which no finder saw one."""
    text = text.strip()
    if not text or len(text) > _MAX_LENGTH:
        return None
    if _NO_ROWS.search(text):
        return Table(header=[], rows=[])
    for value, start, end in find_literals(text):
        is_last = not text[end:].strip("` \n") or text[end:].lstrip().startswith("</")
        if is_last and _LABEL.fullmatch(text, 0, start):
            return _from_value(value)
    if _NAMES.fullmatch(text):  # CSV with no rows
        return Table(header=re.split("[,\t]", text), rows=[])
    cells = re.split("[|\t]", text)  # SQLite prints no header unless asked
    if "\n" not in text and cells[0] and len(cells) > 1 and any(map(shapes.is_number, cells)):
        return Table(header=[], rows=[list(map(str.strip, cells))])
    return _from_numbers(text)


def _from_numbers(text: str) -> Table | None:
    """A column of numbers, perhaps under its name."""
    first, *rest = map(str.strip, text.splitlines())
    if "," in THOUSANDS.sub("", text) or not all(map(shapes.is_number, rest)):
        return None
    if shapes.is_number(first):
        return Table(header=[], rows=[[cell] for cell in [first, *rest]])
    is_name = bool(rest) and not shapes.is_sentence(first) and not first.endswith(":")
    return Table(header=[first], rows=[[cell] for cell in rest]) if is_name else None


def _from_value(value: Any) -> Table | None:
    if isinstance(value, tuple):
        return Table(header=[], rows=[list(value)] if value else [])
    if isinstance(value, list):
        is_flat = not any(isinstance(item, Mapping | list) for item in value)
        return Table(header=[], rows=[[item] for item in value]) if is_flat else None
    if not isinstance(value, Mapping) or any(value.get(key) for key in _ERROR_KEYS):
        return None
    if str(value.get("status")).lower() in ("error", "failed", "failure"):
        return None
    for key in _ROW_KEYS:
        if isinstance(value.get(key), Mapping | list):
            return _from_value(value[key])
    if isinstance(parts := value.get("content"), list):  # MCP, around one value
        return small_result("\n".join(str(p.get("text")) for p in parts if isinstance(p, Mapping)))
    return next(filter(has_number, tables_in_data([value])), None)
