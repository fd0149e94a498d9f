"""Work out which rows a closed list names, and what its heading asks of them."""

from collections import Counter
from dataclasses import dataclass

from dre.judges.cells import cues
from dre.judges.cells.citations import Citation
from dre.judges.cells.conditions import Condition, conditions_in
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows
from dre.judges.cells.listings import Listing

_SHARED = 0.7  # of the items cite a column, for it to be one of the list's


@dataclass(slots=True)
class ListedRows:
    listing: Listing
    columns: list[int]  # most cited first
    items: list[Rows]  # the rows that each item could be; empty where it fits none
    stated: list[Condition]  # by the heading
    words: set[str]  # of the heading

    @property
    def is_negated(self) -> bool:
        return not self.words.isdisjoint(cues.NEGATING)


def resolve(listing: Listing, given: Given) -> ListedRows | None:
    counts = Counter(
        column
        for item in listing.items
        for column in {column for citation in item.citations for column in citation.columns}
    )
    columns = [c for c, count in counts.most_common() if count >= _SHARED * len(listing.items)]
    if not columns:
        return None
    items = [_rows_of(item.citations, columns) for item in listing.items]
    words = {word for sentence in listing.heading for word in sentence.words}
    return ListedRows(listing, columns, items, conditions_in(listing.heading, given.index), words)


def _rows_of(citations: list[Citation], columns: list[int]) -> Rows:
    """The rows that fit the item's first value, narrowed by each later one that agrees."""
    rows: Rows = frozenset()
    for citation in citations:
        places = citation.mention.located.whole or citation.mention.located.places
        own = frozenset().union(*(places.get(c, ()) for c in citation.columns if c in columns))
        rows = (rows & own or rows) if rows else own
    return rows
