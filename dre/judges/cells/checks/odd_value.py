"""In a list that gives one column row by row, an item whose value is not its row's."""

from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction, miscitation
from dre.judges.cells.citations import Citation
from dre.judges.cells.contents import Content
from dre.judges.cells.given import Given
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.past import Past
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import is_number

_SOME, _MOST = 0.3, 0.6


def odd_value(listed: ListedRows, given: Given, past: Past) -> Iterator[Suspicion]:
    yield from _in_pairs(listed, given, past)
    yield from _in_bare_column(listed, given, past)


def _in_bare_column(listed: ListedRows, given: Given, past: Past) -> Iterator[Suspicion]:
    """A column copied out value by value, with one that it does not have."""
    index, column = given.index, listed.columns[0]
    values = [item.citations[0] for item in listed.listing.items if len(item.citations) == 1]
    if len(values) < max(4, len(listed.items)) or column not in index.measures:
        return
    unlisted = sorted(index.rows.difference(*listed.items) - index.totals)
    for value in values:
        mention = value.mention
        if mention.kind != "number" or mention.is_weak or mention.located.places:
            continue
        is_known = (
            past.workings.produced(mention)
            or given.in_question(mention)
            or given.in_context(mention)
        )
        if not is_known and not found_in(mention, index.rows, frozenset({column}), index):
            near = min(
                unlisted,
                key=lambda row: OSA.distance(value.text, index.table.rows[row][column]),
                default=None,
            )
            note = f"{index.column_name(column)} has no {value.text}"
            yield Suspicion(
                miscitation(value, [] if near is None else [(near, column)], note), set()
            )


def _in_pairs(listed: ListedRows, given: Given, past: Past) -> Iterator[Suspicion]:
    index = given.index
    pairs = [pair for item in listed.listing.items if (pair := _key_and_value(item.citations))]
    agreeing = Counter(
        column
        for key, value in pairs
        for column, rows in value.mention.located.places.items()
        if column not in key.columns and not rows.isdisjoint(key.rows)
    )
    if not agreeing:
        return
    column, count = agreeing.most_common(1)[0]
    is_announced = any(
        mention.columns == {column} and not mention.is_weak
        for sentence in listed.listing.heading
        for mention in sentence.mentions
    )
    is_tally = not listed.words.isdisjoint(cues.COMPUTING)
    if count < (1 if is_announced and not is_tally else 2) or count + is_announced < _SOME * len(
        pairs
    ):
        return
    for key, value in pairs:
        is_remark = not value.sentence.words.isdisjoint(cues.COMPUTING | cues.NEGATING)
        if len(key.rows) > 3 or past.workings.produced(value.mention):
            continue
        if (value.mention.kind == "name") == (column in index.numeric) and value.rows.isdisjoint(
            key.rows
        ):
            continue
        cell = index.content(min(key.rows), column)
        if column in key.mention.located.places or (
            value.mention.kind == "name" and not _could_fill(value, key, column, cell)
        ):
            continue
        if value.mention.kind == "number" and sum(map(is_number, cell.keys)) > 1:
            continue
        is_mixed = count + is_announced < 0.75 * len(pairs) or value.mention.kind == "figures"
        if not found_in(value.mention, key.rows, frozenset({column}), index):
            yield Suspicion(
                correction(value, key.text, [(row, column) for row in sorted(key.rows)], index),
                signs(
                    # The list may mix columns on purpose.
                    mixed_columns=is_mixed and not value.rows.isdisjoint(key.rows),
                    few_agree=count + is_announced < max(3, _MOST * len(pairs))
                    and not (is_announced and count),
                    among_arithmetic=is_remark or is_tally,
                    many_rows=len(key.rows) > 1,
                    small_number=value.mention.is_weak,
                    accounts=index.has_years_as_columns,
                ),
            )


def _key_and_value(citations: list[Citation]) -> tuple[Citation, Citation] | None:
    """The two halves of an item like "Lyon: 3", where no column is named."""
    if len(citations) != 2:
        return None
    key, value = citations
    is_in_order = key.sentence is value.sentence and key.mention.start < value.mention.start
    return (key, value) if is_in_order and key.is_sure and key.rows and not value.named else None


def _could_fill(value: Citation, key: Citation, column: int, cell: Content) -> bool:
    """Whether a name is of the kind that the column holds."""
    if value.columns & key.columns or not cell.keys:
        return False
    is_alike = bool(cell.numbers) == any(map(is_number, value.mention.keys))
    return column in value.mention.located.places or (
        is_alike and not value.rows.isdisjoint(key.rows)
    )
