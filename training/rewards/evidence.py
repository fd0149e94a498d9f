"""Whether a response shows its work: it cites a cell that bears on the question."""

import re
from collections import Counter
from typing import NamedTuple

from rapidfuzz import fuzz

from dre.grounding.grounder import Grounder
from dre.grounding.index import Index
from dre.grounding.links import Cell, Link
from dre.grounding.mentions import Kind, Mention
from dre.records import Record
from dre.text.sentences import sentence_spans

_ANSWER = re.compile(r"(?i)\\boxed\{.*?\}|<answer>.*?</answer>|answer\W{0,3}:.*")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s")
_RESTATED = 90  # similarity, from which a line is the question again
_MOSTLY = 0.6
_WHOLE = 0.75  # the quality from which a mention is a cell's value, and not a part or a rounding
_SURE = 0.6


class _Bearing(NamedTuple):
    """The cells that bear on the question, and the values that the question itself gives."""

    rows: set[int]
    columns: set[int]
    asked: set[str]


def shows_evidence(record: Record, text: str) -> bool:
    """All or nothing, so that a second citation, or a hundredth, earns no more than the first."""
    grounder, question = Grounder(record.tables, record.context or ""), record.question or ""
    index, bearing = grounder.index, _bearing(grounder, question, record.gold or [])
    lines = [each for each in _ANSWER.sub("", text).splitlines() if not _restates(each, question)]
    copied = [_rows_copied(grounder, line) for line in lines]
    # Copying a table back is padding, in any layout, though the needed row is in it.
    counts = Counter(map(index.table_of, set[int]().union(*copied)))
    if any(n > max(1, _MOSTLY * len(index.rows_of(table))) for table, n in counts.items()):
        lines = [line for line, rows in zip(lines, copied, strict=True) if not rows]

    groups = [line[start:end] for line in lines for start, end in sentence_spans(line)]
    groups.append("\n".join(filter(_ITEM.match, lines)))
    return any(_gives_cells(grounder, each, bearing) for each in groups) or any(
        link.cell
        and min(link.confidence, link.support) >= _SURE
        and link.cell[0] in bearing.rows
        and link.cell[1] in bearing.columns - set(index.key_columns[index.table_of(link.cell[0])])
        and link.mention.key not in bearing.asked
        for link in _worded_links(grounder, question, lines)
    )


def _worded_links(grounder: Grounder, question: str, lines: list[str]) -> list[Link]:
    """The links of the lines that say something. A run of bare numbers hits a cell by chance."""
    worded = "\n".join(line for line in lines if any(map(str.isalpha, line)))
    return grounder.ground(worded, question).links if worded else []


def _bearing(grounder: Grounder, question: str, gold: list[str]) -> _Bearing:
    """The rows that the question or the answer names; failing that, the columns that they name."""
    index, asked = grounder.index, grounder.read(question).mentions
    answers = [mention for part in gold for mention in _values(grounder, part)]
    named = [each for each in (*asked, *answers) if each.is_value and not _is_weak(each)]
    keys, every_column = {each.key for each in asked}, set(range(index.width))
    if rows := {row for each in named for row, _ in _cells(index, each)}:
        return _Bearing(rows, every_column, keys)
    labels = {entry for each in asked for entry in each.matches}
    columns = {column for column, entry in enumerate(index.headers) if entry in labels}
    return _Bearing(set(range(index.height)), columns or every_column, keys)


def _gives_cells(grounder: Grounder, text: str, bearing: _Bearing) -> bool:
    """Two values of one row, or of one column, with few strays: "Ann has 12", "12 + 9 + 7"."""
    values = {each.key: each for each in _values(grounder, text)}
    cells = [
        {cell for cell in _cells(grounder.index, each) if cell[0] in bearing.rows}
        for each in values.values()
        if not (_is_weak(each) and each.key in bearing.asked)
    ]
    if values.keys() <= bearing.asked or 2 * sum(map(bool, cells)) <= len(cells):
        return False
    in_rows = Counter(row for each in cells for row in {r for r, _ in each})
    in_columns = Counter(at for each in cells for at in {c for _, c in each} & bearing.columns)
    return max([0, *in_rows.values(), *in_columns.values()]) > 1


def _rows_copied(grounder: Grounder, line: str) -> set[int]:
    """The rows of which a line with hardly any other words gives most cells."""
    index, passage = grounder.index, grounder.read(line)
    labels = {each.position for each in passage.mentions}
    others = sum(word.isalpha() for at, word in enumerate(passage.words) if at not in labels)
    cells = {cell for each in passage.mentions if each.is_value for cell in _cells(index, each)}
    return {
        row
        for row, count in Counter(row for row, _ in cells).items()
        if others <= (width := len(index.grid[row])) and count > max(2, _MOSTLY * width)
    }


def _values(grounder: Grounder, text: str) -> list[Mention]:
    return [each for each in grounder.read(text).mentions if each.is_value]


def _cells(index: Index, mention: Mention) -> set[Cell]:
    entries = (index.entries[at] for at, quality in mention.matches.items() if quality >= _WHOLE)
    return {cell for e in entries if not e.is_label for cell in zip(e.rows, e.columns, strict=True)}


def _is_weak(mention: Mention) -> bool:
    """A small whole number, which is as likely a count as a cell."""
    return mention.kind is Kind.NUMBER and mention.key.isdigit() and len(mention.key) < 3


def _restates(line: str, question: str) -> bool:
    is_as_long = 0.6 * len(question) < len(line) < len(question) + 40
    return is_as_long and fuzz.partial_ratio(line.casefold(), question.casefold()) >= _RESTATED
