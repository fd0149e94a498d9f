"""A claim that the table lacks something that it holds."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import omission
from dre.judges.cells.checks._scope import Scope, scope_of
from dre.judges.cells.conditions import are_whole
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import words

_NOT = r"(?: ?n['’]t| not)"
_THERE = r"(?:listed|present|mentioned|found|included|given|provided|specified|available|shown)"
_END = (
    r"(?=[,;] (?:so|but|because|which|therefore|thus|as|since|and|only|it|we)\b| but |[;:，。]|$)"
)
_DENIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:there(?: is| are|['’]s| was| were)|(?:table|data) (?:has|lists|shows|contains))"
        rf"(?: no|{_NOT} any?)\b(?P<what>.{{1,160}}?){_END}",
        rf"(?:table|data|dataset) do(?:es)?{_NOT} (?:\w+ly )?"
        rf"(?:list|mention|include|contain|have|show|provide|specify|give|report)"
        rf"(?P<what>.{{1,160}}?){_END}",
        rf"\b(?:I|we) (?:do|did|can|could)(?:{_NOT}|not|['’]t) (?:see|find)"
        rf"(?P<what>.{{1,160}}?){_END}",
        rf"(?:^|, |that |but |so |since )(?P<what>[^,;:]{{1,120}}?(?:, which)? "
        rf"(?:(?:is|are|was|were){_NOT} (?:\w+ly )?(?:{_THERE}|in the (?:\w+ )?(?:table|data|list))"
        rf"|do(?:es)?{_NOT} (?:appear|exist)|(?:is|are) (?:absent|missing) from).{{0,80}}?){_END}",
        rf"(?:^|, |\. )no (?P<what>(?:rows?|entr|record|data|mention|"
        rf"(?:\w+ )?\w+s\b).{{1,160}}?){_END}",
        rf"(?:^|, )none of the \w+ (?:is|are|was|were|comes?) (?P<what>from .{{1,60}}?){_END}",
        rf"表格?[中里]?并?(?:没有|未|不包含)(?P<what>.{{1,40}}?){_END}",
        r"(?P<what>[^，。]{1,30})(?:不在|未出现在|没有出现在)表",
    )
]
_DENYING = words("no not none absent missing 不 没 未")
_OTHERS = words("other else another additional further beside except only 他")
_REFERS_BACK = re.compile(r"(?i)\b(?:th(?:at|is|ese|ose)|such|same)\b(?! table| data)|\bit\b")
_NEGATION = re.compile(r"(?i)\bnot?\b(?!\.| \d)|n['’]t\b")
_THIS_ROW = re.compile(r"(?i)\bth(?:is|at) (?:row|entry|one)")
_DESCRIBES = re.compile(r"(?i)\b(?:where|whose|with|as|under)\b")
_OPENS_WITH_TABLE = re.compile(r"(?i)table|data|there \w+ no (?:\w+ ){0,3}(?:column|information)")
_LOCAL = re.compile(r"\bhere\b|(?:ed|nt) there\b|not included(?! in the (?:table|data))")
_QUOTED_FIELD = re.compile(r'( "[\w ]{1,30}):')  # this colon ends no clause
_MOST_UNREAD = 3


def false_absence(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    if sentence.words.isdisjoint(_DENYING) or not sentence.is_asserted:
        return
    text = _QUOTED_FIELD.sub(r"\1 ", sentence.written.rstrip(".*\"' ,"))
    denial = next(filter(None, (pattern.search(text) for pattern in _DENIALS)), None)
    if denial is None or sentence.words & _OTHERS or "no more" in text.lower():
        return
    names_table = not sentence.words.isdisjoint(("table", "data", "表", *cues.ROW_NOUNS))
    is_local = _LOCAL.search(text) or (sentence.words & {"mention", "included"} and not names_table)
    if is_local or "both" in sentence.words or _REFERS_BACK.search(denial["what"]):
        return
    if len(_NEGATION.findall(denial[0])) > 1:
        return  # "There is no row where Ann has 3 and Bo does not"
    start, end = (sentence.start + at for at in denial.span("what"))
    scope = scope_of(sentence, start, end, given.index)
    whole = scope_of(sentence, sentence.start, sentence.end, given.index)
    if whole.values and (whole.has_stray_value or not whole.rows):
        return  # "For 1964, there is no entry under Lyon"
    if scope.free_columns and (
        _DESCRIBES.search(denial["what"]) or len(whole.values) > len(scope.values)
    ):
        return  # "There is no row where Lyon is the home team"
    if not scope.conditions and not (names_table and _OPENS_WITH_TABLE.match(denial[0])):
        return
    cells = _cells(scope, given)
    is_relative = not cues.SEPARATING.isdisjoint(
        t.key for t in sentence.tokens[sentence.first : sentence.stop]
    )
    if (
        not cells
        or (is_relative and not any(c.is_limit for c in scope.conditions))
        or len(scope.unread - _DENYING) > _MOST_UNREAD
        or scope.unread & cues.BOUNDING
    ):
        return
    marked = scope.values or [each for each in sentence.mentions if start <= each.start < end]
    first, last = (marked[0].start, marked[-1].end) if marked else (start, end)
    is_whole = are_whole(scope.conditions, given.index)
    # "The crowd in week 4 is not given" can only be about the table.
    names_cell = len(cells) == 1 and scope.free_columns and scope.conditions and is_whole
    yield Suspicion(
        omission(
            (sentence.offset + first, sentence.offset + last),
            cells,
            "The table does hold",
            given.index,
        ),
        signs(
            table_not_named=not (names_table or names_cell),
            unread_words=scope.unread - _DENYING,
            many_unread_words=len(scope.unread - _DENYING) > 1,
            denies_column=not scope.conditions,
            of_one_row=any(each.kind == "row" for each in sentence.mentions)
            or _THIS_ROW.search(text),
            is_fragment=not is_whole,
        ),
    )


def _cells(scope: Scope, given: Given) -> list[tuple[int, int]]:
    index = given.index
    if scope.has_stray_value:
        return []
    rows = sorted(scope.rows) if scope.conditions else index.body[:3]
    if not scope.free_columns:
        return [(row, scope.conditions[0].column) for row in rows] if scope.conditions else []
    cells = [(row, column) for row in rows[:20] for column in sorted(scope.free_columns)]
    return (
        []
        if any(
            index.content(*cell).is_blank or index.content(*cell).keys == ("0",) for cell in cells
        )
        else cells
    )
