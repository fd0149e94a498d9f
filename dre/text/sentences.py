"""The one sentence splitter."""

import re
from itertools import pairwise

_ABBREVIATIONS = """mr mrs ms dr prof st vs e.g i.e approx avg est inc ltd co corp fig jr sr mt ca
    cf jan feb mar apr jun jul aug sep sept oct nov dec mio mrd tsd bzw z.b nr тыс млн руб"""
_END = re.compile(r"""[.!?…]["'”’)\]*_]{0,3}[ \t]+|[。！？][”’）]?[ \t]*|\n[ \t]*""")
# A full stop that ends no sentence: after an abbreviation, an initial or a list's number.
_NO_END = re.compile(
    rf"(?:\b(?i:{'|'.join(map(re.escape, _ABBREVIATIONS.split()))})"
    r"|(?<![^\s.(*])[A-Z]|^[ \t*#]*\d{1,3})\Z",
    re.MULTILINE,
)
_NUMBERED = re.compile(r"\b[Nn]o\. \d")
_LOOK_BACK = 12


def sentence_starts(text: str) -> list[int]:
    """Where each sentence after the first begins. A line break always ends one."""
    return [match.end() for match in _END.finditer(text) if _ends_sentence(text, match)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence that is not blank, with the space after it."""
    borders = pairwise([0, *sentence_starts(text), len(text)])
    return [(start, end) for start, end in borders if text[start:end].strip()]


def opens_sentence(before: str) -> bool:
    """Whether a new sentence begins right after `before`."""
    return sentence_starts(before)[-1:] == [len(before)]


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    at = match.start()
    if not match[0].startswith(". "):
        return True
    if _NUMBERED.search(text, max(0, at - 2), match.end() + 1):
        return False
    return not _NO_END.search(text, max(0, at - _LOOK_BACK), at)
