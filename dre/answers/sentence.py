"""Pick the answer out of a sentence, for responses that mark none or mark a whole sentence."""

import re

from dre.answers.extract import CODE_BLOCK, tidy
from dre.answers.parts import CellTexts
from dre.text.dates import find_dates
from dre.text.numbers import NUMBER_WORDS, parse_quantity

_SENTENCE_BREAK = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Mr|Dr|Jr|No|vs|Mt))(?<!\bMrs)(?<!\bInc)\.[\"*]{0,3}\s+(?=[A-Z(])|。"
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|won|scored|earned|finished|play(?:s|ed))\b:?"
)
_EMPHASIS = re.compile(r"\*\*([^*\n]+)\*\*|\"([^\"\n]+)\"|“([^”\n]+)”")
_NUMBER = re.compile(
    rf"(?<![\w.])-?[$€£]?\d(?:[\d,.:]*\d)?(?:%| (?:million|billion)\b|(?!\w))"
    rf"|\b(?:{'|'.join(NUMBER_WORDS)})\b"
)
_ASKS_FOR_NUMBER = re.compile(r"how (?:many|much|long)|number of|total|percent|average|difference")
_PLEASANTRY = re.compile(r"(?i)\W*(?:let me know|i hope|hope this|is there anything|note\b)")
_REASON = re.compile(r",? (?:because|since|as (?:it|they|he|she))\b|, (?:with|which|who|at)\b")
_DECLINING = re.compile(
    r"(?i)(?:sorry|i(?:'m| am)? (?:cannot|can't|unable|do not know|don't know))\b"
)
_SHORT_WORDS = 4


def last_sentence(text: str) -> str:
    lines = [line for line in CODE_BLOCK.sub("", text).split("\n") if re.search(r"\w", line)]
    closing = next((line for line in reversed(lines) if not _PLEASANTRY.match(line)), "")
    return next(filter(str.strip, reversed(_SENTENCE_BREAK.split(closing[-2000:]))), "")


def core_answer(text: str, question: str, cells: CellTexts, *, is_marked: bool) -> str:
    """The words that answer the question: `text` itself, unless it is a sentence."""
    if is_marked and text not in cells:
        text = _SENTENCE_BREAK.split(text)[0]
    plain = tidy(text)
    if _DECLINING.match(plain):
        return ""
    if is_marked and plain not in cells:
        head, result = tidy(_REASON.split(plain)[0]), tidy(plain.rpartition("=")[2])
        is_whole = head in cells or parse_quantity(head) or head.lower() in ("yes", "no")
        plain = head if is_whole else result if parse_quantity(result) else plain
    asked = question.casefold()
    if plain in cells:
        return plain
    if quantity := parse_quantity(plain):
        # "5 players", to "how many players", repeats the question's word.
        is_echo = quantity.unit and not quantity.scale and f"many {quantity.unit}" in asked
        return plain[: -len(quantity.unit)].strip() if is_echo else plain
    if reply := re.match(r"(?i)(yes|no)[,.] ", plain):
        return reply[1]
    is_phrase = is_marked or len(plain.split()) <= _SHORT_WORDS
    if is_phrase and not _VERB.search(plain):
        return plain

    stressed = [tidy(match[match.lastindex or 0]) for match in _EMPHASIS.finditer(text)]
    if new := [span for span in stressed if span.casefold() not in asked and span[-1:] != ":"]:
        return ", ".join(new) if all(span in cells for span in new) else new[-1]
    *lead, complement = (tidy(piece) for piece in _VERB.split(plain))
    if lead and (complement in cells or parse_quantity(complement)):
        return complement
    numbers = [n for n in _NUMBER.findall(plain) if not re.search(rf"\b{re.escape(n)}\b", asked)]
    if numbers and _ASKS_FOR_NUMBER.search(asked):
        return str(next((number for number in numbers if number in complement), numbers[0]))
    if (dates := find_dates(plain)) and re.search(r"when|date", asked):
        return plain[dates[-1].start : dates[-1].end]
    if named := cells.named_in(plain):
        unasked = [name for name in named if name.casefold() not in asked]
        if " or " in asked or not unasked:  # "Which is deeper, A or B?" "A is deeper than B."
            return named[-1] if complement in named else named[0]
        return ", ".join([name for name in unasked if name in complement] or unasked[:1])
    return str(numbers[-1]) if numbers else complement or plain
