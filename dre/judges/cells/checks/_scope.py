"""What a stretch of a sentence asks of the rows, and which of its words we could not read."""

import re
from dataclasses import dataclass, replace

from dre.judges.cells import cues
from dre.judges.cells.conditions import Condition, conditions_in, rows_meeting
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.tokens import word_key, words

FILLER = (
    cues.COMMON
    | cues.ROW_NOUNS
    | words("""
    listed list mention mentioned present appear appearing found included include contain show shown
    exist provided provide given specified available information anywhere such either explicitly
    directly give exactly among game match played held took place named called our belong
    corresponding matching dataset similar name
    specific actually even seem at instance occurrence reference related regarding detail else
    additional further anyone person team player
    表 格 中 里 的 没 有 不 在 未 出 现 存 数 据 记 录 关 于 列 信 息 找 到 其 他 并 属
""")
)

_HEAD = re.compile(
    r" (?:with|that|who|(?:is |are )?from|has|have)\b"
)  # "crews with…" are just rows


@dataclass(slots=True)
class Scope:
    values: list[Mention]
    conditions: list[Condition]
    free_columns: frozenset[int]  # named, but holding none of the values
    unread: set[str]
    has_stray_value: bool  # one that no cell holds, so that no row can fit

    @property
    def rows(self) -> Rows:
        return frozenset() if self.has_stray_value else rows_meeting(self.conditions)


def scope_of(sentence: Sentence, start: int, end: int, index: TableIndex) -> Scope:
    """`start` and `end` are offsets into the line."""
    mentions = [each for each in sentence.mentions if start <= each.start < end]
    tokens = [t for t in sentence.tokens[sentence.first : sentence.stop] if start <= t.start < end]
    own = sentence.words.intersection(token.key for token in tokens)
    part = replace(sentence, mentions=mentions, words=own)
    named = frozenset(column for each in mentions for column in each.exact or each.columns)
    found = conditions_in([part], index)
    # "At home to Lyon" means Lyon under Home, if there is such a column.
    placed = {each.label for each in found if each.column in named}
    conditions = [each for each in found if each.column in named or each.label not in placed]
    labels = {word_key(word) for each in conditions for word in each.label.split()}
    beside = {at for m in mentions if m.columns for at in range(m.first - 2, m.stop + 3)}
    values = [
        m
        for m in mentions
        if m.is_value and (not m.is_weak or (m.kind == "number" and m.first in beside))
    ]
    is_read = [any(c.label.endswith(sentence.quote(m)) for c in conditions) for m in values]
    used = {each.column for each in conditions}
    free = [
        m
        for m in mentions
        if m.kind == "column"
        and used.isdisjoint(m.columns)
        and not _HEAD.match(sentence.text, m.end)
    ]
    free_columns = frozenset(
        c for m in free if not FILLER.issuperset(m.keys) for c in m.exact or m.columns
    )
    return Scope(values, conditions, free_columns, own - FILLER - labels, not all(is_read))
