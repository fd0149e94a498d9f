"""A claim that a column runs from one value to another, when it goes further."""

import re
from collections.abc import Iterator

from dre.judges.cells.checks._findings import omission
from dre.judges.cells.clauses import Clause
from dre.judges.cells.given import Given
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.tokens import words
from dre.records import Finding

_RANGING = words("range ranging go going run running span spanning")
_FROM = re.compile(r"\b(?:rang|go|run|span)\w* from$")


def short_range(sentence: Sentence, clauses: list[Clause], given: Given) -> Iterator[Finding]:
    if sentence.words.isdisjoint(_RANGING) or not clauses[0].is_asserted:
        return
    index = given.index
    values = [mention for mention in sentence.mentions if mention.is_value]
    named = {column for mention in sentence.mentions for column in mention.columns}
    if len(values) < 2 or not _FROM.search(sentence.between(None, values[0])):
        return
    low, high = values[:2]
    if sentence.between(low, high) not in ("to", "up to") or given.in_question(high):
        return
    columns = named & low.located.whole.keys() & high.located.whole.keys()
    rows = sorted(index.rows - index.totals)
    for column in columns & (index.counters | index.dated):
        # Only a range that starts at the table's edge is about the whole column.
        beyond = [row for row in rows if row > max(high.located.whole[column])]
        beyond = [row for row in beyond if index.content(row, column).numbers]
        if len(columns) == 1 and rows[0] in low.located.whole[column] and beyond:
            span = sentence.offset + low.start, sentence.offset + high.end
            cells = [(row, column) for row in beyond]
            yield omission(span, cells, f"{index.column_name(column)} goes on to", index)
