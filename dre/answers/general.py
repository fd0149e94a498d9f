"""The metric for datasets that have none for free text, and the spelling-free form of a part."""

import re
from decimal import Decimal

from dre.answers.claims import claim_verdict, is_bare_verdict
from dre.answers.wtq import normalize
from dre.text.dates import parse_date
from dre.text.numbers import Quantity, parse_quantity

_MOST_PLACES = 5  # FinQA rounds its executed answers to five


def canonical(part: str) -> str:
    """One spelling for all that mean the same: "1,000" and "1000.0"; "Yes" and "TRUE"."""
    if is_bare_verdict(part):
        return claim_verdict(part) or part
    if date := parse_date(part):
        return "-".join(str(field or "xx") for field in date)
    quantity = parse_quantity(part)
    # "3 goals" is a number with a unit, but "3 Doors Down" and "3M" are names.
    if quantity and (not quantity.unit or quantity.scale or re.search(r"\d%? [a-z]+$", part)):
        return f"{quantity.value.scaleb(quantity.scale).normalize() + 0:f}"
    text = normalize(part) + part[len(part.rstrip("+#")) :]  # "A+" is not "A"
    words = re.findall(r"[^\W_]+[+#]*", text)
    return " ".join(words[1:] if words[:1] == ["the"] and words[1:] else words) or text


def general_match(answer: list[str], gold: list[str], _canonical: list[str] | None) -> bool:
    """The same parts in any order, with numbers compared up to rounding and percent signs."""
    if len(answer) != len(gold):
        return _same_part(", ".join(answer), ", ".join(gold))
    return all(any(_same_part(given, part) for given in answer) for part in gold) and all(
        any(_same_part(given, part) for part in gold) for given in answer
    )


def _same_part(given: str, gold: str) -> bool:
    if canonical(given) == canonical(gold):
        return True
    first, second = (parse_quantity(_as_decimal(text)) for text in (given, gold))
    if not first or not second or (first.unit and second.unit and first.unit != second.unit):
        return False
    return _same_number(first, second)


def _as_decimal(text: str) -> str:
    fraction = re.fullmatch(r"(-?\d{1,9})/([1-9]\d{0,2})", text)
    return f"{int(fraction[1]) / int(fraction[2]):.6f}" if fraction else text


def _same_number(given: Quantity, gold: Quantity) -> bool:
    shifts = [0]
    if given.is_percent and not gold.is_percent:
        shifts.append(-2)
    if gold.is_percent and not given.is_percent:
        shifts.append(2)
    for shift in shifts:
        value = given.value.scaleb(shift)
        places = min(gold.places, _MOST_PLACES)
        # An answer may be rounder than the gold one, if it keeps three digits.
        if len(given.value.as_tuple().digits) >= 3 and given.places > 0:
            places = min(places, given.places - shift)
        # A short whole number is a count, and is not the rounding of anything.
        if (
            gold.places == 0
            and abs(gold.value) < 10
            and not gold.is_percent
            and not given.is_percent
        ):
            places = _MOST_PLACES
        if abs(value - gold.value) <= Decimal("0.5").scaleb(-places):
            return True
    return False
