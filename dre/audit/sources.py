"""The tables that a report is checked against: the files given, and its own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dre.grounding.grounder import Grounder
from dre.grounding.index import Index
from dre.tables import Table, read_tables
from dre.text.tokens import keys_of


@dataclass(eq=False)
class Source:
    name: str
    table: Table
    file: Path | None = None  # None for a table in the report
    title: str = ""  # what a report may call it: its file's and sheet's name, or its caption

    @cached_property
    def titled(self) -> Table:
        """The table as a judge is shown it."""
        title = "\n".join(dict.fromkeys(filter(None, (self.title, self.table.title))))
        return self.table.model_copy(update={"title": title or None})

    @cached_property
    def grounder(self) -> Grounder:
        return Grounder([self.titled])

    @property
    def index(self) -> Index:
        return self.grounder.index

    @cached_property
    def title_keys(self) -> frozenset[str]:
        return frozenset(keys_of(self.titled.title or ""))

    @cached_property
    def header_keys(self) -> frozenset[tuple[str, ...]]:
        return frozenset(map(keys_of, self.table.header))


class SourceCell(NamedTuple):
    source: Source
    row: int
    column: int

    @property
    def text(self) -> str:
        return self.source.table.rows[self.row][self.column]

    @property
    def is_label(self) -> bool:
        """Whether it names its row."""
        return self.column in self.source.index.key_columns[0]

    @property
    def label(self) -> str:
        """Such as "Revenue for North"."""
        index = self.source.index
        return f"{index.column_name(self.column)} for {index.row_name(self.row, self.column)}"


def read_sources(paths: list[Path]) -> list[Source]:
    """Every table of every file."""
    sources = []
    for path in dict.fromkeys(paths):
        tables, stem = read_tables(path), Path(path.name.removesuffix(".gz")).stem.replace("_", " ")
        for name, table in tables.items():
            is_one = len(tables) == 1
            title = stem if is_one else name
            sources.append(Source(str(path) if is_one else f"{path}, {name}", table, path, title))
    return sources
