"""The matching rules of WikiTableQuestions' evaluator. HiTab's shares its normal form."""

import math
import re
import unicodedata
from typing import NamedTuple

from dre.text.dates import parse_date
from dre.text.numbers import parse_quantity

_PLAIN_PUNCTUATION = str.maketrans("‘’´`“”‐‑‒–—−", "''''\"\"------")
_TRAILING_NOTE = re.compile(r"(?:(?<!^)\[[^\]]*\]|\[\d+\]|[•♦†‡*#+]|(?<!^) \([^)]*\))$")
_ISO_DATE = re.compile(r"(\d{1,4}|xx|xxxx)-(\d\d?|xx)-(\d\d?|xx)")

_Day = tuple[int | None, int | None, int | None]


class _Item(NamedTuple):
    text: str
    meaning: float | _Day | None

    def matches(self, other: "_Item") -> bool:
        if self.text == other.text:
            return True
        if isinstance(self.meaning, float) and isinstance(other.meaning, float):
            return abs(self.meaning - other.meaning) < 1e-6
        return self.meaning is not None and self.meaning == other.meaning


def _normalize(text: str) -> str:
    """Without accents, case, outer quotes, a final full stop or trailing notes in brackets."""
    letters = unicodedata.normalize("NFKD", text)
    text = "".join(c for c in letters if unicodedata.category(c) != "Mn")
    text = text.translate(_PLAIN_PUNCTUATION)
    while True:
        shorter = _TRAILING_NOTE.sub("", text.strip()).strip()
        if re.fullmatch(r'"[^"]*"', shorter):
            shorter = shorter[1:-1]
        if shorter == text:
            return " ".join(text.removesuffix(".").lower().split())
        text = shorter


def wtq_match(answer: list[str], gold: list[str], canonical: list[str] | None) -> bool:
    """Equal as sets, where two items are equal as text, as numbers or as dates."""
    if canonical is None or len(canonical) != len(gold):
        canonical = [_canonical_form(part) for part in gold]
    targets = _distinct(gold, canonical)
    # Splitting is our step, not the evaluator's, so the unsplit answer may match too.
    for parts in (answer, [", ".join(answer)]):
        given = _distinct(parts, parts)
        if len(given) == len(targets) and all(any(map(t.matches, given)) for t in targets):
            return True
    return False


def hitab_match(answer: list[str], gold: list[str]) -> bool:
    """The same parts in the same order, as numbers within 1e-5 or as normalised text."""
    if len(gold) == 1:
        answer = [", ".join(answer)]
    return len(answer) == len(gold) and all(map(_same_hitab_part, answer, gold))


def _same_hitab_part(given: str, gold: str) -> bool:
    first, second = (_float(re.sub(r"^\(|[%)]$|,", "", text.strip())) for text in (given, gold))
    if first is not None and second is not None:
        return abs(first - second) < 1e-5
    return _normalize(given) == _normalize(gold)


def _distinct(texts: list[str], forms: list[str]) -> list[_Item]:
    items = (_Item(_normalize(t), _meaning(form)) for t, form in zip(texts, forms, strict=True))
    return list(
        {item.text if item.meaning is None else item.meaning: item for item in items}.values()
    )


def _meaning(form: str) -> float | _Day | None:
    if not (date := _ISO_DATE.fullmatch(form.lower())):
        return _float(form)
    year, month, day = (int(part) if part.isdigit() else None for part in date.groups())
    if month is None and day is None:
        return None if year is None else float(year)
    is_real = (month is None or 1 <= month <= 12) and (day is None or 1 <= day <= 31)
    return (year, month, day) if is_real else None


def _float(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def _canonical_form(gold: str) -> str:
    """Stands in for the dataset's tagged form, in records that lack it."""
    if date := parse_date(gold):
        return "-".join(str(part or "xx") for part in date)
    quantity = parse_quantity(gold)
    if quantity and " " not in quantity.unit:
        return str(quantity.value.scaleb(quantity.scale))
    return gold
