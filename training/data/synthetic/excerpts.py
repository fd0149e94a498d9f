"""Cut a question's responses down to single passages, and its table to a few rows and columns.

A CPU can train only on short examples. An excerpt is a small case of its own, read again against
the small table, and not a long one with its end cut off.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from dre.grounding.mentions import Kind
from dre.judges import Case
from dre.tables import Table
from dre.text.sentences import sentence_spans
from training.data.synthetic.missing_rows import renumbered
from training.data.synthetic.sites import RowList, Sites
from training.recipes.recipe import Excerpts

_LONGEST_CELL = 40


@dataclass(frozen=True, order=True)
class _Candidate:
    text: str
    rows: tuple[int, ...]
    columns: tuple[int, ...]


def excerpts(whole: list[Sites], limits: Excerpts, rng: random.Random) -> Iterator[Sites]:
    """Passages from one question's responses, all on the same small table."""
    height = rng.randint(3, limits.rows)
    lists = [_cut_list(sites, each, height, rng) for sites in whole for each in sites.lists]
    sentences = sorted({each for sites in whole for each in _citing_sentences(sites)})
    rng.shuffle(sentences)
    candidates = [each for each in lists if len(each.text) <= 2 * limits.characters][:1]
    candidates += [each for each in sentences if len(each.text) <= limits.characters]

    chosen, rows, columns = list[str](), set[int](), set[int]()
    for each in candidates:
        more_rows, more_columns = rows | {*each.rows}, columns | {*each.columns}
        is_one_table = len(set(map(whole[0].index.table_of, more_rows))) == 1
        if is_one_table and len(more_rows) <= height and len(more_columns) <= limits.columns:
            chosen.append(each.text)
            rows, columns = more_rows, more_columns
    if not chosen:
        return
    table = _cropped(whole[0], rows, columns, (height, limits.columns), rng)
    if all(len(cell) <= _LONGEST_CELL for row in table.rows for cell in row):
        case = Case(table, whole[0].case.question)
        yield from filter(_is_covered, (Sites(case, "", text, last=True) for text in chosen))


def _citing_sentences(sites: Sites) -> Iterator[_Candidate]:
    for start, end in sentence_spans(sites.segment):
        if any(start <= each.citation.start < end for each in sites.anchors):
            yield _candidate(sites, sites.segment[start:end].strip(), start, end)


def _cut_list(sites: Sites, listed: RowList, height: int, rng: random.Random) -> _Candidate:
    """The list's heading and a few of its items, or the sentence of an inline one."""
    text, items, spans = sites.segment, listed.items, sentence_spans(sites.segment)
    if listed.is_inline:
        start, end = next(span for span in spans if span[1] > items[0].start)
        return _candidate(sites, text[start:end].strip(), start, end)
    heading = [text[start:end].strip() for start, end in spans if end <= items[0].start][-1:]
    kept = items[(first := rng.randint(0, max(len(items) - height, 0))) : first + height]
    lines = [text[each.start : each.end] for each in kept]
    # The first item's number, if it has one, starts the count again.
    if number := re.match(r"\W*(?:[Rr]ow )?[01](?=\**[.):])", text[items[0].start :]):
        lines[0] = re.sub(r"\W*(?:[Rr]ow )?\d+", lambda _: number[0], lines[0], count=1)
    cut = "\n".join([*heading, renumbered("\n".join(lines))])
    return _candidate(sites, cut, kept[0].start, kept[-1].end)


def _candidate(sites: Sites, text: str, start: int, end: int) -> _Candidate:
    cited = [each for each in sites.citations if start <= each.start < end]
    rows, columns = {each.row for each in cited}, {each.column for each in cited}
    return _Candidate(text, tuple(sorted(rows)), tuple(sorted(columns)))


def _cropped(
    whole: Sites, rows: set[int], columns: set[int], size: tuple[int, int], rng: random.Random
) -> Table:
    index, spare_rows = whole.index, sorted(whole.table_rows(min(rows)) - rows)
    kept_rows = sorted([*rows, *rng.sample(spare_rows, min(size[0] - len(rows), len(spare_rows)))])

    def is_numeric(column: int) -> bool:
        return index.entry_at(min(rows), column).number is not None

    # Columns like the cited ones make a mix-up possible; short ones keep the example short.
    are_numbers = any(map(is_numeric, columns))
    spare_columns = sorted(
        set(index.columns_of(index.table_of(min(rows)))) - columns,
        key=lambda c: (is_numeric(c) != are_numbers, sum(len(whole.cell(r, c)) for r in kept_rows)),
    )
    kept = sorted([*columns, *spare_columns[: size[1] - len(columns)]])
    cells = [[whole.cell(row, column) for column in kept] for row in kept_rows]
    return Table(header=list(map(index.column_name, kept)), rows=cells)


def _is_covered(sites: Sites) -> bool:
    """Whether the small table holds each value given. A row's number is of the large one."""
    if re.search(r"(?i)\brow #?\d", sites.segment):
        return False
    return all(
        each.matches or not each.is_value or (each.kind is Kind.NUMBER and len(each.key) < 2)
        for each in sites.mentions_in()
    )
