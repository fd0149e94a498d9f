"""Pick the answer out of a sentence, in a reply that marks none or marks a whole sentence."""

import re

from dre.answers.amounts import FILLER, read_amount
from dre.answers.cell_texts import CellTexts, Named
from dre.answers.markup import tidy
from dre.answers.parts import VERB, bare_value, is_value, split_parts, without_clause
from dre.answers.prose import sentences_of
from dre.answers.question import Question
from dre.answers.units import is_known_unit
from dre.text.dates import find_dates
from dre.text.numbers import NUMBER, NUMBER_WORDS, SCALES

_EMPHASIS = re.compile(r"\*\*([^*\n]+)\*\*|\"([^\"\n]+)\"|“([^”\n]+)”")
_NUMBER = re.compile(
    rf"(?<![A-Za-z\d.])(?P<number>(?:\d+ )?\d+/\d+\b|\d+(?::\d\d)+(?:\.\d+)?|{NUMBER}(?![A-Za-z\d])"
    rf"|\b(?:{'|'.join(NUMBER_WORDS)})\b(?!-))(?= (?P<unit>[a-z]+)\b|)"
)
_DECLINING = re.compile(
    r"(?i)(?:sorry|i(?:'m| am)? (?:cannot|can't|unable|do not know|don't know))\b"
)
_FRAME = re.compile(
    r"(?i)^(?:(?:it|that)(?:['’]s| would be)|definitely|clearly|probably|only|so),? |!$"
)
_CONTRAST = re.compile(r"^(?:Compared|Unlike|Although|While|Besides|Ahead of|Apart from) [^,]+, ")
_COUNT = re.compile(rf"(?i)there (?:are|were|is|was) (\d+|{'|'.join(NUMBER_WORDS)}) [^:]*: ")
_TURN = re.compile(r", (?:so|hence|therefore),? |\bnot [^,.]{1,60},? but ")  # before a conclusion
_NEGATED = re.compile(r"(?i)\b(?:not|never|neither)\b|n't\b")
_MAX_PHRASE_WORDS = 4


def core_answer(text: str, question: Question, cells: CellTexts, *, is_marked: bool) -> str:
    """The words that answer the question: `text` itself, unless it is a sentence."""
    if is_marked and text not in cells:
        text = next(iter(sentences_of(text)), "") if "\n" not in text else text
    plain = tidy(text)
    if plain in cells or question.wants_explanation:
        return plain
    if _DECLINING.match(plain) or plain.endswith(":"):
        return ""
    if (name := _FRAME.sub("", plain)) in cells:
        return name
    if reply := re.match(r"(?i)(yes|no)(?:, |\. (?!\d))", plain):
        return reply[1]
    if (count := _COUNT.match(plain)) and "how many" in question and count[1] not in question:
        return count[1]
    plain = without_clause(plain, cells)
    if read_amount(result := tidy(re.split("(?<![<>!])[=≈]", plain)[-1])):
        plain = result
    if read_amount(plain):
        return _without_echo(plain, question, is_prose=False)
    if name := _only_name(text, question, cells, is_marked=is_marked):
        return name
    if _is_phrase(plain, question, cells, is_marked=is_marked):
        return plain
    core = _stressed(text, question, cells) or _from_sentence(plain, question, cells)
    is_amount = read_amount(core) and core not in cells
    return _without_echo(core, question, is_prose=True) if is_amount else core


def _without_echo(amount: str, question: Question, *, is_prose: bool) -> str:
    """Drop the "players" of "5 players" if the question asks how many players.

    In prose, whatever is counted goes, and only a unit of measure stays.
    """
    amount = FILLER.sub("", amount)
    number, _, unit = amount.partition(" ")
    if not re.fullmatch("[A-Za-z ]+", unit) or unit.partition(" ")[0].lower() in SCALES:
        return amount
    is_counted = is_prose and "how many" in question and not is_known_unit(unit)
    is_echo = is_counted or f"many {unit.lower()}" in question.text
    return number if is_echo and number[-1].isdigit() else amount


def _only_name(text: str, question: Question, cells: CellTexts, *, is_marked: bool) -> str:
    """The one cell in a few words that add nothing to it: "the Cedar depot", "Cedar wins."."""
    plain = tidy(text)
    if question.wants_number or len(plain.split()) > 2 * _MAX_PHRASE_WORDS:
        return ""
    names = [each.text for each in cells.named_in(plain) if each.columns]
    if len(names) != 1 or read_amount(names[0]) or _NEGATED.search(plain):
        return ""
    rest = plain.replace(names[0], " ")
    is_sentence = not is_marked and re.search(r"[.!]\W*$|: ", text) and names[0] not in question
    if is_sentence and not re.search(r"\d|\bor\b|\b[A-Z][a-z]+\b(?!['’:])", _FRAME.sub("", rest)):
        return names[0]
    words = set(re.findall(r"\w+", rest.casefold())) - {"the"}
    return names[0] if len(words) == 1 and question.asked_for(words) else ""


def _is_phrase(plain: str, question: Question, cells: CellTexts, *, is_marked: bool) -> bool:
    """Whether the text is an answer as it stands, and no sentence."""
    parts = [bare_value(part, question, cells) for part in split_parts(plain, cells)]
    if all(is_value(part, cells) for part in parts):
        return True
    if VERB.search(plain) or (not is_marked and len(plain.split()) > _MAX_PHRASE_WORDS):
        return False
    if plain.isascii() or " " in plain:
        # "Cedar shipped the most" has a verb that we do not list, after its subject.
        subject = next((each.text for each in cells.named_in(plain) if each.columns), "")
        rest = plain.partition(subject)[2] if subject else ""
        is_predicate = re.match(r" [a-z]+(?:ed|s)\b.* (?:the|most|least|more|less|\d)", rest)
        return not is_predicate and not (
            re.match(" (?!or |and )[a-z]+ ", rest) and question.overlap(rest)
        )
    return is_marked or not cells.named_in(plain)


def _stressed(text: str, question: Question, cells: CellTexts) -> str:
    spans = [tidy(match[match.lastindex or 0]) for match in _EMPHASIS.finditer(text)]
    new = [
        span
        for span in spans
        if span.casefold() not in question.text
        and span[-1:] != ":"
        and not re.search(rf"{re.escape(span)}\W{{1,2}}(?::| ?column\b)", text)
    ]
    if question.wants_entity:
        new = [span for span in new if not read_amount(span)] or new
    elif question.wants_number:
        new = [span for span in new if _NUMBER.search(span)][-1:]
    return ", ".join(new if all(span in cells for span in new) else new[-1:])


def _from_sentence(plain: str, question: Question, cells: CellTexts) -> str:
    plain = _CONTRAST.sub("", plain)
    if turn := _TURN.search(plain):
        names = [each.text for each in cells.named_in(plain[turn.end() :]) if each.columns]
        if len(names) == 1 and question.wants_entity and plain[turn.end() :].startswith(names[0]):
            return plain if _NEGATED.search(plain[turn.end() :]) else names[0]
    *lead, complement = (tidy(piece) for piece in VERB.split(plain))
    complement = without_clause(complement, cells)
    numbers = [each for each in _NUMBER.finditer(plain) if each["number"] not in question]
    is_new = not numbers or any(each["number"] in complement for each in numbers)
    is_number = is_new and read_amount(complement) is not None
    name = _asked_name(plain, complement, question, cells)
    if lead and (complement in cells or is_number) and not (is_number and name):
        return complement
    listed = split_parts(complement, cells) if lead else []
    if len(listed) > 1 and all(is_value(part, cells) for part in listed) and not name:
        return complement
    if numbers and question.wants_number:
        return _with_unit(next((n for n in numbers if n["number"] in complement), numbers[0]))
    if (dates := find_dates(plain)) and question.wants_date:
        return plain[dates[-1].start : dates[-1].end]
    if name or (name := _any_name(plain, complement, question, cells)):
        # "Cedar did not ship the most" names a cell, and does not answer with it.
        is_denied = _NEGATED.search(plain.split(",")[0]) and not _NEGATED.search(question.text)
        return plain if is_denied else name
    if question.wants_entity and (named := [n for n in cells.named_in(plain) if n.columns]):
        return named[0].text  # the question named it too
    return _with_unit(numbers[-1]) if numbers else complement or plain


def _with_unit(match: re.Match[str]) -> str:
    unit = match["unit"] or ""
    return f"{match['number']} {unit}" if is_known_unit(unit) else match["number"]


def _asked_name(plain: str, complement: str, question: Question, cells: CellTexts) -> str:
    """The cell that the sentence names, if the question asks for a name or for its column."""
    named = cells.named_in(plain)
    asked = question.asked_for({column for each in named for column in each.columns})
    in_column = [each for each in named if not each.columns.isdisjoint(asked)]
    if name := _choose(in_column, plain, complement, question):
        return "" if question.wants_number else name
    return _any_name(plain, complement, question, cells) if question.wants_entity else ""


def _any_name(plain: str, complement: str, question: Question, cells: CellTexts) -> str:
    named = [each for each in cells.named_in(plain) if each.columns and not read_amount(each.text)]
    return _choose(named, plain, complement, question)


def _choose(named: list[Named], plain: str, complement: str, question: Question) -> str:
    names = list(dict.fromkeys(each.text for each in named))
    if " or " in question.text:  # "Which is deeper, A or B?" "A is deeper than B."
        names = [name for name in names if name in question] or names
        return complement if complement in names else "".join(names[:1])
    names = [name for name in names if name not in question]
    if not names:
        return ""
    # The first name, after the verb if one stands there, with those that it is listed with.
    first = names[0] if plain.startswith(names[0]) and "where" not in question else None
    first = first or next((name for name in names if name in complement), names[0])
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    more = rf"['\"]?, ['\"]?(?:{name})"
    listed = re.search(
        rf"{re.escape(first)}(?:(?:{more})*,? and (?:{name})|(?:{more}){{2,}})?", plain
    )
    return re.sub(r"['\"], ['\"]", ", ", listed[0]) if listed else first
