"""The Table type; reading users' files and frames; rendering for prompts."""

from dre.tables.read import as_table, read_table
from dre.tables.render import TableFormat, render_table
from dre.tables.table import Table

__all__ = ["Table", "TableFormat", "as_table", "read_table", "render_table"]
