"""Two statements that give one quantity different values. No table is needed."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from dre.audit.results import Problem
from dre.audit.sentences import Sentence
from dre.judges.cells import cues
from dre.judges.cells.synonyms import canonical
from dre.judges.cells.tokens import is_year, tokenize, words

_CLAUSE = re.compile(
    r"(?:(?![;:]\s|, (?:and|but|while|up|down|which)\b| (?:while|whereas|but) ).)+"
)
_AMOUNT = re.compile(
    r"(?<![\w.,-])(?P<sign>[-−]?)[$€£¥]?(?P<digits>\d{1,3}(?:,\d{3}){1,6}|\d{1,18})(?P<decimals>\.\d{1,9})?"
    r"(?: ?(?P<scale>thousand|million|billion|bn|[kKMB])\b)?(?P<percent> ?%| percent\b)?(?![\w-])"
)
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "b": 9}
# These link a quantity to its value, and do not say which quantity it is.
_LINKING = words("""
    a an the of in for at to on during is was were are be been has had have its our we s total
    totaled totalled reached stood came amounted recorded reported posted about around roughly
    approximately nearly just overall
""")
_UNSETTLED = (
    cues.DOUBTING | cues.NEGATING | cues.PRONOUNS | words("than this that these those between")
)
_GENERAL_HEADINGS = words("""
    summary executive overview introduction conclusion result finding highlight key discussion
    abstract analysis detail outlook report background and
""")


class _Statement(NamedTuple):
    sentence: Sentence
    offset: int
    written: str
    value: Decimal
    slack: Decimal  # half a unit of its last digit
    section: frozenset[str]  # the words of a heading that narrows it, like "North"


def inconsistencies(sentences: Iterable[Sentence]) -> Iterator[Problem]:
    first: dict[tuple[frozenset[str], bool], list[_Statement]] = {}
    for sentence in sentences:
        for key, later in _statements(sentence):
            others = first.setdefault(key, [])
            earlier = next((each for each in others if each.section == later.section), None)
            if earlier is None:
                others.append(later)
            elif abs(earlier.value - later.value) > max(earlier.slack, later.slack):
                line = earlier.sentence.place(earlier.offset).line
                note = f"{later.written} here, but {earlier.written} on line {line}"
                yield Problem(
                    "inconsistent", sentence.place(later.offset), note, words=later.written
                )


def _statements(sentence: Sentence) -> Iterator[tuple[tuple[frozenset[str], bool], _Statement]]:
    clauses = list(_CLAUSE.finditer(sentence.text))
    heading = {canonical(token.key) for token in tokenize(sentence.heading) if not token.is_digits}
    for clause in clauses[:1]:  # a later one takes its subject or period from the first
        amounts = [a for a in _AMOUNT.finditer(sentence.text, *clause.span()) if not is_year(a[0])]
        if len(amounts) != 1 or sentence.prose.is_heading:
            continue
        (amount,) = amounts
        rest = clause[0].replace(amount[0], " ; ")
        keys = {token.key for token in tokenize(rest)}
        quantity = frozenset(map(canonical, keys - _LINKING))
        if keys & _UNSETTLED - {"its"} or not any(map(str.isalpha, quantity)):
            continue
        digits, decimals = amount["digits"].replace(",", ""), amount["decimals"] or ""
        scale = Decimal(10) ** _SCALES.get((amount["scale"] or "").lower(), 0)
        zeros = len(digits) - len(digits.rstrip("0")) if len(digits) > 3 and not decimals else 0
        slack = scale * Decimal(10) ** (zeros - len(decimals[1:])) / 2
        value = Decimal(digits + decimals) * scale * (-1 if amount["sign"] else 1)
        # With nothing but a noun, it is about whatever its paragraph is about.
        is_bare = len(quantity) < 2 and not (keys & {"total", "overall"})
        section = frozenset(heading - quantity - _GENERAL_HEADINGS) | (
            {str(id(sentence.prose))} if is_bare else set()
        )
        statement = _Statement(sentence, amount.start(), amount[0].strip(), value, slack, section)
        yield (quantity, bool(amount["percent"])), statement
