"""A wrong number in a comparison of two rows: "Ann has more goals than Bo (17 > 9)"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_VERSUS = re.compile(r"%? ?(?:[<>≥≤]|vs\.?|versus|compared (?:to|with)|and)")
_CLOSES = re.compile(r"%?\**\)")
_ANY_COLUMN = frozenset[int]()
_MOST_MENTIONS = 12


def compared_values(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    """The number that is right tells the column of the one that is not."""
    if not 4 <= len(sentence.mentions) <= _MOST_MENTIONS or not sentence.is_asserted:
        return
    if not sentence.words.isdisjoint(cues.DERIVING):
        return
    names = [m for m in sentence.mentions if m.kind == "name" and not m.is_weak]
    if len(names) != 2 or any(len(name.located.rows) != 1 for name in names):
        return
    numbers = _numbers_of(names, sentence)
    if not numbers or names[0].located.rows == names[1].located.rows:
        return
    index, pairs = given.index, list(zip(names, numbers, strict=True))
    named = index.measures & {c for m in sentence.mentions for c in m.exact or m.columns}
    if not named and any(n.keys[0] == str(min(name.located.rows) + 1) for name, n in pairs):
        return  # places in the table
    for (name, number), (other, its_number) in (pairs, pairs[::-1]):
        holding = its_number.located.whole.items()
        columns = {c for c, rows in holding if other.located.rows <= rows} & (
            named or index.measures
        )
        if len(columns) != 1 or found_in(number, name.located.rows, _ANY_COLUMN, index):
            continue
        if past.workings.produced(number):
            continue
        cells = [(min(name.located.rows), min(columns))]
        yield Suspicion(
            correction(Citation(sentence, number), sentence.quote(name), cells, index),
            signs(
                no_column=not named,
                restates_question=given.in_question(number),
            ),
        )


def _numbers_of(names: list[Mention], sentence: Sentence) -> list[Mention]:
    """One in brackets after each name, or both in one pair of brackets at the end."""
    tags = []
    for before, number in pairwise(sentence.mentions):
        if (
            number.kind != "number"
            or number.is_year
            or not _CLOSES.match(sentence.text, number.end)
        ):
            continue
        link = sentence.between(before, number)
        if before in names and link == "(":
            tags.append(number)
        elif before.kind == "number" and before.start > names[1].end and _VERSUS.fullmatch(link):
            opens = sentence.text[: before.start].rstrip("$€£*").endswith("(")
            return [before, number] if opens else []
    return tags if len(tags) == 2 else []
