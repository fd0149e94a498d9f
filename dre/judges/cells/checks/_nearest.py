"""The single rows that a sentence, or the one before it, has named ahead of some value."""

from dre.judges.cells import cues
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence

_MOST_MENTIONS = 60


def named_before(sentence: Sentence, value: Mention, past: Past) -> list[tuple[str, int]]:
    """Each name with its row, the nearest first."""
    found = _names(sentence, value.start)
    if not found and past.sentences and sentence.words & cues.PRONOUNS:
        return _names(past.sentences[-1], past.sentences[-1].end)[::-1]
    return found


def _names(sentence: Sentence, end: int) -> list[tuple[str, int]]:
    return [
        (sentence.quote(each), min(rows))
        for each in reversed(sentence.mentions[:_MOST_MENTIONS])
        if each.kind == "name" and not each.is_weak and each.end <= end
        if len(rows := each.located.places.get(0) or each.located.rows) == 1
    ]
