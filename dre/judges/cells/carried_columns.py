"""Columns that a value takes from earlier words: from a heading, or from the clause before."""

import re

from dre.judges.cells import cues
from dre.judges.cells.citations import Citation
from dre.judges.cells.index import TableIndex
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.tokens import is_year

_SHORT_HEADING = 7  # tokens
_YEAR_BEFORE = re.compile(
    r"%?(?: [mb]illion| thousand)? (?:a year (?:earlier|ago|before)|the year before"
    r"|(?:in )?the (?:prior|previous) year)"
)
_UNIT_THEN_TO = re.compile(r"(?:%|[mb]illion|thousand)? ?to")
_ELIDED_VERB = re.compile(r"(?:has|had|have|with|got|managed|\w+ed|on|at)? ?(?:only|just)?")
_ELIDED_UNIT = re.compile(r"\**(?:[,.;)](?!\d)| (?:and|while|but)\b|$)")


class HeadingColumns:
    """Under "For 2022:", an amount that names no column is of that one."""

    def __init__(self, index: TableIndex) -> None:
        self._index = index
        self._columns = frozenset[int]()

    def note(self, sentence: Sentence) -> None:
        is_heading = sentence.stop - sentence.first <= _SHORT_HEADING and (
            sentence.ending.strip("* ") == ":" or sentence.text.startswith(("#", "**"))
        )
        if is_heading and not any(mention.is_amount for mention in sentence.mentions):
            years = [m.columns for m in sentence.mentions if m.kind == "column" and m.is_year]
            is_plain = len(years) == 1 and sentence.words.isdisjoint(cues.COMPUTING)
            self._columns = years[0] if is_plain else frozenset()
        elif ":" not in sentence.text or any(mention.is_year for mention in sentence.mentions):
            self._columns = frozenset()

    def apply(self, citations: list[Citation]) -> None:
        amounts = [each for each in citations if each.mention.is_amount]
        if self._columns and len(amounts) == 1 and amounts[0].mention.located.whole:
            (amount,) = amounts
            amount.named = (amount.named or self._columns) & self._columns or amount.named


def bind_year_before(citations: list[Citation], index: TableIndex) -> None:
    """In "17% in 2023, up from 15% a year earlier", the 15 is of 2022."""
    for citation in citations if index.has_years_as_columns else ():
        sentence = citation.sentence
        if not _YEAR_BEFORE.match(sentence.text, citation.mention.end):
            continue
        years = {key for m in sentence.mentions if m.is_year for key in m.keys if key.isdigit()}
        node = len(years) == 1 and index.phrases.following.get(str(int(min(years)) - 1))
        if node and citation.mention.kind == "number":
            citation.named, citation.exact = node.columns | node.hinted, node.columns
            citation.is_explicit = citation.is_firm = True


def bind_from_and_to(citations: list[Citation], index: TableIndex) -> None:
    """In "from 2022 to 2023, sales rose from 385 to 410", each amount is of one of the years."""
    if not citations or not index.has_years_as_columns:
        return
    sentence = citations[0].sentence
    years = [m for m in sentence.mentions if m.is_year]
    amounts = [each for each in citations if each.mention.is_amount]
    if len(years) != 2 or len(amounts) != 2 or not all(year.columns for year in years):
        return
    if not sentence.words.isdisjoint(cues.RANGING):
        return
    first, second = (amount.mention for amount in amounts)
    span = sentence.word_before(years[0]), sentence.between(*years)
    if span == ("between", "and"):  # in either order
        years.sort(key=lambda year: [key for key in year.keys if is_year(key)])
    is_span = span in (("from", "to"), ("between", "and"))
    is_move = _UNIT_THEN_TO.fullmatch(sentence.between(first, second))
    if is_span and is_move and sentence.word_before(first) == "from":
        for amount, year in zip(amounts, years, strict=True):
            amount.named, amount.exact = year.columns, year.exact
            amount.is_explicit = amount.is_firm = True


def bind_elided_unit(citation: Citation, index: TableIndex) -> None:
    """In "Ann has 13 assists, while Bo has 5", the 5 counts assists."""
    sentence, mention = citation.sentence, citation.mention
    mentions = sentence.mentions
    if len(mentions) > 40 or mention.kind != "number" or mention.is_year:
        return
    before = mentions[: mentions.index(mention)]
    if len(before) < 4 or before[-1].kind != "name" or len(before[-1].located.rows) != 1:
        return
    columns = [at for at, each in enumerate(before) if each.kind == "column"]
    if len(columns) != 1 or columns[0] < 2 or not sentence.words.isdisjoint(cues.COMPUTING):
        return
    name, count, unit = before[columns[0] - 2 : columns[0] + 1]
    is_model = name.kind == "name" and count.kind == "number" and count.stop == unit.first
    if (
        is_model
        and unit.exact
        and unit.exact <= index.measures
        and _ELIDED_VERB.fullmatch(sentence.between(before[-1], mention))
        and _ELIDED_UNIT.match(sentence.text, mention.end)
    ):
        citation.named = citation.exact = unit.exact
        citation.is_explicit = citation.is_firm = True
