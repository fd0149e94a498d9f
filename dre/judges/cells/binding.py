"""Step 4: bind each cited value to the column that its clause gives it."""

import re
from itertools import islice

from dre.judges.cells import cues
from dre.judges.cells.citations import Citation
from dre.judges.cells.clauses import Clause
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention

_FIELD = r"(?:\) ?)?(?:(?:column|field|cell|value|entry|number|figure|score) ?)*"
_BE = r"(?:is|was|are|were|being)(?: (?:indeed|actually|also|just|only|still))?"
_AS = r"(?:listed|given|shown|recorded|marked|reported|stated)"
_COPULA = (
    rf"(?:[:=是为：有]|达到?|[仅约]为|分别[为是]|高达|{_BE}(?: {_AS}(?: as)?)?:?|(?:{_AS} )?as"
    r"|shows|says|reads|lists|stands at|has (?:a|the) value(?: of)?"
    rf"|(?:, )?(?:it|they|the (?:figure|value|number|amount)) {_BE})"
)
# "Points: 12", "the crowd is listed as 12", "a crowd of 12", "Game 12"
_COLUMN_THEN_VALUE = re.compile(
    rf"{_FIELD}(?:(?P<copula>{_COPULA})|(?P<of>of)|by|in|has|just|only|no\.?|\(|[-–])?"
    r" ?(?:the|-)?"
)
# "the crowd for this game is 12", "the crowd at [Lake Oval] was 12"
_COLUMN_THEN_SUBJECT = re.compile(rf"{_FIELD}\(?(?:for|of|in|at|on|here)\b[^,;:]{{0,40}}")
_ENDS_IN_COPULA = re.compile(rf"(?:^|[ ,)]){_COPULA} ?(?:the|-)?$")
_NEW_CLAUSE = re.compile(r"[;:]|\b(?:is|was|and)\b")
# "12 points", "Ann (winner)", "Ann is listed under winner"
_VALUE_THEN_COLUMN = re.compile(
    rf"(?P<copula>(?:(?:{_BE}|appears) )?(?:{_AS} )?(?:as|under)(?: the)?|{_BE} the)"
    r"|(?:(?:%|[mb]illion|thousand|m|bn) )?(?:in(?: the| fiscal| fy)?|for)"
    r"|%|\(|-|percent|[个次分场名人枚]|"
)
_DEPENDENT = re.compile(
    r"\b(?:this|that|these|those|each|any|(?:of|for)(?: the(?: first| last)?)?) $"
)
_BASELINE = re.compile(r"(?i)\b(?:compared (?:with|to)|than(?: in)?|from|since|over|vs\.?) $")
# "4 points ahead" is a gap, and "57 points from wins" a part.
_RELATIVE = re.compile(
    r" (?:ahead|behind|clear|more|fewer|less|higher|lower|better|worse|short|above|below|apart"
    r"|off(?! the)|from|per|each|lead|win|victory|margin|deficit|advantage|loss|defeat|gap"
    r"|run|edge)\b"
)
_HAS = re.compile(r"(?:has|had|have|with|got|\w+ed|won|lost)(?: only| just)?|:")
_OWNS = re.compile(r"s|:|的|(?:has|had|have|with)(?: an?)?")
_NOUN = re.compile(r" (?!and|but|so|while|which|in|for|too|again)[A-Za-z]")
_MOST_NARROWED = 20
_BEFORE_UNIT = {"", "%", "-", "percent", *"个次分场名人枚"}
_VERB_ENDINGS = ("won", "lost", "drawn", "drew", "ed", "weighs", "weighing", "earns", "employs")
_IN_COMPOUND = re.compile(r"(?<=\d)-[a-z]")  # the 10 of "a 10-point win" counts points alone
_OWN_VALUE = re.compile(r"\W* of \W*\d")


class ColumnBinder:
    """Binds a clause's values from left to right. Each naming of a column serves once."""

    def __init__(self, clause: Clause, index: TableIndex) -> None:
        self._clause, self._sentence, self._index = clause, clause.sentence, index
        self._used: set[Mention] = set()
        self._entity: Mention | None = None

    def bind(self, citation: Citation, before: list[Mention], after: Mention | None) -> None:
        mention = citation.mention
        if mention.is_weak and _IN_COMPOUND.match(self._sentence.text, mention.end):
            if after:
                self._value_then_column(citation, after)
            return
        is_bound = (
            (after and self._is_unit(citation, after) and self._value_then_column(citation, after))
            or (before and self._column_then_value(citation, before[-1]))
            or (after and self._value_then_column(citation, after))
            or (before and self._column_then_subject(citation, before))
            or self._column_then_label(citation, before, after)
        )
        if is_bound:
            return
        previous = citation.follows
        if previous and previous.named & citation.mention.located.places.keys():
            citation.named, citation.is_firm = previous.named, previous.is_firm
        else:
            citation.named = self._numbering_column(citation.mention)

    def narrow(self, citations: list[Citation]) -> None:
        """Under a header of several levels, "2019" and "men" name one column together."""
        wide = [citation for citation in citations if len(citation.named) > 1]
        levels = [m for m in self._sentence.mentions if m.kind == "column"] if wide else []
        for citation in wide[:_MOST_NARROWED]:
            rest = (m for m in levels if not (m in self._used and _names_another(m, citation)))
            parts = {citation.named & m.columns for m in rest} - {citation.named, frozenset()}
            if len(parts) == 1 and (len(wide) == 1 or not citation.exact):
                citation.named = parts.pop()

    def pair_amounts(self, citations: list[Citation]) -> None:
        """Pair in order: "in 2019 and 2018, sales were 410 and 385"."""
        index, text = self._index, self._sentence.text
        amounts = [c for c in citations if c.mention.is_amount and c.text not in index.ordinals]
        columns = [
            mention
            for mention in (self._clause.mentions if amounts else ())
            if mention.kind == "column"
            and mention.columns <= index.measures
            and (mention.is_year or not (mention.is_weak or self._is_dependent(mention)))
            and not _BASELINE.search(text, max(mention.start - 20, 0), mention.start)
            and (mention in self._used or not _OWN_VALUE.match(text, mention.end))
        ]
        if len(columns) > 1 and not self._sentence.words.isdisjoint(cues.RANGING):
            return
        if amounts and sum(mention.is_amount for mention in self._clause.mentions) > len(amounts):
            return  # the others are operands, and may have taken some of the columns
        if len(columns) > 1 and any(amount.follows for amount in amounts):
            for amount in amounts:
                amount.named, amount.is_explicit = frozenset(), False
        elif any(amount.named for amount in amounts) or not self._used.isdisjoint(columns):
            return
        if len(columns) == len(amounts):
            for amount, column in zip(amounts, columns, strict=True):
                amount.named, amount.exact, amount.follows = column.columns, column.exact, None
        elif len(amounts) == 1 and columns:
            amounts[0].named = frozenset.intersection(*(column.columns for column in columns))

    def _is_unit(self, citation: Citation, after: Mention) -> bool:
        """In "won 3 golds", the 3 counts golds, even if a column is called Won."""
        is_adjacent = (
            after.first == citation.mention.stop and after.start == citation.mention.end + 1
        )
        rest = self._sentence.text[after.end : after.end + 3].lstrip()
        return is_adjacent and bool(after.exact) and not rest[:1].isdigit()

    def _column_then_label(
        self, citation: Citation, before: list[Mention], after: Mention | None
    ) -> bool:
        """In a table turned on its side, "Ann has 3 wins" names the column and then the row."""
        mention, between = citation.mention, self._sentence.between
        if after and self._is_label(after) and mention.kind == "number":
            lead = before[-1] if before and between(mention, after) in ("", "%") else None
            link = between(lead, mention) if lead else ""
            if lead and self._entity and self._is_label(lead) and link in (",", "and", ", and"):
                lead = self._entity
            elif not _HAS.fullmatch(link):
                return False
        elif len(before) > 1 and self._is_label(before[-1]):
            lead = before[-2]
            verb = _COLUMN_THEN_VALUE.fullmatch(between(before[-1], mention))
            if not (verb and (verb["copula"] or verb["of"])):
                return False
            if not _OWNS.fullmatch(between(lead, before[-1])):
                return False
        else:
            return False
        if lead is None or not lead.exact or (lead in self._used and lead is not self._entity):
            return False
        self._entity = lead
        self._used.add(lead)
        citation.named = citation.exact = lead.exact
        citation.is_explicit = citation.is_firm = True
        return True

    def _follows_label(self, column: Mention) -> bool:
        return any(
            m.stop == column.first - 1 and self._is_label(m) for m in self._clause.mentions[:20]
        )

    def _is_label(self, mention: Mention) -> bool:
        return mention.kind == "name" and len(mention.located.whole.get(0, ())) == 1

    def _column_then_value(self, citation: Citation, column: Mention) -> bool:
        if column.kind != "column" or column in self._used:
            return False
        link = _COLUMN_THEN_VALUE.fullmatch(self._sentence.between(column, citation.mention))
        if link is None:
            return False
        is_firm_link = link["of"] or (not link[0] and self._is_field_or_verb(column, citation))
        is_measured = is_firm_link and column.columns <= self._index.measures
        return self._take(citation, column, bool(link["copula"] or is_measured))

    def _is_field_or_verb(self, column: Mention, citation: Citation) -> bool:
        """Whether a bare "Recall 0.86" or "won 14" states the cell as surely as a colon would."""
        text, end = self._sentence.text, citation.mention.end
        if self._sentence.quote(column).lower().endswith(_VERB_ENDINGS):
            return True
        opens = text[max(column.start - 4, 0) : column.start].rstrip("* ").endswith((":", ",", "("))
        return opens and text[end : end + 2].lstrip("%")[:1] in ("", ",", ".", ";", ")")

    def _value_then_column(self, citation: Citation, column: Mention) -> bool:
        if column.kind != "column":
            return False
        mention, index = citation.mention, self._index
        is_implied = mention.stop == column.first  # "a pair of" is one mention
        gap = self._sentence.between(mention, column)
        gap = "" if is_implied and gap == "of" else gap
        link = _VALUE_THEN_COLUMN.fullmatch(gap)
        rest = self._sentence.text[column.end : column.end + 14].lstrip("*\"'")
        has_own_value = re.match(
            r" ?[:=]| (?:is|was|of) |\s*\d" if gap[1:] or gap == "(" else r" ?[:=]", rest
        )
        if link is None or has_own_value:
            return False
        if mention.kind == "number" and gap in _BEFORE_UNIT:
            if citation.text.endswith(("st", "nd", "rd", "th")):  # "4th place"
                return cues.PLACINGS.issuperset(column.keys) and self._take(citation, column, False)
            # "12 points" cites a cell, but "3 games" counts rows.
            is_unit = (column.exact or column.columns) <= index.measures
            is_unit &= not _RELATIVE.match(rest) and not mention.is_year
            if gap == "-":  # "a 16-point game", but not "the three-point line"
                is_unit &= self._sentence.word_before(mention) in ("a", "an") or (
                    self._sentence.text.endswith(", ", 0, mention.start)
                )
            is_unit &= citation.text != "one" or bool(column.exact)
            citation.is_unit = is_unit and self._take(citation, column, True)
            return citation.is_unit
        if self._take(citation, column, bool(link["copula"])):
            return True
        is_tag = gap == "(" and rest.startswith(")") and len(column.columns) == 1
        if is_tag and mention.kind == "name" and column.columns.isdisjoint(index.numeric):
            self._used.add(column)
            citation.named = column.columns
        return bool(citation.named)

    def _column_then_subject(self, citation: Citation, before: list[Mention]) -> bool:
        between = self._sentence.between
        free = [m for m in before if m.kind == "column" and m not in self._used]
        if not free or not _ENDS_IN_COPULA.search(between(before[-1], citation.mention)):
            return False
        for column, following in zip(before, [*before[1:], citation.mention], strict=True):
            if (
                column in free
                and _COLUMN_THEN_SUBJECT.fullmatch(between(column, following))
                and not _NEW_CLAUSE.search(between(column, before[-1]))
            ):
                return self._take(citation, column, True)
        return False

    def _numbering_column(self, mention: Mention) -> frozenset[int]:
        """Take "Episode 18" as the row numbered 18, whatever the header calls that column."""
        if mention.kind != "number" or self._sentence.word_before(mention) not in cues.NUMBERED:
            return frozenset()
        columns = self._index.counters & mention.located.whole.keys()
        if len(columns) != 1 or not mention.keys[0].isdigit():
            return frozenset()
        # A number that could also be a position must be the same row either way.
        position, rows = int(mention.keys[0]) - 1, mention.located.whole[min(columns)]
        return frozenset(columns if position >= len(self._index.rows) or position in rows else ())

    def _take(self, citation: Citation, column: Mention, is_explicit: bool) -> bool:
        """Take the column, unless the link is too loose to hold a value that the column lacks."""
        mention = citation.mention
        is_quoted = self._sentence.text[mention.end : mention.end + 1] in ("'", '"')
        if mention.kind == "name" and mention.is_weak and not (is_explicit or is_quoted):
            return False
        # "The score is a sum", "the column is the one that…"
        is_adjective = mention.is_weak and citation.text.isalpha() and mention.stop != column.first
        if is_adjective and _NOUN.match(self._sentence.text, mention.end):
            return False
        is_vague = column.is_weak or cues.VAGUE_HEADERS.issuperset(column.keys)
        is_clear = is_explicit and not is_vague
        if column.columns.isdisjoint(mention.located.places):
            is_clear |= column.is_year and mention.kind == "number" and not mention.is_weak
            is_aside = (
                self._is_dependent(column)
                and not column.is_year
                and not self._follows_label(column)
            )
            if not is_clear or is_aside or not self._could_stand_in(mention, column.columns):
                return False
        self._used.add(column)
        citation.named, citation.exact = column.columns, column.exact
        citation.is_explicit, citation.is_firm = is_clear, not column.is_weak
        return True

    def _is_dependent(self, column: Mention) -> bool:
        """In "the venue of this race is X", X is not said to be the race."""
        start = max(column.start - 20, 0)
        return _DEPENDENT.search(self._sentence.text, start, column.start) is not None

    def _could_stand_in(self, mention: Mention, columns: frozenset[int]) -> bool:
        index = self._index
        if mention.kind == "figures":
            return any(index.content(row, min(columns)).numbers for row in islice(index.rows, 5))
        if mention.is_year and mention.located.places and columns <= index.measures:
            return False
        return (mention.kind == "name") == columns.isdisjoint(index.numeric | index.dated)


def _names_another(column: Mention, citation: Citation) -> bool:
    """In "champion is Ann, team Lyon", the team is no part of the name of Ann's column."""
    return bool(column.exact - citation.exact or (citation.exact and not column.exact))
