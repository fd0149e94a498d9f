"""The errors that change a cited value: from another row, another column, or a slip of a digit."""

import random
import re
from collections.abc import Iterator

from dre.judges.cells.agreement import rounds_to
from dre.judges.cells.contents import content_of
from dre.judges.cells.tokens import is_year
from training.data.examples import Example, Pair
from training.data.synthetic import reasons
from training.data.synthetic.passages import Anchor, Passage

_NEIGHBOURS = 6
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


def mix_up_rows(passage: Passage, rng: random.Random) -> Iterator[Pair]:
    for anchor in _shuffled(passage.anchors, rng):
        others = passage.index.rows - passage.index.totals - anchor.rivals - {anchor.row}
        # Real slips mostly land on a neighbour.
        near = sorted(others, key=lambda row: (abs(row - anchor.row), row))[:_NEIGHBOURS]
        for row in rng.sample(near, len(near)):
            if _are_alike(
                passage.cell(row, anchor.column), passage.cell(anchor.row, anchor.column)
            ):
                yield from _taken_from(passage, anchor, row, anchor.column)


def mix_up_columns(passage: Passage, rng: random.Random) -> Iterator[Pair]:
    width = len(passage.case.table.header)
    for anchor in _shuffled(passage.anchors, rng):
        for column in rng.sample(range(width), width) if anchor.names_column else ():
            if column != anchor.column and _could_be_confused(passage, anchor, column):
                yield from _taken_from(passage, anchor, anchor.row, column)


def near_miss(passage: Passage, rng: random.Random) -> Iterator[Pair]:
    for anchor in _shuffled(passage.anchors, rng):
        slips = _slips(anchor.said) if _NUMBER.fullmatch(anchor.said) else []
        for wrong in rng.sample(slips, len(slips)):
            if content_of(wrong).keys[0] not in passage.index.terms:
                yield from _replaced(passage, anchor, wrong, {})


def _shuffled(anchors: list[Anchor], rng: random.Random) -> list[Anchor]:
    return rng.sample(anchors, len(anchors))


def _slips(number: str) -> list[str]:
    """The first digit and the closing zeros stay: a changed one would show without the table."""
    digits = [at for at, each in enumerate(number.rstrip("0,.")) if each.isdigit()]
    significant = [at for at in digits if number[: at + 1].strip("0,.")]
    places = significant[-1:] if is_year(number) and number[-1] != "0" else significant[1:]
    if len(significant) < 2 or (is_year(number) and number[-1] == "0"):
        return []
    slips = [number[:at] + digit + number[at + 1 :] for at in places for digit in "0123456789"]
    slips += [
        number[:at] + number[at + 1] + number[at] + number[at + 2 :]
        for at in places
        if at + 1 in places
    ]
    return [slip for slip in slips if slip != number and slip[significant[-1]] != "0"]


def _are_alike(first: str, second: str) -> bool:
    ours, theirs = content_of(first), content_of(second)
    if not ours.keys or "\n" in first or "\\n" in first:
        return False
    return (ours.amount is None, not ours.numbers) == (theirs.amount is None, not theirs.numbers)


def _could_be_confused(passage: Passage, anchor: Anchor, column: int) -> bool:
    """Whether the value would look at home under the cited column."""
    index, truth = passage.index, passage.cell(anchor.row, anchor.column)
    other = passage.cell(anchor.row, column)
    if index.column_name(column) == index.column_name(anchor.column):
        return False
    if content_of(truth).numbers:
        shapes = {re.sub(r"\d+", "9", each) for each in (truth, other)}
        return len(shapes) == 1 and abs(len(truth) - len(other)) <= 1
    shapes = {re.sub(r"[^\W\d_]+(?: [^\W\d_]+)*", "a", each) for each in (truth, other)}
    words = [set(content_of(index.column_name(each)).keys) for each in (column, anchor.column)]
    is_shared = any(
        passage.cell(row, anchor.column) == passage.cell(anchor.row, column) for row in index.rows
    )
    return len(shapes) == 1 and (is_shared or bool(words[0] & words[1]))


def _taken_from(passage: Passage, anchor: Anchor, row: int, column: int) -> Iterator[Pair]:
    # If the segment cites the other cell too, the two trade places; else one would stand twice.
    traded = {
        other: other.style(passage.cell(anchor.row, anchor.column))
        for other in passage.anchors
        if (other.row, other.column) == (row, column)
    }
    yield from _replaced(passage, anchor, anchor.style(passage.cell(row, column)), traded)


def _replaced(
    passage: Passage, anchor: Anchor, wrong: str, traded: dict[Anchor, str]
) -> Iterator[Pair]:
    if not _is_wrong(passage, anchor, wrong) or not all(
        map(passage.is_only_cited, (anchor.said, wrong))
    ):
        return
    same = (
        each for each in passage.anchors if (each.row, each.column) == (anchor.row, anchor.column)
    )
    edits = dict.fromkeys(same, wrong) | traded
    segment = passage.segment
    for each in sorted(edits, key=lambda each: -each.start):
        segment = segment[: each.start] + edits[each] + segment[each.end :]
    first = min(edits, key=lambda each: each.start)
    faulty = [*reasons.checks_until(passage, first), reasons.check(passage, first, edits[first])]
    clean = reasons.all_is_right(passage, first)
    case, before, last = passage.case, passage.before, passage.last
    yield (
        Example(case, before, segment, last, "incorrect_citation", "\n".join(faulty)),
        Example(case, before, passage.segment, last, "clean", "\n".join(clean)),
    )


def _is_wrong(passage: Passage, anchor: Anchor, said: str) -> bool:
    """Whether no fair reader could take it for the cell; or, with no column named, for any."""
    width = len(passage.case.table.header)
    ours = content_of(said)
    for column in [anchor.column] if anchor.names_column else range(width):
        cell = passage.index.content(anchor.row, column)
        if cell.keys and (set(ours.keys) <= cell.terms or set(cell.keys) <= ours.terms):
            return False
        if ours.amount is not None and any(rounds_to(n, ours.numbers[0]) for n in cell.numbers):
            return False
    return bool(ours.keys)
