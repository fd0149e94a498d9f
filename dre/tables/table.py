"""The Table type, the text of a cell, and the limit on a table's size."""

import datetime
import hashlib
import json
import re
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.functional_validators import BeforeValidator

from dre.errors import InputError
from dre.io import limits

# Added to the title of a printout that leaves some of its rows out.
TRUNCATED = "Some rows are not shown."


def cell_text(value: object) -> str:
    """A value as it would be written in a cell. A missing value is empty."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=_jsonable)
        case float() if value != value:
            return ""
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="replace")
        case _ if getattr(value, "ndim", 0) and hasattr(value, "tolist"):
            return cell_text(value.tolist())
    return str(value)


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class TooLarge(InputError):
    """A table is past a limit. This is never taken to mean that a text holds no table."""


def unless_malformed(read: Callable[..., list["Table"]], *arguments: object) -> list["Table"]:
    """What a reader gives for a part of a text that may turn out to be no table."""
    try:
        return read(*arguments)
    except TooLarge:
        raise
    except InputError:
        return []


def check_size(rows: int, columns: int) -> None:
    if rows * columns > limits.TABLE_CELLS:
        raise TooLarge(
            f"the table has {rows:,} rows of {columns:,} columns, "
            f"past the limit of {limits.TABLE_CELLS:,} cells"
        )


def check_count(cells: int) -> None:
    if cells > limits.TABLE_CELLS:
        raise TooLarge(f"the table is past the limit of {limits.TABLE_CELLS:,} cells")


def check_unpacked(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"it unpacks to more than the limit of {limits.FILE_BYTES >> 20} MB")


def check_matches(cell: str, text: str, marks: str) -> None:
    """Refuse a text in which the pattern of a cell matches too often, before it is parsed.

    Each cell has one of the `marks` beside it, and counting those is far quicker.
    """
    if sum(map(text.count, marks)) >= limits.TABLE_CELLS:
        check_count(sum(1 for _ in islice(re.finditer(cell, text), limits.TABLE_CELLS + 1)))


def add_to_title(table: "Table", above: str = "", below: str = "") -> "Table":
    if title := "\n".join(dict.fromkeys(filter(None, (above, table.title, below)))):
        table.title = title
    return table


def table_key(table: "Table") -> str:
    """Blind to case, punctuation and row order, so that a reformatted table cannot leak."""
    rows = sorted(re.sub(r"[\W_]+", "", "".join(row).casefold()) for row in table.rows)
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]


def _texts(row: Any) -> Any:
    if isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0:
        return [v if type(v) is str else cell_text(v) for v in row]
    return row


_Row = Annotated[list[str], BeforeValidator(_texts)]


class Table(BaseModel):
    """A rectangle of text. `rows[r][c]` is cell `[r, c]`; the header is not counted."""

    model_config = ConfigDict(extra="allow")

    title: str | None = None
    header: _Row
    rows: list[_Row]

    @model_validator(mode="after")
    def _pad_to_rectangle(self) -> Self:
        lines = [self.header, *self.rows]
        width = max(map(len, lines))
        check_size(len(self.rows), width)
        for line in lines:
            line.extend([""] * (width - len(line)))
        return self

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.header)

    def digest(self) -> str:
        """Equal for tables with equal cells: the unit that intervals are clustered by."""
        content = json.dumps([self.header, self.rows]).encode()
        return hashlib.blake2b(content, digest_size=12).hexdigest()

    def column_name(self, column: int) -> str:
        return " ".join(self.header[column].split()) or f"column {column + 1}"
