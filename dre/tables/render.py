"""Write a table for a prompt. Reading the text back gives the same cells."""

import csv
import io
import json
import re
from typing import Literal

from dre.tables.table import Table

TableFormat = Literal["json", "csv", "markdown"]

_MARKDOWN_SPECIAL = re.compile(r"[\\|]|<(?=br\s*/?>)|^\*(?=\*)|^-(?=-)", re.IGNORECASE)


def render_table(table: Table, table_format: TableFormat = "markdown") -> str:
    """The header and rows as text. The title is left to the caller."""
    return {"json": _json, "csv": _csv, "markdown": _markdown}[table_format](table)


def _json(table: Table) -> str:
    # Not records: they would merge columns that share a name.
    header, *rows = (json.dumps(row, ensure_ascii=False) for row in [table.header, *table.rows])
    return '{"header": ' + header + ',\n "rows": [\n  ' + ",\n  ".join(rows) + "\n ]}"


def _csv(table: Table) -> str:
    out = io.StringIO()
    lines = [table.header, *table.rows]
    # Bare, these would look like the separator.
    risky = any(re.search(r"[;|\t\r]", cell) for line in lines for cell in line)
    quoting: Literal[0, 1] = csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
    csv.writer(out, lineterminator="\n", quoting=quoting).writerows(lines)
    return out.getvalue().removesuffix("\n")


def _markdown(table: Table) -> str:
    header, *rows = ([_escape(cell) for cell in row] for row in [table.header, *table.rows])
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape(cell: str) -> str:
    return re.sub(r"\r\n?|\n", "<br>", _MARKDOWN_SPECIAL.sub(r"\\\g<0>", cell))
