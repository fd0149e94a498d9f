"""Numbers that a sentence gives in words: "a steal", "a pair of goals"."""

from itertools import pairwise

from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.synonyms import OUTCOMES
from dre.judges.cells.tokens import Token

_GROUPS = {"pair": "2", "couple": "2", "brace": "2", "trio": "3", "dozen": "12"}
_LEADS = ("and", "with", "included", "including", "plus", "added", "adding", "had")
_ARTICLES = ("a", "an")
# After these the column is described, not counted: "a rating of 5", "a points lead".
_ENDS_COUNT = frozenset({"and", "in", "off", "over", "on", "to", "while", "as", "across", "during"})


def with_implied_counts(
    mentions: list[Mention], text: str, tokens: list[Token], index: TableIndex
) -> list[Mention]:
    """An article is a count only in a line that gives other counts."""
    found: list[Mention] = []
    has_count = any(
        first.kind == "number" and second.kind == "column" and first.stop == second.first
        for first, second in pairwise(mentions)
    )
    for mention in mentions:
        is_unit = mention.kind == "column" and mention.columns <= index.measures
        if is_unit and (count := _count_before(mention, text, tokens, has_count)):
            at, key = count
            while found and found[-1].stop > at:
                found.pop()
            token = tokens[at]
            located = index.locate((key,))
            found.append(
                Mention("number", at, mention.first, token.start, token.end, (key,), located)
            )
            found[-1].is_weak = True
        found.append(mention)
    return found


def _count_before(
    unit: Mention, text: str, tokens: list[Token], has_count: bool
) -> tuple[int, str] | None:
    keys = [token.key for token in tokens[max(unit.first - 2, 0) : unit.first]]
    if len(keys) < 2:
        return None
    if keys[1] == "of" and keys[0] in _GROUPS:
        return unit.first - 2, _GROUPS[keys[0]]
    ends = (
        unit.stop == len(tokens)
        or text[unit.end : tokens[unit.stop].start].strip()[:1] in (",", ".", ";")
        or tokens[unit.stop].key in _ENDS_COUNT
    )
    article = tokens[unit.first - 1].start
    is_in_series = keys[0] in _LEADS or text.endswith(", ", 0, article)
    has_count &= is_in_series and unit.keys[0] not in OUTCOMES
    is_singular = not text[unit.start : unit.end].endswith("s")
    return (
        (unit.first - 1, "1")
        if has_count and keys[1] in _ARTICLES and ends and is_singular
        else None
    )
