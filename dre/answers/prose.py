"""Find the sentence of a reply that gives its answer."""

import re
from itertools import pairwise

from dre.answers.markup import CODE_BLOCK
from dre.answers.question import Question
from dre.text.sentences import sentence_starts

_FULL_STOP = re.compile(r"[.。]\W*\Z")
_PLEASANTRY = re.compile(
    r"(?i)\W*(?:let me know|i hope|hope th(?:is|at)|is there anything|note\b|would you like|if you)"
)
_CONCLUDING = re.compile(r"(?i)\W*(?:therefore|thus|so|hence|in (?:conclusion|summary|short))\b")
_PLANNING = re.compile(r"(?:To [a-z]+|First,|Let's|Let me|We need)\s")
_MAX_LINE_CHARACTERS = 2000


def sentences_of(line: str) -> list[str]:
    """The line's sentences. Titles hold "!" and "?", so only a full stop ends one here."""
    starts = [at for at in sentence_starts(line) if _FULL_STOP.search(line, max(0, at - 9), at)]
    starts = [at for at in starts if not line[at : at + 1].islower()]
    if re.match(r"No\. \d", line):
        starts = starts[1:]
    pieces = (line[start:end].strip() for start, end in pairwise([0, *starts, len(line)]))
    return [piece for piece in pieces if piece]


def prose_lines(text: str) -> list[str]:
    """The lines that say something, without code and closing pleasantries."""
    lines = CODE_BLOCK.sub("", text).split("\n")
    return [line for line in lines if re.search(r"\w", line) and not _PLEASANTRY.match(line)]


def answering_sentence(text: str, question: Question) -> str:
    """Of the last line's sentences, the conclusion, or else the one most like the question."""
    line = "".join(prose_lines(text)[-1:])[-_MAX_LINE_CHARACTERS:]
    line = re.sub(r"^\s*(?:[-*•]|\d{1,2}[.)]) +(?=\S)", "", line)
    sentences = [each for each in sentences_of(line) if not _PLEASANTRY.match(each)]
    return max(
        reversed(sentences),
        key=lambda each: (
            not _PLANNING.match(each),
            bool(_CONCLUDING.match(each)),
            question.overlap(each),
        ),
        default="",
    )
