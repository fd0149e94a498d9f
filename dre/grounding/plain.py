"""The cell of a sentence that holds nothing but a row, a column and a number."""

from bisect import bisect_left

from dre.grounding.lines import Role
from dre.grounding.mentions import Kind
from dre.grounding.passage import Passage
from dre.text.tokens import words

_FILLERS = words("the a an has have had is are was were of for in with") | {".", "\n"}
_MAX_WORDS = 10
_MIN_LABEL = 0.6


def plain_cell(passage: Passage, number: int) -> tuple[int, int] | None:
    """For the 9 of "Tern has 9 wins". A question with figures may have asked for others."""
    start, end = passage.sentence_span(int(passage.sentence_of[number]))
    first, last = (bisect_left(passage.word_starts, at) for at in (start, end))
    if last - first > _MAX_WORDS or passage.lines[passage.line_of[number]].role is not Role.PROSE:
        return None
    mentions = passage.mentions[passage.first_from(start) : passage.first_from(end)]
    kinds = {mention.kind: mention for mention in mentions}
    if len(mentions) != 3 or kinds.keys() != {Kind.NAME, Kind.LABEL, Kind.NUMBER}:
        return None
    rest = (
        passage.words[at] for at in range(first, last) if all(at != m.position for m in mentions)
    )
    asked = passage.mentions[: passage.first_from(passage.answer_start)]
    if not _FILLERS.issuperset(rest) or any(mention.is_amount for mention in asked):
        return None
    index = passage.index
    rows = [row for entry in kinds[Kind.NAME].matches for row in index.entries[entry].rows]
    labels = kinds[Kind.LABEL].matches
    columns = [column for entry in labels for column in index.entries[entry].columns]
    if len(rows) != 1 or len(columns) != 1 or max(labels.values()) < _MIN_LABEL:
        return None
    is_cell = columns[0] in index.columns_of(index.table_of(rows[0]))
    return (rows[0], columns[0]) if is_cell and index.entry_at(rows[0], columns[0]).number else None
