"""Questions to learn from, to gate on, and to test on. No table is in two of them."""

from pathlib import Path
from typing import NamedTuple

from dre.errors import InputError
from dre.records import Record
from dre.records.files import read_lines
from dre.tables.table import table_key


class Splits(NamedTuple):
    train: list[Record]
    validation: list[Record]
    test: list[Record]


def read_splits(path: Path, validation: float, test: float) -> Splits:
    """Tables are dealt out in the order of their hashes, so the file's order does not matter."""
    by_table: dict[str, list[Record]] = {}
    for line in read_lines(path):
        record = line.record()
        if not record.question or not record.gold:
            raise line.error("lessons need each record's question and gold answer")
        record.responses = []
        by_table.setdefault(table_key(record.table), []).append(record)
    tables = [by_table[digest] for digest in sorted(by_table)]
    gate, held = (max(1, round(share * len(tables))) for share in (validation, test))
    if gate + held >= len(tables):
        raise InputError(f"{path}: its {len(tables)} tables are too few to give each split one")
    parts = tables[gate + held :], tables[held : gate + held], tables[:held]
    return Splits(*([record for table in part for record in table] for part in parts))
