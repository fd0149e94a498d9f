"""When two answers are the same: for datasets with no official metric, and for voting."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, cached_property

from dre.answers.amounts import Amount, are_equal, read_amount, read_out_of, rounds_to
from dre.answers.cell_texts import NOTED, CellTexts
from dre.answers.claims import claim_verdict, is_bare_verdict
from dre.answers.parts import split_parts
from dre.answers.question import Question
from dre.answers.units import Scales
from dre.records import Record
from dre.text.dates import parse_date

_SameAmount = Callable[[Amount, Amount, Callable[[], Scales]], bool]

_PLAIN = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("´`’'", "") | {"&": " and "})
_ACCENT = re.compile("[\u0300-\u0337\u0339-\u036f]")  # all but the stroke of "≠"
# Punctuation that changes the meaning: "1.5", "3-1", "-2", "A-", "A*", "C#", "5%".
_MEANINGFUL = re.compile(
    r"(?<=\d)[.:/-](?=\d)|(?<![^\s(])-(?=\d)|\b[a-z]{1,3}-(?![^\s)])|\d-$|[#%]|\b\w\*$"
)


class Matcher:
    """Compares answers to one record's question."""

    def __init__(self, record: Record) -> None:
        self.question = Question(record.question)
        self.cells = CellTexts(record.tables)
        self._record = record

    @cached_property
    def _scales(self) -> Scales:
        return Scales(self._record)

    def matches_gold(self, answer: list[str], gold: list[str]) -> bool:
        """The general rule: the same parts, with numbers compared up to rounding."""
        if len(gold) == 1 and len(answer) > 1:  # gold may list its parts in one string
            gold = split_parts(gold[0], self.cells)
        return self._same(answer, gold, rounds_to, ordered=self.question.wants_order)

    def are_same(self, first: list[str], second: list[str], *, ordered: bool = False) -> bool:
        """Whether two answers differ only in spelling."""
        return self._same(first, second, are_equal, ordered=ordered or self.question.wants_order)

    def _same(
        self, first: list[str], second: list[str], same_amount: _SameAmount, *, ordered: bool
    ) -> bool:
        if len(first) != len(second):
            return _normal_text(", ".join(first)) == _normal_text(", ".join(second))
        if ordered:
            pairs = zip(first, second, strict=True)
            return all(self._same_part(a, b, same_amount) for a, b in pairs)
        unmatched = list(second)
        # Parts that are spelled alike pair off first, so that a looser match takes neither.
        for part in sorted(first, key=lambda part: part not in second):
            candidates = [part] if part in unmatched else unmatched
            match = next((b for b in candidates if self._same_part(part, b, same_amount)), None)
            if match is None:
                return False
            unmatched.remove(match)
        return True

    def _same_part(self, first: str, second: str, same_amount: _SameAmount) -> bool:
        if first == second:
            return True
        if is_bare_verdict(first) and is_bare_verdict(second):
            return claim_verdict(first) == claim_verdict(second)
        if (day := parse_date(first)) and (other_day := parse_date(second)):
            return day == other_day
        shares = read_out_of(first), read_out_of(second)
        if all(shares):
            return shares[0] == shares[1]
        if shares[0]:
            first = self._as_number(shares[0], second)
        elif shares[1]:
            second = self._as_number(shares[1], first)
        if (amount := read_amount(first)) and (other := read_amount(second)):
            return same_amount(amount, other, lambda: self._scales)
        if _normal_text(first) == _normal_text(second) and bool(amount) == bool(
            read_amount(second)
        ):
            return True
        return self._same_but_for_a_note(first, second, same_amount)

    def _as_number(self, share: tuple[int, int], other: str) -> str:
        """Spell "3 out of 4" as 3 beside a count, and otherwise as 3/4."""
        is_count = not self.question.wants_share and not re.search(r"[./%]|percent", other)
        amount = read_amount(other)
        is_whole = amount is not None and amount.value == amount.value.to_integral()
        return str(share[0]) if is_count and is_whole else f"{share[0]}/{share[1]}"

    def _same_but_for_a_note(self, first: str, second: str, same_amount: _SameAmount) -> bool:
        """Whether one only adds a note, as "Italy (ITA)" does, that tells no two cells apart."""
        notes = NOTED.fullmatch(first), NOTED.fullmatch(second)
        noted = notes[0] or notes[1]
        if not noted or all(notes) or self.cells.is_ambiguous(noted["head"]):
            return False
        first, second = (noted["head"], second) if notes[0] else (first, noted["head"])
        return self._same_part(first, second, same_amount)


@cache
def _is_kept(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMNS"


def _normal_text(text: str) -> str:
    """Without case, accents, spacing, a leading "the" and punctuation that means nothing."""
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN))).casefold()
    text = re.sub(r"(?<=\d) ?([:/-]) ?(?=\d)", r"\1", re.sub(r"^[\s\"“]*the ", "", text.strip()))
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text).replace("<=", "≤").replace(">=", "≥")
    meaningful = {match.end() - 1 for match in _MEANINGFUL.finditer(text)}
    kept = "".join(c if _is_kept(c) or at in meaningful else " " for at, c in enumerate(text))
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(kept.split())) or text
