"""The tables that a report can be checked against: the files given, and its own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dre.judges.cells.index import TableIndex
from dre.tables import Table
from dre.tables.read import read_tables


@dataclass(eq=False)
class Source:
    name: str
    table: Table
    file: Path | None = None  # None for a table in the report

    @cached_property
    def index(self) -> TableIndex:
        return TableIndex(self.table)


def read_sources(paths: list[Path]) -> list[Source]:
    """Every sheet of every file."""
    return [
        Source(f"{path}, {name}" if len(tables) > 1 else str(path), table, path)
        for path in dict.fromkeys(paths)
        for tables in [read_tables(path)]
        for name, table in tables.items()
    ]
