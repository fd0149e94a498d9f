"""Step 3: pick out the values that a clause cites, and link those that it lists together."""

import re

from dre.judges.cells import cues
from dre.judges.cells.binding import ColumnBinder
from dre.judges.cells.carried_columns import bind_elided_unit, bind_from_and_to, bind_year_before
from dre.judges.cells.citations import Citation
from dre.judges.cells.clauses import Clause
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence

_COORDINATION = re.compile(
    r"(?:\([^()]*\) ?)?(?:%|million|billion|thousand)? ?"
    r"(?:,|,? ?(?:and|or|&)|、|和)(?: (?:in|on|at|the|-))?"
)
_ASIDE_THEN_COMMA = re.compile(r"""[%*"']* ?\([^()]*\)\**(?:,|,? (?:and|or)) \W*""")
_FIELD_BEFORE = re.compile(r"[:：=|(\[,–—→-]$")
_FIELD_AFTER = re.compile(r"%$|%? ?[:|()\],.–—→-]")
_OPERATOR_BEFORE = re.compile(
    r"(?:[+×÷/*<>≥≤≈]|[<>]=|minus|plus|\\(?:times|div|cdot|approx|frac\{)|\dx|\d -|out of)[ $(\\]*$"
)
_WHOLE_AFTER_PART = re.compile(r"\d of (?:the|its|their) $")
_DEFINES = re.compile(r"\} ?= ?\\?\$?$")
_ENDS_FORMULA = re.compile(r"(?: ?(?:\\, ?)?\\text\{[ a-z]*\})? ?(?:, |\\[\])\\]|\$|$)")
_LIMITS = cues.BOUNDING - cues.APPROXIMATING
_PLUS_SIGN = re.compile(r"(?:\b(?:is|was|of)|:) \+$")
_OPERATOR_AFTER = re.compile(r"%?\)? ?(?:[+×÷/=]|\* |\\(?:times|div|cdot)|- \$?\d[\d,.]* ?=)")


def citations_in(clause: Clause, index: TableIndex) -> list[Citation]:
    sentence, mentions = clause.sentence, clause.mentions
    binder = ColumnBinder(clause, index)
    citations: list[Citation] = []
    passed: list[Citation] = []  # small numbers in a row, with no column as yet
    for at, mention in enumerate(mentions):
        if not mention.is_value or is_limit_or_operand(sentence, mention):
            continue
        citation = Citation(sentence, mention)
        before = mentions[at - 1] if at else None
        after = mentions[at + 1] if at + 1 < len(mentions) else None
        if (
            citations
            and citations[-1].mention is before
            and _continues(citations[-1], citation, index)
        ):
            citation.follows = citations[-1]
        else:
            citation.follows = _before_aside(citation, citations[-4:])
        binder.bind(citation, mentions[max(at - 4, 0) : at], after)
        if not citation.named:
            bind_elided_unit(citation, index)
        goes_on = (
            bool(passed)
            and passed[-1].mention is before
            and _continues(passed[-1], citation, index)
        )
        if goes_on:
            citation.follows = passed[-1]
        if goes_on and citation.named:  # the 16 of "16 and 14 wins" has its column named only now
            for earlier in passed:
                earlier.named, earlier.is_firm = citation.named, citation.is_firm
            citations += passed
        if citation.is_sure or _stands_alone(sentence, before, mention, after):
            citation.follows = None if goes_on and not citation.named else citation.follows
            citations.append(citation)
            passed = []
        elif goes_on:
            passed.append(citation)
        else:
            passed = [citation]
    binder.pair_amounts(citations)
    binder.narrow(citations)
    bind_year_before(citations, index)
    bind_from_and_to(citations, index)
    return citations


def is_limit_or_operand(sentence: Sentence, mention: Mention) -> bool:
    if mention.kind == "name":
        return False
    text = sentence.text
    if (text.startswith(" column", mention.end) and not mention.is_year) or text.endswith(
        "non-", 0, mention.start
    ):
        return True
    if sentence.calculation_start <= mention.start:
        return True
    if "\\text" in text and not _is_defined(text, mention):
        return True
    if sentence.word_before(mention) in _LIMITS or _OPERATOR_AFTER.match(text, mention.end):
        return True
    if _WHOLE_AFTER_PART.search(text, max(mention.start - 14, 0), mention.start):
        return True
    lead = text[max(mention.start - 12, 0) : mention.start].replace("**", "").replace("->", "")
    is_bullet = mention.start < 12 and not lead.strip("*+ ")
    is_signed = _PLUS_SIGN.search(lead) is not None
    return not is_bullet and not is_signed and _OPERATOR_BEFORE.search(lead) is not None


def _is_defined(text: str, mention: Mention) -> bool:
    """Whether a formula does no more than give a name this value."""
    is_given = _DEFINES.search(text, max(mention.start - 16, 0), mention.start)
    return bool(is_given and _ENDS_FORMULA.match(text, mention.end))


def _continues(previous: Citation, citation: Citation, index: TableIndex) -> bool:
    gap = citation.sentence.between(previous.mention, citation.mention)
    are_amounts = previous.mention.is_amount and citation.mention.is_amount
    if not (_COORDINATION.fullmatch(gap) or (are_amounts and gap.strip("%. ") == "vs")):
        return False
    if previous.columns and citation.columns and not are_amounts:
        is_name_list = (
            previous.mention.kind == citation.mention.kind == "name" and not previous.named
        )
        if is_name_list:
            return index.are_kindred(previous.columns, citation.columns)
        return not previous.columns.isdisjoint(citation.columns)
    return previous.mention.kind == citation.mention.kind


def _before_aside(citation: Citation, earlier: list[Citation]) -> Citation | None:
    """The value that this one follows in "Ann (3 wins), Bo" or in "Game 2 and Game 5"."""
    sentence, mention = citation.sentence, citation.mention
    for other in earlier:
        if other.named and sentence.word_before(mention) == sentence.word_before(other.mention):
            repeat = sentence.tokens[mention.first - 1]
            if _COORDINATION.fullmatch(sentence.text[other.mention.end : repeat.start].strip()):
                return other
        if _ASIDE_THEN_COMMA.fullmatch(sentence.text, other.mention.end, mention.start):
            return other if other.columns & citation.columns else None
    return None


def _stands_alone(
    sentence: Sentence, before: Mention | None, mention: Mention, after: Mention | None
) -> bool:
    """Whether it fills a field of its own, as in "Lyon: 3" or "Lyon (W)"."""
    lead = sentence.between(before, mention)
    if lead.endswith("(") and not (before and before.is_value):
        return False  # a running count: "yes (3)"
    if (lead or before) and not _FIELD_BEFORE.search(lead):
        return False
    trail = sentence.between(mention, after)
    return not (trail or after) or _FIELD_AFTER.match(trail) is not None
