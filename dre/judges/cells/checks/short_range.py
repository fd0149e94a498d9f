"""A claim that a column runs from one value to another, when it goes further."""

import re
from collections.abc import Iterator

from dre.judges.cells.checks._findings import omission
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words

_RANGING = words("range ranging go going run running span spanning table data listed")
_FROM = re.compile(r"\b(?:rang|go|run|span)\w* from$")
_LAST = re.compile(
    r"(?:table|data) (?:only )?(?:ends|stops|goes|runs)(?: only)?(?: up)? (?:at|in|with"
    r"|on|to|until) (?:¤ )?§"
    r"|(?:last|latest|final|highest) (?:\w+ )?¤ (?:listed|in the table)(?: in the table"
    r"| provided)? is (?:¤ )?§"
    r"|§,? (?:as it |which )?is the (?:last|latest|final|highest)(?: \w+)? ¤ (?:listed"
    r"|in the table)"
)


def short_range(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    if not sentence.clauses or sentence.words.isdisjoint(_RANGING) or not sentence.is_asserted:
        return
    values = [m for m in sentence.mentions if m.is_value and m.located.whole and m.kind != "name"]
    named = {column for mention in sentence.mentions for column in mention.columns}
    if not values or not sentence.clauses[0].is_asserted:
        return
    index = given.index
    if len(values) > 1 and _FROM.search(sentence.between(None, values[0])):
        low, high = values[:2]
        if sentence.between(low, high) not in ("to", "up to") or given.in_question(high):
            return
        # Only a range that starts at the table's edge is about the whole column.
        columns = {c for c, rows in low.located.whole.items() if index.body[:1] == [min(rows)]}
    elif len(values) == 1 and _LAST.search(sentence.outline(values[0])):
        low = high = values[0]
        columns, named = set(low.located.whole), named or set(low.located.whole)
    else:
        return
    columns &= (named & high.located.whole.keys()) - index.measures
    if len(columns) != 1:
        return
    column = columns.pop()
    last = max(high.located.whole[column])
    beyond = [r for r in index.body if r > last and index.content(r, column).numbers]
    is_descending = low is high and last < len(index.body) / 2
    top = index.content(last, column).amount
    goes_further = top is None or all(
        (index.content(r, column).amount or 0) > top for r in beyond[:50]
    )
    if beyond and goes_further and not is_descending and "row" not in sentence.words:
        span = sentence.offset + low.start, sentence.offset + high.end
        reason = f"{index.column_name(column)} goes on to"
        finding = omission(span, [(row, column) for row in beyond], reason, index)
        yield Suspicion(
            finding,
            signs(unordered_column=column not in index.counters | index.dated and not high.is_year),
        )
