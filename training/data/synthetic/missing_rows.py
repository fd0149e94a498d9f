"""The errors that take a row away. The twins have the same text, and differ only in the table."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from dre.judges import Case
from dre.judges.cells.index import TableIndex
from training.data.examples import Example, Pair
from training.data.synthetic import reasons
from training.data.synthetic.passages import Passage, RowList

_MARKER = re.compile(r"(?im)^([\s*•(-]*(?:row |index )?)(\d{1,6})(?=\**[.):]\**\s)")
_MOST_TRIES = 4  # each reads the response again


def remove_row(passage: Passage, rng: random.Random) -> Iterator[Pair]:
    """The table loses a row that the segment cites. The twin's table loses one that it does not."""
    index, before, segment = passage.index, passage.before, passage.segment
    spare = sorted(index.rows - index.totals - passage.rows_named())
    earlier = passage.rows_named(outside=(0, len(segment)))
    firsts = {
        anchor.row: anchor for anchor in reversed(passage.anchors) if anchor.row not in earlier
    }
    if not spare or not firsts or passage.lists:
        return
    anchor = rng.choice(list(firsts.values()))
    twin = _reread(passage, rng.choice(spare), segment)
    if twin.findings or len(twin.anchors) != len(passage.anchors):
        return
    lines = reasons.checks_until(passage, anchor)
    lines.append(reasons.check(passage, anchor, anchor.said, is_gone=True))
    case, clean = _without(passage.case, anchor.row), reasons.all_is_right(passage, anchor)
    yield (
        Example(case, before, segment, passage.last, "incorrect_citation", "\n".join(lines)),
        Example(twin.case, before, segment, passage.last, "clean", "\n".join(clean)),
    )


def remove_listed_row(passage: Passage, rng: random.Random) -> Iterator[Pair]:
    """A list loses an item. The twin's table loses that row too, so its list is whole."""
    choices = [(each, at) for each in passage.lists for at in range(len(each.items))]
    for listed, at in rng.sample(choices, min(len(choices), _MOST_TRIES)):
        item = listed.items[at]
        segment = _without_item(passage.segment, listed, at)
        if segment is None or item.row in passage.rows_named(outside=(item.start, item.end)):
            continue
        faulty, twin = _reread(passage, None, segment), _reread(passage, item.row, segment)
        # Only a list that sets out to be whole can omit a row, and `cells` is strict about that.
        missed = [(f.kind, {row for row, _ in f.cells}) for f in faulty.findings]
        if missed != [("omitted_information", {item.row})] or twin.findings:
            continue
        rest = replace(listed, items=[each for each in listed.items if each is not item])
        lines = reasons.checks_until(faulty, None)
        omitted = "\n".join([*lines, reasons.roll_call(passage, listed, item.row)])
        clean = "\n".join([*lines, reasons.roll_call(passage, rest)])
        yield (
            Example(
                faulty.case, faulty.before, segment, faulty.last, "omitted_information", omitted
            ),
            Example(twin.case, twin.before, segment, twin.last, "clean", clean),
        )


def renumbered(text: str) -> str:
    """The lines' numbers in order from the first one's, so that no gap shows."""
    numbers = [int(marker[2]) for marker in _MARKER.finditer(text)]
    if not numbers or numbers[0] > 1:  # then they are cells or true positions, not a count
        return text
    following = iter(range(numbers[0], numbers[0] + len(numbers)))
    return _MARKER.sub(lambda marker: f"{marker[1]}{next(following)}", text)


def _without_item(segment: str, listed: RowList, at: int) -> str | None:
    items = listed.items
    if listed.is_inline:
        # The last two are joined by "and", which must stay.
        is_before_last_two = at + 2 < len(items)
        return (
            segment[: items[at].start] + segment[items[at + 1].start :]
            if is_before_last_two
            else None
        )
    if at + 1 < len(items):
        cut = items[at].start, items[at + 1].start
    elif segment[items[-2].end : items[-1].start].strip():
        return None  # items of several lines, and no telling where the last one ends
    else:
        cut = items[-2].end, items[-1].end
    start, end = items[0].start, items[-1].end
    body = segment[start : cut[0]] + segment[cut[1] : end]
    if at == 0 and (first := _MARKER.match(segment[start:end])):
        body = _MARKER.sub(lambda marker: marker[1] + first[2], body, count=1)
    return segment[:start] + renumbered(body) + segment[end:]


def _reread(passage: Passage, lost_row: int | None, segment: str) -> Passage:
    case = passage.case if lost_row is None else _without(passage.case, lost_row)
    index = passage.index if lost_row is None else TableIndex(case.table)
    return Passage(case, index, passage.before, segment, passage.last)


def _without(case: Case, row: int) -> Case:
    rows = case.table.rows[:row] + case.table.rows[row + 1 :]
    return replace(case, table=case.table.model_copy(update={"rows": rows}))
