"""The reasons why a list that lacks some rows may still be all that it set out to be."""

import re
from collections.abc import Iterable

from dre.judges.cells import cues
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.numbering import FIRST_ROW_NUMBERS

SECOND_THOUGHT = re.compile(r"\b(?:Wait|Hmm)\b")
ARRIVAL = re.compile(
    r"(?i)\b(?:there it is|here it is|here we go|found it"
    r"|(?:that['’]s|this is) the (?:one|row))\b"
)
_LONG_LIST = 5
_MOST_STRETCHES = 20
_STRETCH = re.compile(
    r"(?i)\b(?:rows?|games|weeks|episodes|rounds) (\d{1,6}) ?(?:-|–|to|through|and) ?(\d{1,6})\b"
)


def are_in_stretches(missing: Iterable[int], kept: Rows, text: str, index: TableIndex) -> bool:
    """Whether words like "rows 7-12" can stand for each of the missing rows."""

    def covers(stretch: tuple[str, str], row: int) -> bool:
        own = [index.content(row, column).amount or 0 for column in index.counters]
        numbers = [*own, *(row + first for first in FIRST_ROW_NUMBERS[:2])]
        return any(int(stretch[0]) <= number <= int(stretch[1]) for number in numbers)

    # One that takes in all the listed rows only sums the list up.
    found = list(dict.fromkeys(_STRETCH.findall(text)))[:_MOST_STRETCHES]
    stretches = [each for each in found if not all(covers(each, row) for row in kept)]
    return all(any(covers(each, row) for each in stretches) for row in missing)


def named_nearby(listed: ListedRows, given: Given) -> Rows:
    """Rows named in a remark, beside an item's own, or as the one to compare with."""
    listing = listed.listing
    inside = {id(c.sentence): c.sentence for item in listing.items for c in item.citations}
    compared = given.question if given.question_keys & cues.SEPARATING else []
    return frozenset().union(
        *(
            rows
            for sentences, columns in (
                (listing.heading + listing.closing + compared, None),
                (inside.values(), listed.columns),
            )
            for sentence in sentences
            for mention in sentence.mentions
            if not mention.is_weak
            for column, rows in mention.located.places.items()
            if len(rows) == 1 and (columns is None or column in columns)
        )
    )


def named_in_passing(listed: ListedRows) -> Rows:
    """The further rows of an item like "2003: 5th (shot put), 2nd (discus)"."""
    return frozenset().union(
        *(
            item.citations[0].rows & mention.located.rows
            for item, rows in zip(listed.listing.items, listed.items, strict=True)
            if item.citations and not listed.listing.is_inline
            for mention in item.citations[0].sentence.mentions
            if not mention.is_weak and mention.located.rows.isdisjoint(rows)
        )
    )


def sets_out_to_walk(listed: ListedRows) -> bool:
    """A few labels in a row may just be the operands of a sum."""
    if listed.words & cues.EXHAUSTING or _heads_its_column(listed):
        return True
    if listed.listing.is_inline:
        return listed.listing.items[0].citations[0].mention.kind == "number"
    return len(listed.items) >= _LONG_LIST


def _heads_its_column(listed: ListedRows) -> bool:
    headed = {c for s in listed.listing.heading for m in s.mentions for c in m.columns}
    return listed.columns[0] in headed


def is_interrupted(kept: Rows, missing: Rows, listed: ListedRows) -> bool:
    """A walk that breaks off for "Wait, …" has not ended."""
    closing = listed.listing.closing
    is_reflection = bool(closing) and closing[0].tokens[closing[0].first].key in ("wait", "hmm")
    is_reflection |= SECOND_THOUGHT.search(listed.listing.lines[-1]) is not None
    return (
        is_reflection
        and min(missing) > max(kept)
        and (listed.listing.items[0].number is not None or not listed.stated)
    )


def stops_at_match(items: list[Rows], given: Given) -> bool:
    """Whether it is a scan from the top that ends at, or just after, the row in question."""
    is_from_top = given.index.body[0] in items[0]
    return is_from_top and any(not given.asked_rows.isdisjoint(rows) for rows in items[-2:])


def may_stop_early(kept: Rows, missing: Rows, listed: ListedRows, given: Given) -> bool:
    """A scan may stop at its match, and a list may start after the row in question."""
    if any(min(kept) < row < max(kept) for row in missing):
        return False
    is_whole_column = listed.listing.is_inline and _heads_its_column(listed)
    if (
        not (is_whole_column or listed.words & cues.EXHAUSTING)
        or given.question_keys & cues.POSITIONAL
    ):
        return True
    asked = [condition.rows for condition in given.conditions if len(condition.rows) == 1]
    last = max(kept)
    return any(last - 1 <= min(rows) for rows in asked) or min(kept) > min(missing) + 1


def has_unspoken_filter(
    kept: Rows, missing: Rows, listed: ListedRows, given: Given, is_plain: bool
) -> bool:
    """Whether some condition that we did not read would keep just the listed rows."""
    index = given.index
    named = {
        column
        for sentence in listed.listing.heading + given.question
        for mention in sentence.mentions
        for column in mention.columns or mention.located.whole
    }
    settled = {each.column for each in listed.stated if each.is_limit}
    # Two or three rows share something by chance, so a plain list gets less benefit of doubt.
    unnamed = () if is_plain else range(len(index.table.header))
    return is_separable(kept, missing, named - settled, index) or any(
        _differ_in_words(kept, missing, column, index) for column in unnamed
    )


def is_separable(kept: Rows, missing: Rows, columns: Iterable[int], index: TableIndex) -> bool:
    """Whether a word or a range in one of these columns tells the two sets of rows apart."""
    return any(
        _differ_in_words(kept, missing, column, index)
        or (column in index.measures and _differ_in_size(kept, missing, column, index))
        for column in columns
    )


def _differ_in_words(kept: Rows, missing: Rows, column: int, index: TableIndex) -> bool:
    ours, others = ([index.content(row, column) for row in rows] for rows in (kept, missing))
    if not any(cell.is_blank for cell in ours) and all(cell.is_blank for cell in others):
        return True
    shared = frozenset.intersection(*(cell.terms for cell in ours))
    return len(kept) > 1 and bool(shared.difference(*(cell.terms for cell in others)))


def _differ_in_size(kept: Rows, missing: Rows, column: int, index: TableIndex) -> bool:
    ours, others = (
        [amount for row in rows if (amount := index.content(row, column).amount) is not None]
        for rows in (kept, missing)
    )
    return bool(ours) and not any(min(ours) <= amount <= max(ours) for amount in others)
