import datetime
import hashlib
import json
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.functional_validators import BeforeValidator

from dre.errors import InputError
from dre.io import limits


def cell_text(value: object) -> str:
    """A value as it would be written in a cell. A missing value is empty."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case float() if value != value:
            return ""
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="replace")
    return str(value)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > limits.TABLE_CELLS:
        raise InputError(
            f"the table has {rows:,} rows of {columns:,} columns, "
            f"past the limit of {limits.TABLE_CELLS:,} cells"
        )


def table_key(table: "Table") -> str:
    """Blind to case, punctuation and row order, so that a reformatted table cannot leak."""
    rows = sorted(re.sub(r"[\W_]+", "", "".join(row).casefold()) for row in table.rows)
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]


def _texts(row: Any) -> Any:
    return (
        [v if type(v) is str else cell_text(v) for v in row]
        if isinstance(row, list | tuple)
        else row
    )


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
