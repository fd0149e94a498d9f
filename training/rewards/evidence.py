"""Whether a response shows its work: it cites a cell that bears on the question."""

import re
from collections import Counter

from rapidfuzz import fuzz

from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.reading import Reading
from dre.judges.cells.sentences import Sentence, split_sentences
from dre.records import Record

_ANSWER = re.compile(r"(?i)\\boxed\{.*?\}|<answer>.*?</answer>|answer\W{0,3}:.*")
_RESTATED = 90  # similarity, from which a line is the question again
_MOSTLY = 0.6


def shows_evidence(record: Record, text: str) -> bool:
    """All or nothing, so that a second citation, or a hundredth, earns no more than the first."""
    index, question = TableIndex(record.table), record.question or ""
    given = Given(index, question, record.context or "")
    answers = [m for part in record.gold or [] for m in _mentions(part, index) if m.is_value]
    rows, columns = _bearing_cells(given, answers)

    lines = [each for each in _ANSWER.sub("", text).splitlines() if not _restates(each, question)]
    copied = [_rows_copied(line, index) for line in lines]
    # Copying the table back is padding, in any layout, though the needed row is in it.
    if len(frozenset().union(*copied)) > max(1, _MOSTLY * len(index.body)):
        lines = [line for line, found in zip(lines, copied, strict=True) if not found]
    reading = Reading(given)
    reading.read("\n".join(lines), last=True)
    if any(each.cell[0] in rows and each.cell[1] in columns for each in reading.tally.supports):
        return True
    if any(sum(not each.isdisjoint(rows) for each in listed.items) > 1 for listed in reading.lists):
        return True
    sentences = (each for line in lines for each in split_sentences(line, 0, index))
    return any(_gives_cells(each, rows, columns, given) for each in sentences)


def _rows_copied(line: str, index: TableIndex) -> Rows:
    """The rows of which a line with hardly any other words gives most cells."""
    sentences, width = split_sentences(line, 0, index), len(index.table.header)
    values = [each for sentence in sentences for each in sentence.mentions if each.is_value]
    others = sum(word.isalpha() for sentence in sentences for word in sentence.words)
    if width < 3 or others > width:
        return frozenset()
    cells = {(r, c) for each in values for c, rows in each.located.whole.items() for r in rows}
    counts = Counter(row for row, _ in cells)
    return frozenset(row for row, count in counts.items() if count > max(2, _MOSTLY * width))


def _gives_cells(sentence: Sentence, rows: Rows, columns: frozenset[int], given: Given) -> bool:
    """Two values of one row, or of one column, with few strays: "Ann has 12", "12 + 9 + 7"."""
    values = {each.keys: each for each in sentence.mentions if each.is_value}.values()
    cells = [
        {(r, c) for c, found in each.located.whole.items() for r in found & rows}
        for each in values
        if not (each.is_weak and given.in_question(each))
    ]
    if all(map(given.in_question, values)) or 2 * sum(map(bool, cells)) <= len(cells):
        return False
    in_rows = Counter(row for each in cells for row in {r for r, _ in each})
    in_columns = Counter(column for each in cells for column in {c for _, c in each} & columns)
    return max([0, *in_rows.values(), *in_columns.values()]) > 1


def _bearing_cells(given: Given, answers: list[Mention]) -> tuple[Rows, frozenset[int]]:
    """The rows that the question or the answer names; failing that, the columns that they name."""
    index = given.index
    every_column = frozenset(range(len(index.table.header)))
    rows = frozenset().union(
        *(condition.rows for condition in given.conditions),
        *(found for each in answers if not each.is_weak for found in each.located.whole.values()),
    )
    if rows:
        return rows, every_column
    named = frozenset(c for s in given.question for mention in s.mentions for c in mention.columns)
    return index.rows, named or every_column


def _restates(line: str, question: str) -> bool:
    is_as_long = 0.6 * len(question) < len(line) < len(question) + 40
    return is_as_long and fuzz.partial_ratio(line.casefold(), question.casefold()) >= _RESTATED


def _mentions(text: str, index: TableIndex) -> list[Mention]:
    return [each for sentence in split_sentences(text, 0, index) for each in sentence.mentions]
