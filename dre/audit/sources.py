"""The tables that a report can be checked against: the files given, and its own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dre.judges.cells.index import TableIndex
from dre.judges.cells.tokens import phrase_keys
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

    @cached_property
    def name_words(self) -> frozenset[str]:
        return frozenset(phrase_keys(self.name if self.file else self.table.title or "")[0])


def named_among(sources: list[Source], texts: list[str]) -> list[Source]:
    """Of tables with one header, like a sheet a year, the one that the nearest text names."""
    kept = []
    for source in sources:
        twins = [each for each in sources if each.table.header == source.table.header]
        common = frozenset.intersection(*(each.name_words for each in twins))
        named = (
            [each for each in twins if not (each.name_words - common).isdisjoint(keys)]
            for text in (texts if twins[1:] else ())
            for keys in [phrase_keys(text)[0]]
        )
        if source in next(filter(None, named), twins):
            kept.append(source)
    return kept


def read_sources(paths: list[Path]) -> list[Source]:
    """Every sheet of every file."""
    return [
        Source(f"{path}, {name}" if len(tables) > 1 else str(path), table, path)
        for path in dict.fromkeys(paths)
        for tables in [read_tables(path)]
        for name, table in tables.items()
    ]
