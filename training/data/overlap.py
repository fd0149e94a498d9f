"""Find what two sets of examples share: near-duplicate tables, or text."""

from collections.abc import Sequence

from dre.tables.duplicates import distinct_tables, near_duplicates, plain
from dre.tables.table import table_key
from training.data.examples import Example

_SHORTEST_TEXT = 30


def text_key(text: str) -> str | None:
    """None for text so short that it repeats by chance."""
    key = plain(text)
    return key if len(key) >= _SHORTEST_TEXT else None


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
