"""Cut a sentence where its subject or stance may change, and tell which parts assert something."""

import re
from dataclasses import dataclass, field

from dre.judges.cells import cues
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence

_LONG_SENTENCE = 8  # mentions
_CUES = cues.CONTRASTING | cues.SUPPOSING | cues.NEGATING | cues.SEPARATING
_REPORTERS = frozenset({"table", "data", "we", "i"})
_REPORTING = frozenset({"show", "list", "say", "see", "found"})
_SEEKING = frozenset({"look", "looking", "scan", "scanning", "how"})
_SEEKS = re.compile(
    r"(?: (?:each|every|the) \w+)? for (?:an?|any|(?:the )?(?:rows?|entry|entries))\b"
    r"| (?:many|much|often)\b"
)
_TURNING = _CUES | _REPORTING | _SEEKING
_DIVIDER = re.compile(r"[;；<≠]|(?<![-=])>")
_WITH = re.compile(r"(?: up)?(?: ,)? with\b")
_PAUSE = re.compile(r"[,(→–—]| - |\b(?:which|so)\b")
_ASIDE = re.compile(r"[(→–—]| - |->|\bso\b|, *(?:and )?$")


@dataclass(slots=True)
class Clause:
    sentence: Sentence
    mentions: list[Mention] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    is_asserted: bool = True
    is_negated: bool = False
    is_task: bool = False  # says what the response is about to do


def split_clauses(sentence: Sentence) -> list[Clause]:
    text, tokens = sentence.text, sentence.tokens
    starts = {mention.first: mention for mention in sentence.mentions}
    # In a long run of clauses, a question mark doubts only the last.
    is_plain = "?" not in sentence.ending or len(sentence.mentions) > _LONG_SENTENCE
    clauses = [Clause(sentence, is_asserted=is_plain)]
    at = sentence.first
    while at < sentence.stop:
        key, mention = tokens[at].key, starts.get(at)
        gap = text[tokens[at - 1].end : tokens[at].start] if at > sentence.first else " "
        turns_to_total = key == "total" and tokens[at - 1].key in ("the", "and")
        if (gap != " " and _DIVIDER.search(gap)) or (turns_to_total and clauses[-1].mentions):
            clauses.append(Clause(sentence, is_asserted=clauses[-1].is_asserted))
        elif clauses[-1].is_task and _ends_task(gap, key):
            clauses.append(Clause(sentence, is_asserted=is_plain))
        if mention and not (mention.is_weak and key in _CUES and _reads_as_word(sentence, mention)):
            clauses[-1].mentions.append(mention)
            at = mention.stop
            continue
        if key in _TURNING and (following := _turn(clauses[-1], at, is_plain)):
            clauses.append(following)
        clauses[-1].words.add(key)
        at += 1
    clauses[-1].is_asserted &= "?" not in sentence.ending
    return clauses


def _turn(clause: Clause, at: int, is_plain: bool) -> Clause | None:
    """The clause that a cue word opens. The word may also take back the clause before it."""
    sentence, key = clause.sentence, clause.sentence.tokens[at].key
    lead = ""
    if clause.mentions:
        lead = sentence.text[clause.mentions[-1].end : sentence.tokens[at].start]
    if key in cues.CONTRASTING:
        return Clause(sentence, is_asserted=is_plain)
    seeks = key in _SEEKING and _SEEKS.match(sentence.text, sentence.tokens[at].end) is not None
    if key in cues.SUPPOSING or seeks:
        # "X is 5, which matches the claim" asserts X; "X might be 5" does not.
        clause.is_asserted &= _PAUSE.search(lead) is not None
        is_task = (seeks or key in cues.TASKS) and sentence.words.isdisjoint(cues.DOUBTING)
        return Clause(sentence, is_asserted=False, is_task=is_task)
    if key in cues.NEGATING and not _is_numero(sentence, at):
        # "X is 5, not 6" asserts X; "X in 2006 is not listed" does not.
        if not _ASIDE.search(lead):
            clause.is_negated, clause.is_asserted = clause.is_asserted, False
        return Clause(sentence, is_asserted=False, is_negated=clause.is_negated)
    # "Ann was next with 5" is still about Ann.
    if key in cues.SEPARATING and not _WITH.match(sentence.text, sentence.tokens[at].end):
        return Clause(sentence, is_asserted=clause.is_asserted)
    if key in _REPORTING and at > sentence.first and sentence.tokens[at - 1].key in _REPORTERS:
        is_free = is_plain and sentence.words.isdisjoint(("if", "whether"))
        return Clause(sentence, is_asserted=is_free)
    return None


def _is_numero(sentence: Sentence, at: int) -> bool:
    """Whether this is the "no" of "episode no 30"."""
    tokens = sentence.tokens
    if tokens[at].key != "no" or at + 1 == sentence.stop:
        return False
    if (
        sentence.text.endswith(", ", 0, tokens[at].start)
        and tokens[at + 1].start == tokens[at].end + 1
    ):
        return False  # "again, no 30"
    return sentence.text[tokens[at + 1].start : tokens[at + 1].end].isdigit()


def _ends_task(gap: str, next_key: str) -> bool:
    """What follows "Checking the rows:" or "To find it, we…" is asserted again."""
    return ":" in gap or ("," in gap and next_key in ("we", "i", "the", "it", "there"))


def _reads_as_word(sentence: Sentence, mention: Mention) -> bool:
    """Whether a cue word that is also a cell, like "no", stands as a word of the sentence."""
    lead = sentence.text[max(mention.start - 4, 0) : mention.start]
    is_set_off = lead.endswith(('"', "'")) or lead.rstrip("* ").endswith((":", "=", "|"))
    is_capitalised = mention.first > sentence.first and sentence.text[mention.start].isupper()
    return not is_set_off and not (is_capitalised and mention.keys == ("none",))
