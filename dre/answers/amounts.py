"""Numbers in answers, with their bounds, units and scales, and when two are the same."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from dre.answers.units import Scales, is_known_unit, normal_unit
from dre.text.numbers import CURRENCIES, NUMBER_WORDS, ORDINAL_WORDS, parse_quantity

_MAX_PLACES = 5  # FinQA rounds its executed answers to five
_BOUNDS = {
    "≤": r"^(?:≤|<=|at most|up to|no more than) ?| (?:or|and) (?:less|fewer|under|below|younger)$",
    "≥": r"^(?:≥|>=|at least) ?|(?<=\d)\+| (?:or|and) (?:more|over|above|older|higher)$",
    "<": r"^(?:<|(?:less|fewer|lower) than|under|below) ?",
    ">": r"^(?:>|(?:more|greater|higher) than|over|above) ?",
}
_BOUND = re.compile("|".join(f"({form})" for form in _BOUNDS.values()), re.IGNORECASE)
FILLER = re.compile(
    r"(?i)^(?:(?:about|approx\w*\.?|roughly|around|exactly|only|just|clearly|a total of) )+"
)
_RISE, _FALL = "increase|rise|growth|gain", "decrease|decline|drop|fall|reduction"
_CHANGE = re.compile(
    rf"(?i)^(?:an? )?(?:({_RISE})|({_FALL}))d? (?:of|by) | (?:({_RISE})|({_FALL}))$"
)
_MOVED_UNIT = re.compile(r"([A-Z]{3}) ?(\d.*)|(.*\d) \((.+)\)")  # "USD 5" and "5 (km)"
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)$")
_RATE = re.compile(r"\b(?:per|an?|each) (\w+)$")
_DENOMINATORS = {"half": 2, "quarter": 4, "hundredth": 100}
_DENOMINATORS |= {word: n for word, n in ORDINAL_WORDS.items() if n > 2 and "-" not in word}
_WORDED_FRACTION = re.compile(
    r"(?i)(?:(?P<whole>[\w-]+) and )?(?:(?P<above>[a-z]+)[ -])?"
    rf"(?P<below>{'|'.join(_DENOMINATORS)})s?(?:(?: of)?(?: an?)?(?P<rest> .+))?"
)
_OUT_OF = re.compile(r"(?i)(?P<above>[\w,-]+) (?:out of|of|in)(?: the| every)? (?P<below>[\w,-]+)")
_SCALE_WORDS = ("thousand", "million", "billion", "trillion")
_GROUPS = {"dozen": 12, "hundred": 100}
_MULTIPLE = re.compile(rf"([A-Za-z-]+) ({'|'.join([*_GROUPS, *_SCALE_WORDS])})((?: [a-z]+s)?)")
_NO_UNIT = re.compile(
    r"\b(?:or|not|than|is|are|was|were|ha[sd]|have|for|at|from|on|to|the)\b|\bin "
)


class Amount(NamedTuple):
    value: Decimal  # as written: 12 for "12%" and for "12 million"
    scale: int = 0  # a power of ten
    unit: str = ""  # "%", a currency's symbol, "km", "win"
    bound: str = ""  # "<", "≤", ">" or "≥"
    direction: int = 0  # 1 for "a rise of 5", -1 for "a fall of 5"
    may_be_name: bool = False  # "3M" and "12B"
    per: str = ""  # "kg", for "$5 per kg"

    @property
    def is_money(self) -> bool:
        return self.unit.endswith(tuple(CURRENCIES))

    @property
    def places(self) -> int:
        return -int(self.value.as_tuple().exponent)

    @property
    def digits(self) -> int:
        return len(self.value.as_tuple().digits) if self.value else 0


def read_amount(text: str) -> Amount | None:
    """The amount, if the whole text is one. "3 goals" is; "3 Doors Down" and "12A" are names."""
    text, bound, direction = FILLER.sub("", text), "", 0
    if match := _BOUND.search(text):
        text, bound = _BOUND.sub("", text, count=1), list(_BOUNDS)[(match.lastindex or 1) - 1]
    if match := _CHANGE.search(text):
        text, direction = _CHANGE.sub("", text, count=1), 1 if match[1] or match[3] else -1
    if (moved := _MOVED_UNIT.fullmatch(text)) and is_known_unit(unit := moved[1] or moved[4]):
        text = f"{moved[2] or moved[3]} {unit}"
    is_ordinal = text.lower() in ORDINAL_WORDS or _ORDINAL.match(text) is not None
    if not (quantity := parse_quantity(_in_digits(text))):
        return None
    words = quantity.unit.partition(" ")[2] if quantity.scale else quantity.unit
    if words and not is_known_unit(words) and not _is_plain_unit(text[-len(words) - 1 :]):
        return None
    # The parser gives units in lower case, where "mW" and "MW" are one.
    unit = normal_unit(text[-len(words) :] if text.lower().endswith(words) and words else words)
    unit = unit or ("th" if is_ordinal else "")
    per = normal_unit(rate[1]) if (rate := _RATE.search(words)) else ""
    if quantity.is_percent or quantity.currency:
        dollar = re.search(r"\b[RCA]\$", text)  # not the US dollar
        unit = "%" if quantity.is_percent else dollar[0] if dollar else quantity.currency
    may_be_name = re.fullmatch(r"\d+[A-Za-z]", text) is not None
    return Amount(quantity.value, quantity.scale, unit, bound, direction, may_be_name, per)


def _in_digits(text: str) -> str:
    """Spell "third" as 3, "two hundred" as 200, "two thirds" as 2/3 and so on."""
    if text.lower() in ORDINAL_WORDS:
        return str(ORDINAL_WORDS[text.lower()])
    if (multiple := _MULTIPLE.fullmatch(text)) and (times := _count(multiple[1])):
        size = _GROUPS.get(multiple[2])
        return f"{times * size}{multiple[3]}" if size else f"{times} {multiple[2]}{multiple[3]}"
    if not (fraction := _WORDED_FRACTION.fullmatch(text)):
        return text
    below, rest = _DENOMINATORS[fraction["below"].lower()], fraction["rest"] or ""
    above = _count(fraction["above"] or "one" * (below == 2))
    whole = _count(fraction["whole"] or "0")
    # "Two thirds majority" and "Half Moon" are no amounts.
    if not above or whole is None or (rest and not (whole or rest.strip() in _SCALE_WORDS)):
        return text
    above += whole * below
    return f"{Decimal(above) / below}{rest}" if rest else f"{above}/{below}"


def _count(word: str) -> int | None:
    if re.fullmatch(r"\d{1,9}|\d{1,3}(?:,\d{3}){1,2}", word):
        return int(word.replace(",", ""))
    return 1 if word.lower() in ("a", "an") else NUMBER_WORDS.get(word.lower())


def is_mixed_fraction(text: str) -> bool:
    """Whether this is one amount like "two and a half", though it holds an "and"."""
    return _WORDED_FRACTION.fullmatch(text) is not None and _in_digits(text) != text


def read_out_of(text: str) -> tuple[int, int] | None:
    """The part and the whole of "3 out of 4", "three of the four crews" or "1 in 5"."""
    text = FILLER.sub("", text)
    if not (match := _OUT_OF.match(text)):
        return None
    part, whole, rest = _count(match["above"]), _count(match["below"]), text[match.end() :]
    if part is None or not whole or part > whole or (rest and not _is_plain_unit(rest)):
        return None
    is_year = " in " in match[0] and re.fullmatch(r"(?:1[89]|20)\d\d", match["below"])
    return None if is_year or rest.strip() in _SCALE_WORDS else (part, whole)


def _is_plain_unit(words: str) -> bool:
    """Whether the words after a number, with the character before them, are just its unit."""
    if not words.isascii() and " " not in words:
        return len(words) <= 4  # Chinese puts no space before a unit
    if words[0] != " " or _NO_UNIT.search(words):
        return False
    return words.count(" ") == 1 or not re.search(" [A-Z][a-z]", words)


def are_equal(first: Amount, second: Amount, scales: Callable[[], Scales]) -> bool:
    """Whether two amounts are the same, with no allowance for rounding."""
    return any(a.value == b.value for a, b in _aligned(first, second, scales))


def rounds_to(given: Amount, gold: Amount, scales: Callable[[], Scales]) -> bool:
    """Whether the amounts are the same, or one is a fair rounding of the other."""
    pairs = list(_aligned(given, gold, scales))
    # Datasets leave the scale out of their gold, even where the table names none.
    omits_scale = bool(given.scale) != bool(gold.scale) and not scales().declared
    is_measure = any(each.unit and not (each.is_money or each.scale) for each in (given, gold))
    if omits_scale and not (is_measure or given.may_be_name or gold.may_be_name):
        pairs += _aligned(given._replace(scale=gold.scale), gold, scales)
    for aligned, target in pairs:
        error = abs(aligned.value - target.value)
        # 0.5 is exact, and so is a count of 3; 0.14 and 5% may have been rounded.
        is_rounded = target.digits >= 2 or (gold.unit == "%" and target.digits)
        is_rounded = is_rounded or target.places >= (2 if aligned.value == given.value else 3)
        places = min(target.places, _MAX_PLACES) if is_rounded else _MAX_PLACES
        # An answer may be rounder than gold if it keeps three digits, or two decimals of a percent.
        if given.places > 0 and (given.digits >= 3 or (given.unit == "%" and given.places >= 2)):
            places = min(places, aligned.places)
        if error <= Decimal("0.5").scaleb(-places) and (target.value or not aligned.value):
            return True
    return False


def _aligned(
    first: Amount, second: Amount, scales: Callable[[], Scales]
) -> Iterator[tuple[Amount, Amount]]:
    """Each way to express `first` in the terms of `second`. None, if they cannot be the same."""
    if first.bound != second.bound or first.direction * second.direction < 0:
        return
    if any(a and b and a != b for a, b in ((first.unit, second.unit), (first.per, second.per))):
        return
    # "A fall of 5" answers both "what was the change?" and "how far did it fall?".
    signs = (1, -1) if first.direction + second.direction == -1 else (1,)
    if -1 in signs and min(first.value, second.value) >= 0:
        signs = (1,)
    for shift in _shifts(first, second, scales):
        for sign in signs:
            yield first._replace(value=first.value.scaleb(shift) * sign), second


def _shifts(first: Amount, second: Amount, scales: Callable[[], Scales]) -> set[int]:
    """The powers of ten that may lie between the numbers as they are written."""
    if "%" in (first.unit, second.unit):
        if first.scale or second.scale:
            return set()
        return {0, 2 * ((second.unit == "%") - (first.unit == "%"))}
    shifts = {first.scale - second.scale}
    if first.scale and not second.scale:
        shifts |= {first.scale - power for power in scales().declared}
        shifts |= {0} if scales().may_omit(first.value, first.scale) else set()
    elif second.scale and not first.scale:
        shifts = {-shift for shift in _shifts(second, first, scales)}
    elif not first.scale and first.is_money != second.is_money:
        # In a table of thousands, "$1,429,000" is the cell "1,429".
        sign = -1 if first.is_money else 1
        shifts |= {sign * power for power in scales().declared}
    return shifts
