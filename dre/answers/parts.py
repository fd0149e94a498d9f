"""Split an answer into its parts, and drop a clause that follows them. Gold is never consulted."""

import re

from dre.answers.amounts import is_mixed_fraction, read_amount
from dre.answers.cell_texts import NOTED, CellTexts
from dre.answers.claims import is_bare_verdict
from dre.answers.markup import tidy
from dre.answers.question import Question
from dre.text.dates import parse_date

VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|won|scored|earned|finished|play(?:s|ed)"
    r"|comes?|came|leads?|led|tops|beats?|sold|took|makes|made|holds|held|got|ranks|shows)\b:?"
)

_SEPARATOR = re.compile(r"(,? and |, (?!Jr\b|Sr\b|Inc\b)|,(?!\d{3}(?!\d))|; ?| ?\| ?|\n|[、，])")
_MAX_JOINED = 8  # pieces that are tried together as one cell or date
_REASON = r"(?:because|since|as|which|who|whose|where|given|according|based)\b"
_ASIDE = re.compile(
    rf"{_REASON}|(?:with|at|so|not|all told|in|on|by|for|from|of|out|per|up|down|ahead|just|well"
    r"|the (?:\w+est|most|least|only)|an? \w+ (?:of|from|over)|i\.e|e\.g|see|it|that|this|they"
    r"|followed|compared|respectively|overall|altogether|while|though|although|[a-z]{3,}ing \w+"
    r"|[a-z]{3,}ed (?:at|in|by|on))\b"
)
_BREAK = re.compile(rf"(?:,| [-–]| ?—|;|:|(?= {_REASON})|(?= in total\b| with )) |—|[，；]")
_LABELLED = re.compile(r"(?P<about>[^:]{1,100}): (?P<value>.+)")
_QUALIFIED = re.compile(
    r"(?P<value>.+?) (?P<about>(?:for|in|of|at|from|on|during|across|more|fewer)\b(?! \d{1,3}\b).*)"
)
_CORRECTION = re.compile(r"(?i)(?:or|no|wait|maybe|perhaps|(?:but )?actually)\b")
# Words that a name or a number in a list seldom has.
_PROSE = re.compile(
    r"^(?:I|hence|thus|therefore)\b|^[a-z]+ly$"
    r"|^[a-z].*\b(?:than|its|their|behind|below|above|half|[a-z]+ed \d+)\b"
)


def split_parts(answer: str, cells: CellTexts) -> list[str]:
    """Split at separators, except inside a number, a date, brackets or one cell's text."""
    has_decimal_comma = re.fullmatch(r"-?\d+,\d\d? ?[^\d,]+", answer) and read_amount(answer)
    if answer in cells or has_decimal_comma:
        return [answer]
    if bracketed := re.fullmatch(r"\[+([^\[\]]*)\]+", answer):
        answer = bracketed[1]
    pieces = _SEPARATOR.split(answer)
    parts: list[str] = []
    start = 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 2 * _MAX_JOINED - 1), start + 1, -2)
        end = next((end for end in ends if _is_one(pieces[start:end], cells)), start + 1)
        parts.append(tidy("".join(pieces[start:end])))
        start = end + 1
    return [part for part in parts if part]


def is_value(text: str, cells: CellTexts) -> bool:
    """Whether the text is a cell, a number, a date, or yes or no, with or without a note."""
    if text in cells or read_amount(text) or parse_date(text) or is_bare_verdict(text):
        return True
    noted = NOTED.fullmatch(text)
    return noted is not None and is_value(noted["head"], cells)


def bare_value(part: str, question: Question, cells: CellTexts) -> str:
    """The value in "2019: 6,209" or "$14 million for pensions", if the rest adds nothing."""
    if is_value(part, cells):
        return part
    if (labelled := _LABELLED.fullmatch(part)) and is_value(labelled["value"], cells):
        if question.wants_entity and read_amount(labelled["value"]):
            return labelled["about"] if labelled["about"] in cells else part
        return labelled["value"] if question.overlap(labelled["about"]) else part
    if (qualified := _QUALIFIED.fullmatch(part)) and read_amount(qualified["value"]):
        named = cells.named_in(qualified["about"])
        if all(each.text in question or not each.columns for each in named):
            return qualified["value"]
    return part


def without_clause(answer: str, cells: CellTexts) -> str:
    """Cut "251, all told" or "Cedar, which shipped 489" after the values that it begins with."""
    if answer in cells:
        return answer
    for gap in list(_BREAK.finditer(answer))[: 4 * _MAX_JOINED]:
        head, tail = tidy(answer[: gap.start()]), answer[gap.end() :]
        parts = split_parts(head, cells)
        if _is_clause(tail, cells) and parts and all(is_value(part, cells) for part in parts):
            return head
    return answer


def _is_clause(tail: str, cells: CellTexts) -> bool:
    following = tidy(_SEPARATOR.split(tail, maxsplit=1)[0])
    if _CORRECTION.match(tail) or is_value(following, cells) or tidy(tail) in cells:
        return False
    is_prose = _PROSE.search(following) or (len(following.split()) > 2 and VERB.search(following))
    if tail.startswith("and "):
        return bool(is_prose)
    return bool(_ASIDE.match(tail) or is_prose or re.match("因为|即|也就是|共", tail))


def _is_one(pieces: list[str], cells: CellTexts) -> bool:
    text = tidy("".join(pieces))
    is_bracketed = pieces[0].count("(") > pieces[0].count(")") and ")" in pieces[-1]
    # "70 years and older" is one phrase; "Chile and Peru" is two names.
    changes_case = pieces[-1][:1].islower() and not pieces[0][:1].islower()
    if pieces[1:-1] == [" and "] and changes_case and pieces[-1] not in cells:
        return True
    if pieces[1:-1] == [" and "] and is_mixed_fraction(text):
        return True
    return is_bracketed or text in cells or parse_date(text) is not None
