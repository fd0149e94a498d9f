"""Find what two sets of examples share: near-duplicate tables, questions and text."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from dre.tables import Table
from dre.tables.table import table_key
from training.data.examples import Example

_BLOCK = 256  # tables compared with all the others at once
# Near-duplicates share this much of the smaller table's facts. Small tables agree by chance.
_SHARE, _SHARE_IF_FEW, _FEW = 0.5, 0.8, 8
_SHORTEST_TEXT = 30


def plain(text: str) -> str:
    """Without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def text_key(text: str) -> str | None:
    """None for text so short that it repeats by chance."""
    key = plain(text)
    return key if len(key) >= _SHORTEST_TEXT else None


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


def leaks(examples: Sequence[Example], seen: Sequence[Example]) -> list[bool]:
    """For each example, whether its text or a near-duplicate of a table of its is in `seen`."""
    ours, theirs = (
        distinct_tables(table for each in side for table in each.case.tables)
        for side in (examples, seen)
    )
    keys = list(ours)
    pairs = near_duplicates(list(ours.values()), list(theirs.values()))
    leaked = {keys[at] for at, _ in pairs} | theirs.keys()
    texts = {text_key(each.segment) for each in seen} - {None}
    return [
        text_key(each.segment) in texts or any(table_key(t) in leaked for t in each.case.tables)
        for each in examples
    ]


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
