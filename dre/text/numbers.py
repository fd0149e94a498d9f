"""The one number parser: numbers in running text, and texts that are a number."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL)} | {
    f"{tens}-{_SMALL[unit]}" if unit else tens: 10 * place + unit
    for place, tens in enumerate(_TENS, 2)
    for unit in range(10)
}
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
    twentieth""".split()
ORDINAL_WORDS = {word: value for value, word in enumerate(_ORDINALS) if value} | {
    f"{tens}-{_ORDINALS[unit]}": 10 * place + unit
    for place, tens in enumerate(_TENS, 2)
    for unit in range(1, 10)
}
# In German, French, Spanish, Portuguese, Italian, Dutch, Polish and Russian. Those that are also
# everyday words of another language, such as "due" and "dos", are left out.
_OTHER_NUMBERS = """
    zwei deux dois duas twee dwa dwie два две двое
    drei trois tres três tre drie trzy три трое
    vier quatre cuatro quatro quattro cztery четыре
    fünf cinq cinco cinque vijf pięć пять
    sechs seis zes sześć шесть
    sieben siete sete sette zeven siedem семь
    acht huit ocho oito osiem восемь
    neun neuf nueve nove negen dziewięć девять
    zehn dix diez dieci tien dziesięć десять
"""
OTHER_NUMBER_WORDS = {
    word: value
    for value, spellings in enumerate(_OTHER_NUMBERS.strip().splitlines(), 2)
    for word in spellings.split()
} | dict(zip("两二三四五六七八九十", (2, *range(2, 11)), strict=True))

# Each scale's power of ten.
SCALES = {
    word: power
    for power, spellings in {
        3: "thousand,thousands,k,tsd,tausend,mil,mila,mille,milliers,migliaia,duizend,tys,тыс,"
        "тысяч,千,천",
        4: "万,萬,만",
        5: "lakh,lakhs",
        6: "million,millions,mn,mln,mio,millionen,millón,millones,milhão,milhões,milione,milioni,"
        "miljoen,milionów,млн,миллионов,миллиона,百万,백만",
        7: "crore,crores,千万",
        8: "亿,億,억",
        9: "billion,billions,bn,mrd,milliarde,milliarden,milliard,milliards,md,mds,mld,miliardo,"
        "miliardi,miljard,mil millones,bilhão,bilhões,млрд,十亿",
        12: "trillion,trillions,tn,billones,兆,万亿,조",
    }.items()
    for word in spellings.split(",")
}
_LETTER_SCALES = {"M": 6, "MM": 6, "B": 9}
_MONEY_SCALES = {"m": 6, "mm": 6, "b": 9, "T": 12}  # without a currency, metres and the like
CURRENCIES = "$€£¥₹₩₽"

_CJK_SCALES = "|".join(sorted((s for s in SCALES if s[0] > "\u3000"), key=len, reverse=True))
_WORD_SCALES = "|".join(sorted((s for s in SCALES if s[0] < "\u3000"), key=len, reverse=True))
_SEPARATOR = r"(?:,(?:\\!)?|\{,\}|\\,|['’\u00a0\u2009\u202f])"
_DIGITS = (
    r"(?:\d(?:\.\d+)?[eE][-+]?\d\d?\b"
    r"|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d{1,2}(?!\d)|\.\d{3}(?![.\d]))"  # 1.234,5 and 1.234.567
    r"|[1-9]\d?(?:,\d\d)+,\d{3}(?![,\d]\d)(?:\.\d+)?"  # 12,34,567
    rf"|[1-9]\d{{0,2}}(?:{_SEPARATOR}\d{{3}})+(?!\d)(?:\.\d+|(?<!,\d{{3}}),\d\d?(?!\d))?"
    r"|(?<![^\W_])(?<![#.:/])[1-9]\d{0,2}(?: \d{3}(?!\d|,\d{3}))+(?:[.,]\d+)?"  # 1 200
    r"|(?<!\d,)(?:0,\d+|\d{1,3},\d\d?|\d{4,6},\d\d?)(?![,.]?\d)"  # 12,5
    r"|\d{1,30}(?:\.\d{1,30})?"
    r"|(?<![\w.)])\.\d{1,30})"
)
_PERCENT = r" ?\\?[%％]| ?(?i:percent|per cent|prozent|por ciento|por cento|pour cent)\b"
_SCALE = (
    rf" ?(?:{_CJK_SCALES})(?![米克瓦卡])| ?(?i:{_WORD_SCALES})(?![^\W\d])"
    rf"|(?:MM|mm|[MBmbT])(?![^\W_]|[²³/])| M(?= ?[{CURRENCIES}])"
)
_SIGN = r"(?<![^\s(\[{:=|*,~≈→：（，为至])(?<!\d )[-−–+]|[−▲△]"
# One number as it is written. It has no groups, so that other patterns can hold it.
NUMBER = (
    rf"(?:{_SIGN})?(?:(?:US|[RCA])?[{CURRENCIES}] ?-?)?{_DIGITS}"
    rf"(?:[亿億억]\d[\d,]*[万만]|[万만]\d[\d,]{{2,4}}|{_PERCENT}|{_SCALE}|(?:st|nd|rd|th)\b)?"
)
_NUMBERS = re.compile(rf"(?=[-−–+▲△.\d{CURRENCIES}URCA]){NUMBER}")
_PARTS = re.compile(
    rf"(?P<sign>[-−–+▲△])?(?:(?:US|[RCA])?(?P<currency>[{CURRENCIES}]) ?(?P<inner>-)?)?"
    r"(?P<digits>[.\d](?:[^a-zA-Z%％\u0400-\u04ff\u3000-\ud7ff]*\d)?(?:[eE][-+]?\d+)?)(?P<suffix>.*)"
)


class Number(NamedTuple):
    """A number as it is written."""

    value: Decimal  # 12 for "12%" and for "12 million"
    sign: str = ""  # "-" or "+", if one is written
    is_percent: bool = False
    scale: int = 0  # the power of ten of its "million" or "万"
    currency: str = ""
    is_ordinal: bool = False
    separator: str = ""  # the lone "." or "," of 1.234, which some locales read the other way

    @property
    def places(self) -> int:
        return -int(self.value.as_tuple().exponent)

    @property
    def other_reading(self) -> Decimal:
        """The value where the comma is the decimal mark."""
        return self.value.scaleb({".": 3, ",": -3, "": 0}[self.separator])


def find_numbers(text: str) -> Iterator[tuple[int, int, Number]]:
    """Each number that is written in digits, with its start and end."""
    return ((*match.span(), read_number(match[0])) for match in _NUMBERS.finditer(text))


@lru_cache(maxsize=50_000)
def read_number(written: str) -> Number:
    """Read text that `NUMBER` matches."""
    parts = _PARTS.fullmatch(written)
    if parts is None:
        raise ValueError(f"{written!r} is not a number")
    value, separator = _read_digits(parts["digits"])
    suffix, currency = parts["suffix"].strip(), parts["currency"] or ""
    scale = SCALES.get(suffix.lower()) or _LETTER_SCALES.get(suffix, 0)
    if currency and not scale:
        scale = _MONEY_SCALES.get(suffix, 0)
    if suffix[:1] in SCALES and suffix[1:2].isdigit():  # 1万2,460 and 3億2,000万
        scale = SCALES.get(suffix[-1], 0)
        value = value * 10 ** (SCALES[suffix[0]] - scale) + int(re.sub(r"\D", "", suffix))
    sign = parts["sign"] or parts["inner"] or ""
    sign = sign if sign in ("", "+") else "-"
    is_percent = bool(re.fullmatch(_PERCENT, parts["suffix"]))
    is_ordinal = suffix in ("st", "nd", "rd", "th")
    value = value.copy_negate() if sign == "-" else value
    return Number(value, sign, is_percent, scale, currency, is_ordinal, separator)


def _read_digits(digits: str) -> tuple[Decimal, str]:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return Decimal(digits.replace(",", "")), digits[-4]
    if re.search(r",\d\d?$|^0,", digits):
        digits = digits.replace(".", "").replace(",", ".")
    elif digits.count(".") > 1:
        digits = digits.replace(".", "")
    return Decimal(re.sub(r"[^\d.eE+-]", "", digits)), ""


def is_year(number: Number) -> bool:
    is_bare = not (number.sign or number.is_percent or number.scale or number.currency)
    return is_bare and not number.separator and 1700 <= number.value <= 2100 and number.places == 0


class Quantity(NamedTuple):
    """A text that is one number, with its unit."""

    value: Decimal  # as written: 12 for "12%" and for "12 million"
    is_percent: bool
    unit: str  # in lower case, with any scale first: "million dollars"
    currency: str = ""

    @property
    def scale(self) -> int:
        return SCALES.get(self.unit.partition(" ")[0], 0)

    @property
    def places(self) -> int:
        return -int(self.value.as_tuple().exponent)


_SCALE_NAMES = {power: word for word, power in reversed(SCALES.items())}
_HEDGE = re.compile(r"^(?:about |approximately |[~≈] ?)", re.IGNORECASE)
_BRACKETED = re.compile(rf"([{CURRENCIES}]? ?)\( ?([^()]*\d) ?(%?) ?\)(.*)")
_FRACTION = re.compile(r"(-?)(?:(\d+) )?(\d+) ?[/⁄] ?([1-9]\d*)")
_UNIT = re.compile(
    rf"\.? ?(?P<currency>[{CURRENCIES}])? ?(?P<unit>(?:[^\W\d]|°)[^\d,;()]{{0,24}})?"
)


def parse_quantity(text: str) -> Quantity | None:
    """The number, if the whole text is one: "-1,234.5", "(12)", "$3 million", "7%", "six", "¾"."""
    text = _HEDGE.sub("", text.strip().removesuffix("."))
    if len(text) >= 60:
        return None
    if (spelled := NUMBER_WORDS.get(text.lower().replace(" ", "-"))) is not None:
        return Quantity(Decimal(spelled), False, "")
    if bracketed := _BRACKETED.fullmatch(text):
        text = "-" + "".join(bracketed.groups())
    text = re.sub(r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), text)
    text = re.sub(r"^([-−–+]) ", r"\1", text.strip())
    if fraction := _FRACTION.fullmatch(text):
        sign, whole, above, below = fraction.groups()
        value = int(whole or 0) + Decimal(above) / Decimal(below)
        return Quantity(-value if sign else value, False, "")
    match = _NUMBERS.match(text)
    rest = match and _UNIT.fullmatch(text, match.end())
    if not match or not rest:
        return None
    number = read_number(match[0])
    # A letter that is no scale here, such as the m of "5m", is a unit.
    letters = re.search(r"(?<=\d)(?:mm|[mbT])$", match[0])
    scale = _SCALE_NAMES.get(number.scale) or (letters[0] if letters else "")
    unit = f"{scale} {rest['unit'] or ''}".strip().lower()
    return Quantity(
        number.value, number.is_percent, unit, number.currency or rest["currency"] or ""
    )
