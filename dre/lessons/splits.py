"""Training, validation and test questions. No table or near-duplicate is in two of them."""

from pathlib import Path
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from dre.answers import is_markable
from dre.errors import InputError
from dre.records import Record
from dre.records.files import read_lines
from dre.tables.duplicates import distinct_tables, near_duplicates
from dre.tables.table import table_key


class Splits(NamedTuple):
    train: list[Record]
    validation: list[Record]
    test: list[Record]


def read_splits(path: Path, validation: float, test: float) -> Splits:
    """Split by table, in the order of the tables' hashes, so the file's order does not matter."""
    records = []
    for line in read_lines(path):
        record = line.record()
        if not record.question or not record.gold:
            raise line.error("lessons need each record's question and gold answer")
        if not is_markable(record):
            raise line.error("lessons need answers that are right or wrong, and this is open-ended")
        record.responses = []
        records.append(record)
    groups = _linked_by_tables(records)
    held_out, gated = (max(1, round(share * len(groups))) for share in (test, validation))
    if held_out + gated >= len(groups):
        raise InputError(
            f"{path}: its {len(groups)} tables, or groups of tables that questions share, "
            "are too few to give each split one"
        )
    parts = groups[held_out + gated :], groups[held_out : held_out + gated], groups[:held_out]
    return Splits(*([record for group in part for record in group] for part in parts))


def _linked_by_tables(records: list[Record]) -> list[list[Record]]:
    """Group the records that share a table or a near-duplicate, directly or through others."""
    keys = [[table_key(table) for table in record.tables] for record in records]
    tables = distinct_tables(table for record in records for table in record.tables)
    names, linked = list(tables), DisjointSet(tables)
    for at, other_at in near_duplicates(*[list(tables.values())] * 2):
        linked.merge(names[at], names[other_at])
    for first, *others in keys:
        for other in others:
            linked.merge(first, other)
    lowest = {key: min(subset) for subset in linked.subsets() for key in subset}
    groups: dict[str, list[Record]] = {}
    for record, each in zip(records, keys, strict=True):
        groups.setdefault(lowest[each[0]], []).append(record)
    return [groups[key] for key in sorted(groups)]
