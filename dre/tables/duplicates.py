"""Find near-duplicate tables, such as two exports of one sheet, to keep them in one split."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from dre.tables.table import Table, table_key

_BLOCK = 256  # tables compared with all the others at once
# Near-duplicates share this much of the smaller table's facts. Small tables agree by chance.
_SHARE, _SHARE_IF_FEW, _FEW = 0.5, 0.8, 8


def plain(text: str) -> str:
    """Without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def near_duplicates(tables: Sequence[Table], others: Sequence[Table]) -> Iterator[tuple[int, int]]:
    """The positions of each pair that shares most of its facts.

    A fact is a cell with its row's name, so another title, order or format changes none, and an
    added row or column, or a corrected cell, changes few.
    """
    numbers: dict[tuple[str, str], int] = {}
    facts = [
        [numbers.setdefault(fact, len(numbers)) for fact in _facts(table)]
        for table in (*tables, *others)
    ]
    sizes = np.array(list(map(len, facts)), dtype=int)
    columns = np.array([number for each in facts for number in each], dtype=int)
    content = np.ones(len(columns), dtype=np.int32), columns, np.append(0, sizes.cumsum())
    matrix, border = csr_array(content, shape=(len(facts), len(numbers) + 1)), len(tables)
    theirs = matrix[border:].T.tocsr()
    for start in range(0, border, _BLOCK):
        shared = (matrix[start : min(start + _BLOCK, border)] @ theirs).tocoo()
        first, second = shared.row + start, shared.col
        share = shared.data / np.minimum(sizes[first], sizes[border + second])
        is_near = share >= np.where(shared.data < _FEW, _SHARE_IF_FEW, _SHARE)
        yield from zip(first[is_near].tolist(), second[is_near].tolist(), strict=True)


def distinct_tables(tables: Iterable[Table]) -> dict[str, Table]:
    return {table_key(table): table for table in {id(each): each for each in tables}.values()}


def _facts(table: Table) -> set[tuple[str, str]]:
    rows = [[plain(cell) for cell in row] for row in table.rows]
    columns = [set(column) for column in zip(*rows, strict=True)]
    if len(columns) < 2:
        return {("", cell) for column in columns for cell in column}
    # The column that names the rows has the most distinct words. In a short table, two may.
    merits = [(sum(cell.isalpha() for cell in column), len(column)) for column in columns]
    best = max(merits)
    keys = [at for at, merit in enumerate(merits) if merit == best][:2]
    return {
        (row[key], cell)
        for key in keys
        for row in rows
        for at, cell in enumerate(row)
        if cell and at != key
    }
