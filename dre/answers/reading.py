"""Read the answer in what follows a response's reasoning. Gold is never consulted."""

import re

from dre.answers.amounts import read_amount
from dre.answers.cell_texts import CellTexts
from dre.answers.claims import concludes, is_bare_verdict, states_verdict, verdict_words
from dre.answers.extract import bullet_list, marked_answer
from dre.answers.json_reply import closing_json, json_answer
from dre.answers.markup import tidy
from dre.answers.parts import bare_value, is_value, split_parts
from dre.answers.prose import answering_sentence, prose_lines, sentences_of
from dre.answers.question import Question
from dre.answers.sentence import core_answer

_MAX_LIST_ITEMS = 500
_NUMBER_WITH_UNIT = re.compile(r"(\S*\d) [a-z ]+")


def read_answer(
    reply: str, question: Question, cells: CellTexts, *, keeps_units: bool
) -> list[list[str]]:
    """The answer's parts; then the marked text whole, since trimming and splitting are our steps.

    The list is empty if there is no answer. Without `keeps_units`, a number that is picked out of
    prose loses its unit, which an official metric would count against it.
    """
    marked = _marked(reply, question)
    if marked is None:
        marked = _closing_list(reply, question, cells)
    if isinstance(marked, list):
        parts, whole = marked if all(marked) else [], [marked]
    elif marked:
        parts = split_parts(core_answer(marked, question, cells, is_marked=True), cells)
        whole = [[marked]]
    elif verdict := _plain_verdict(reply, question):
        return [[verdict]]
    else:
        said = answering_sentence(reply, question)
        parts = split_parts(core_answer(said, question, cells, is_marked=False), cells)
        whole = [parts]
        if not keeps_units and parts != [tidy(said)]:
            parts = [_without_unit(part, cells) for part in parts]
    return [[bare_value(part, question, cells) for part in parts], *whole] if parts else []


def read_verdict(reply: str, question: Question) -> list[list[str]]:
    """The words that call a claim true, false or unverifiable."""
    marked = _marked(reply, question)
    if marked is not None:
        said = " ".join(marked) if isinstance(marked, list) else marked
        candidates = [said, *_opening_verdict(sentences_of(said))]
    else:
        sentences = _sentences(reply)
        candidates = [
            *filter(states_verdict, sentences[-1:]),
            *filter(is_bare_verdict, map(tidy, sentences[-1:])),
            *_opening_verdict(sentences),
            *filter(concludes, sentences[-1:]),
            *list(filter(states_verdict, sentences))[-1:],
        ]
    verdict = next(filter(None, (verdict_words(tidy(each)) for each in candidates)), None)
    return [[verdict]] if verdict else []


def read_description(reply: str) -> list[list[str]]:
    """The whole of an open-ended answer."""
    marked = marked_answer(reply)
    said = " ".join(marked) if isinstance(marked, list) else marked or reply.strip()
    return [[said]] if said else []


def _marked(reply: str, question: Question) -> str | list[str] | None:
    """An empty list is a JSON reply that gives no answer."""
    if marked := marked_answer(reply):
        return marked
    if (data := closing_json(reply)) is None:
        return None
    parts = [tidy(part) for part in json_answer(data, question)]
    return parts[0] if len(parts) == 1 else parts


def _closing_list(reply: str, question: Question, cells: CellTexts) -> list[str] | None:
    """The items of a list of values that ends the reply, after a line such as "They are:"."""
    lines = prose_lines(reply)[-_MAX_LIST_ITEMS:]
    lead = next((at for at in reversed(range(len(lines))) if not bullet_list([lines[at]])), -1)
    if lead >= 0 and not tidy(lines[lead]).endswith(":"):
        return None
    items = bullet_list(lines[lead + 1 :])
    are_values = all(is_value(bare_value(item, question, cells), cells) for item in items)
    return items if items and are_values else None


def _without_unit(part: str, cells: CellTexts) -> str:
    match, amount = _NUMBER_WITH_UNIT.fullmatch(part), read_amount(part)
    return match[1] if match and amount and not amount.scale and part not in cells else part


def _plain_verdict(reply: str, question: Question) -> str | None:
    """An unmarked "Yes, …" at the start, or "the statement is false" at the end."""
    sentences = _sentences(reply)
    if sentences and states_verdict(sentences[-1]):
        return verdict_words(tidy(sentences[-1]))
    return next(iter(_opening_verdict(sentences)), None) if question.wants_yes_or_no else None


def _opening_verdict(sentences: list[str]) -> list[str]:
    """The "Refuted" of "Refuted. The table shows…", if the text begins so."""
    openings = (tidy(re.split("[,:]", sentence)[0]) for sentence in sentences[:1])
    return [opening for opening in openings if is_bare_verdict(opening)]


def _sentences(reply: str) -> list[str]:
    return [sentence for line in prose_lines(reply) for sentence in sentences_of(line)]
