"""The user's tables, documents and images: numbered for citing, and shown in prompts."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from dre.agents.sql import Database, Result
from dre.audit.document import ReportTable, text_of
from dre.audit.readers import read_report
from dre.audit.sources import Source, read_sources
from dre.errors import InputError
from dre.io import images
from dre.io.files import read_bytes
from dre.judges.prompting import tagged
from dre.tables import Table, render_table

MAX_SHOWN_ROWS = 60
TAGS = ("task", "source", "result", "section", "figure", "earlier", "findings")


@dataclass(eq=False)
class Material:
    """One file, which a report cites by its number."""

    name: str
    digest: str
    tables: list[Source] = field(default_factory=list)
    text: str = ""
    png: bytes = b""


class Materials:
    def __init__(self, tables: list[Path], others: list[Path]) -> None:
        paths, by_digest = list(dict.fromkeys([*tables, *others])), dict[str, Material]()
        names = Counter(path.name for path in paths)
        for path in paths:
            # The report is for others, so it names a folder only to tell two files apart.
            material = _read(
                path, path.name if names[path.name] == 1 else str(path), path in tables
            )
            by_digest.setdefault(material.digest, material)
        self.files = list(by_digest.values())
        self.tables = [table for file in self.files for table in file.tables]
        if not any(each.table.rows for each in self.tables):
            raise InputError("there is no table with rows to write about; name one with --table")
        titles = [_sql_name(each.title) for each in self.tables]
        self._database = Database([each.table for each in self.tables], titles)
        self._sql_names = dict(zip(self.tables, self._database.names, strict=True))
        self._results: dict[str, Result] = {}

    def query(self, sql: str) -> Result:
        """A result that may stand in a report, or `ToolError`."""
        if sql not in self._results:
            self._results[sql] = self._database.query(sql)
        self._results[sql].require_evidence()
        return self._results[sql]

    def read_by(self, result: Result) -> list[int]:
        """The numbers of the files that a query read."""
        return [
            number
            for number, file in enumerate(self.files, 1)
            if any(self._sql_names[each] in result.tables for each in file.tables)
        ]

    def schema(self) -> str:
        return block("source", f"The tables in SQL:\n{self._database.schema()}")

    def shown(self, numbers: Iterable[int] | None = None) -> str:
        """These files, or all, for a prompt."""
        blocks = []
        for number in sorted(numbers or range(1, len(self.files) + 1)):
            file = self.files[number - 1]
            parts = [f"[{number}] {file.name}" + ", an image" * bool(file.png), file.text]
            parts += (f"Table {self._sql_names[t]}\n{shown_table(t.table)}" for t in file.tables)
            blocks.append(block("source", "\n\n".join(filter(None, parts))))
        return "".join(blocks)


def block(tag: str, text: str) -> str:
    return tagged(tag, text, TAGS)


def shown_table(table: Table) -> str:
    head = table.model_copy(update={"rows": table.rows[:MAX_SHOWN_ROWS]})
    cut = f"These are only the first {MAX_SHOWN_ROWS} of its {len(table.rows):,} rows."
    return "\n".join(filter(None, (table.title, render_table(head), cut * (head != table))))


def _sql_name(title: str) -> str:
    """One that needs no quotes, even for a sheet named 2024."""
    name = re.sub(r"\W+", "_", title).strip("_")
    return name if name[:1].isalpha() else f"t_{name}"


def _read(path: Path, name: str, is_table: bool) -> Material:
    data = read_bytes(path)
    material = Material(name, hashlib.sha256(data).hexdigest())
    if is_table:
        for each in read_sources([path]):
            material.tables.append(replace(each, name=each.name.replace(str(path), name, 1)))
    elif path.suffix.lower() in images.SUFFIXES:
        material.png = images.as_png(data, path)
    else:
        blocks = read_report(path)
        material.text = "\n\n".join(text_of(b) for b in blocks if not isinstance(b, ReportTable))
        for number, found in enumerate((b for b in blocks if isinstance(b, ReportTable)), 1):
            title = f"{path.stem} {number}"
            material.tables.append(Source(f"{name}, table {number}", found.table, path, title))
    return material
