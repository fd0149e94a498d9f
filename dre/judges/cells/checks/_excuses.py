"""The reasons why a value that does not fit its statement is surely no error."""

import re

from dre.judges.cells import cues
from dre.judges.cells.agreement import found_in
from dre.judges.cells.citations import Citation
from dre.judges.cells.contents import Content
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Statement
from dre.judges.cells.tokens import is_number as is_numeral

_SHARE_OF = re.compile(r" ?(?:%|percent) of\b")
_POINTS_FROM = re.compile(
    r"\w(?<!table)(?<!data)(?<!noted)(?<!shown)(?<!seen)"
    r" (?:after|before|following|preceding|behind|above|below|besides|outside of|other than)"
    r" (?:the )?[*\"']*$"
)
_MAIN_VERB = re.compile(r"(?:(?!who|which|that)[^,;:(]){0,40}?\b(?:is|was|are|were)\b")
_OWNS = re.compile(r"['’]s(?: \w+){0,3} (?:is|was)\b")
_ABOUT = 0.05


def is_excused(citation: Citation, statement: Statement, given: Given, past: Past) -> bool:
    """Whether the value surely comes from the question, a totals row or the response's own sums."""
    mention, index = citation.mention, given.index
    if past.workings.produced(mention):
        return True
    if statement.is_copied_row:
        return False
    if is_approximate(citation) and _is_near_enough(citation, statement, index):
        return True
    subject = statement.subject
    if subject and subject.spare and found_in(mention, subject.spare, citation.named, index):
        return True
    truth = true_cell(citation, statement, index) if mention.keys[0].isalpha() else None
    if mention.kind == "name" and truth and truth.keys and all(map(is_numeral, truth.keys)):
        return True  # a name is never meant as a figure
    if given.in_question(mention) and (not mention.located.places or statement.subject is None):
        return True
    if mention.is_amount and not mention.located.places and given.in_context(mention):
        return True
    sentence = citation.sentence
    if subject and _is_landmark(subject.citations[0], citation):
        return True
    if mention.kind == "name" and not citation.named and _OWNS.match(sentence.text, mention.end):
        return True  # "…and Lyon's is 6" has turned to Lyon
    if citation.is_unit and subject and _fits_verb(citation, subject.rows, index):
        return True
    if (
        not citation.is_explicit
        and not citation.rows
        and _SHARE_OF.match(sentence.text, mention.end)
    ):
        return True
    names_total = "total" in sentence.words or any("total" in m.keys for m in sentence.mentions)
    return mention.kind != "name" and names_total and not citation.rows.isdisjoint(index.totals)


def _is_landmark(lead: Citation, citation: Citation) -> bool:
    """In "the race after Lyon was held in Ely", Lyon only points the way to another row."""
    sentence, name = lead.sentence, lead.mention
    if sentence is not citation.sentence or name.end > citation.mention.start:
        return False
    is_pointer = _POINTS_FROM.search(
        sentence.text, max(sentence.start, name.start - 40), name.start
    )
    return bool(is_pointer and _MAIN_VERB.match(sentence.between(name, citation.mention)))


def _fits_verb(citation: Citation, rows: Rows, index: TableIndex) -> bool:
    """In "won 23 games" or "23 games won", the 23 may stand under Won."""
    mention, text = citation.mention, citation.sentence.text
    verbs = (
        each.exact
        for each in citation.sentence.mentions[:30]
        if each.end + 1 == mention.start
        or (each.first == mention.stop + 1 and text.endswith("s ", 0, each.start))
    )
    return any(columns and found_in(mention, rows, columns, index) for columns in verbs)


def is_approximate(citation: Citation) -> bool:
    return citation.sentence.word_before(citation.mention) in cues.APPROXIMATING


def _is_near_enough(citation: Citation, statement: Statement, index: TableIndex) -> bool:
    """Whether "about" covers the gap. Only an amount with its row and column can be refuted."""
    truth = true_cell(citation, statement, index) if citation.named else None
    if not truth or not truth.amount or not citation.mention.is_amount:
        return True
    ratio = float(citation.mention.keys[0]) / truth.amount
    return any(abs(ratio * 10**power - 1) < _ABOUT for power in (0, 2, -2, 3, -3, 6, -6, 9, -9))


def true_cell(citation: Citation, statement: Statement, index: TableIndex) -> Content | None:
    subject = statement.subject
    if subject is None or len(subject.rows) != 1 or not (citation.named or citation.columns):
        return None
    return index.content(min(subject.rows), citation.column)
