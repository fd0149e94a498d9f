import re
from decimal import Decimal
from typing import NamedTuple

NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen "
        "fourteen fifteen sixteen seventeen eighteen nineteen twenty".split()
    )
}
ORDINAL_WORDS = {
    word: value
    for value, word in enumerate(
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(),
        start=1,
    )
}
SCALES = {"thousand": 3, "k": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}

_QUANTITY = re.compile(
    r"(?:about |approximately |[~≈] ?)?(?P<open>\()?(?P<sign>[-−–+])? ?(?:US)?[$€£¥]? ?"
    r"(?P<inner>[-−(])?(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:st|nd|rd|th)?"
    r"\)? ?(?P<percent>%|percent\b)?\)? ?(?P<unit>[^\W\d][^\d,;]{0,24})?",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    value: Decimal  # as written: 12 for "12%" and for "12 million"
    is_percent: bool
    unit: str

    @property
    def scale(self) -> int:
        return SCALES.get(self.unit.partition(" ")[0].removesuffix("s"), 0)

    @property
    def places(self) -> int:
        return -int(self.value.as_tuple().exponent)


def parse_quantity(text: str) -> Quantity | None:
    """The number, if the whole text is one: "-1,234.5", "(12)", "$3 million", "7%", "six"."""
    text = text.strip().removesuffix(".")
    if text.lower() in NUMBER_WORDS:
        return Quantity(Decimal(NUMBER_WORDS[text.lower()]), False, "")
    match = _QUANTITY.fullmatch(text) if len(text) < 60 else None
    if not match:
        return None
    value = Decimal(match["digits"].replace(",", ""))
    is_negative = match["open"] or match["inner"] or match["sign"] not in (None, "+")
    unit = (match["unit"] or "").strip().lower()
    return Quantity(value.copy_negate() if is_negative else value, bool(match["percent"]), unit)
