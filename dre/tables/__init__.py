"""The Table type; reading users' files and frames; rendering for prompts."""

from dre.tables.read import as_table, as_tables, read_table, read_tables
from dre.tables.render import TableFormat, render_table
from dre.tables.table import Table

__all__ = [
    "Table",
    "TableFormat",
    "as_table",
    "as_tables",
    "read_table",
    "read_tables",
    "render_table",
]
