"""Cut a question's responses down to single passages, and its table to a few rows and columns.

A CPU can train only on short examples. An excerpt is a small case of its own, read again against
the small table, and not a long one with its end cut off.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dre.judges import Case
from dre.judges.cells.index import TableIndex
from training.data.synthetic.missing_rows import renumbered
from training.data.synthetic.passages import Passage, RowList
from training.recipes.recipe import Excerpts

_SENTENCE = re.compile(r"""\S(?:[^\n.!?]|[.!?](?!["'*]* +[A-Z]))*(?:[.!?]["'*]*)?""")
_LONGEST_CELL = 40
_MOST_CANDIDATES = 40


@dataclass(frozen=True)
class _Candidate:
    text: str
    rows: frozenset[int]
    columns: frozenset[int]


def excerpts(whole: list[Passage], limits: Excerpts, rng: random.Random) -> Iterator[Passage]:
    """Passages from one question's responses, all on the same small table."""
    height = rng.randint(3, limits.rows)
    lists = [text for p in whole for each in p.lists for text in _cut_list(p, each, height, rng)]
    sentences = sorted({text for p in whole for text in _citing_sentences(p, limits.characters)})
    rng.shuffle(sentences)
    texts = [text for text in lists if len(text) <= 2 * limits.characters][:1] + sentences

    chosen: list[str] = []
    rows, columns = frozenset[int](), frozenset[int]()
    for each in (_candidate(whole[0], text) for text in texts[:_MOST_CANDIDATES]):
        fits = each and len(rows | each.rows) <= height
        if each and fits and len(columns | each.columns) <= limits.columns:
            chosen.append(each.text)
            rows, columns = rows | each.rows, columns | each.columns
    if not chosen:
        return
    case = _cropped(whole[0], rows, columns, (height, limits.columns), rng)
    if any(len(cell) > _LONGEST_CELL for row in case.table.rows for cell in row):
        return
    index = TableIndex(case.table)
    for text in chosen:
        passage = Passage(case, index, "", text, last=True)
        if not passage.findings and _is_covered(passage) and (passage.anchors or passage.lists):
            yield passage


def _citing_sentences(passage: Passage, most: int) -> Iterator[str]:
    for sentence in _SENTENCE.finditer(passage.segment):
        cites = any(sentence.start() <= each.start < sentence.end() for each in passage.anchors)
        if cites and len(sentence[0]) <= most:
            yield sentence[0].strip()


def _cut_list(passage: Passage, listed: RowList, height: int, rng: random.Random) -> Iterator[str]:
    """The list's heading and a few of its items."""
    text, items = passage.segment, listed.items
    lines = text[: items[0].start].rstrip("\n *-").rsplit("\n", 1)[-1]
    heading = [each[0] for each in _SENTENCE.finditer(lines)][-1:]
    if listed.is_inline:
        yield from (
            each[0]
            for each in _SENTENCE.finditer(text)
            if each.start() <= items[0].start < each.end()
        )
    elif heading:
        first = rng.randint(0, max(len(items) - height, 0))
        # The first item's number, if it has one, starts the count again.
        kept = [text[each.start : each.end] for each in items[first : first + height]]
        if number := re.match(r"\W*(?:[Rr]ow )?[01](?=\**[.):])", text[items[0].start :]):
            kept[0] = re.sub(r"\W*(?:[Rr]ow )?\d+", lambda _: number[0], kept[0], count=1)
        yield "\n".join([*heading, renumbered("\n".join(kept))])


def _candidate(whole: Passage, text: str) -> _Candidate | None:
    alone = Passage(whole.case, whole.index, "", text, last=True)
    rows = {each.row for each in alone.anchors} | {i.row for e in alone.lists for i in e.items}
    columns = {each.column for each in alone.anchors}
    for _, mention in alone.mentions:
        places = (mention.located.whole or mention.located.places) if mention.is_value else {}
        homes = [column for column, found in places.items() if found & rows] or mention.columns
        if homes and columns.isdisjoint(homes) and (mention.columns or not mention.is_weak):
            columns.add(min(homes))
    return _Candidate(text, frozenset(rows), frozenset(columns)) if rows else None


def _cropped(
    whole: Passage,
    rows: frozenset[int],
    columns: frozenset[int],
    size: tuple[int, int],
    rng: random.Random,
) -> Case:
    table, index = whole.case.table, whole.index
    spare_rows = sorted(index.rows - rows)
    kept_rows = sorted([*rows, *rng.sample(spare_rows, min(size[0] - len(rows), len(spare_rows)))])
    # Columns like the cited ones make a mix-up possible; short ones keep the example short.
    are_numbers = not columns.isdisjoint(index.measures)
    spare_columns = sorted(
        set(range(len(table.header))) - columns,
        key=lambda c: (
            (c in index.measures) != are_numbers,
            sum(len(table.rows[row][c]) for row in kept_rows),
        ),
    )
    kept = sorted([*columns, *spare_columns[: size[1] - len(columns)]])
    cells = [[table.rows[row][column] for column in kept] for row in kept_rows]
    header = [index.column_name(column) for column in kept]
    small = table.model_copy(update={"title": None, "header": header, "rows": cells})
    return replace(whole.case, table=small, context="")


def _is_covered(passage: Passage) -> bool:
    """Whether the small table holds each value given. A row's number is of the large one."""
    return all(
        mention.kind != "row" and (mention.located.places or mention.is_weak or mention.columns)
        for _, mention in passage.mentions
    )
