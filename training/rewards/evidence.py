"""Whether a response shows its work: it cites a cell that bears on the question."""

from rapidfuzz import fuzz

from dre.judges.cells.copied_rows import CopiedRowReader
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.reading import Reading
from dre.judges.cells.sentences import split_sentences
from dre.records import Record

_RESTATED = 90  # similarity, from which a line is the question again


def shows_evidence(record: Record, text: str) -> bool:
    """All or nothing, so that a second citation, or a hundredth, earns no more than the first."""
    index, question = TableIndex(record.table), record.question or ""
    given = Given(index, question, record.context or "")
    answers = [m for part in record.gold or [] for m in _mentions(part, index) if m.is_value]
    rows, columns = _bearing_cells(given, answers)

    lines = [line for line in text.splitlines() if not _restates(line, question)]
    copied = CopiedRowReader(index)
    is_row = [copied.read(line, 0) is not None for line in lines]
    # Copying the table back is padding, though the needed row is in it.
    if sum(is_row) >= len(index.rows) > len(rows):
        lines = [line for line, is_copied in zip(lines, is_row, strict=True) if not is_copied]
    reading = Reading(given)
    reading.read("\n".join(lines), last=True)
    if any(
        not (each.subject.rows & rows).isdisjoint(citation.rows) and citation.columns & columns
        for each in reading.statements
        if each.subject
        for citation in each.citations
    ):
        return True
    said = {each.keys for each in answers}
    return any(
        column in columns and not rows.isdisjoint(found)
        for line in lines
        for mention in _mentions(line, index)
        if not mention.is_weak and mention.keys not in said and not given.in_question(mention)
        # The operands of "0.953 - 0.648" are read as one score.
        for keys in [mention.keys, *((key,) for key in mention.keys if mention.kind == "figures")]
        for column, found in index.locate(keys).whole.items()
    )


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
