"""The reason in a synthetic example's reply: each citation beside its cell, up to the error."""

from training.data.synthetic.passages import Anchor, Passage, RowList

_MOST_CHECKS = 5


def checks_until(passage: Passage, anchor: Anchor | None) -> list[str]:
    """The lines for the right citations before `anchor`, or for all of them."""
    earlier = passage.anchors[: passage.anchors.index(anchor)] if anchor else passage.anchors
    return [check(passage, each, each.said) for each in earlier[-_MOST_CHECKS:]]


def all_is_right(passage: Passage, since: Anchor) -> list[str]:
    """The faulty twin's lines, and those that follow. A passage's checks never tell its class."""
    at = passage.anchors.index(since)
    shown = passage.anchors[max(at - _MOST_CHECKS, 0) : max(at, _MOST_CHECKS) + 1]
    lines = [check(passage, each, each.said) for each in shown]
    return lines + [roll_call(passage, each) for each in passage.lists[:1]]


def check(passage: Passage, anchor: Anchor, said: str, *, is_gone: bool = False) -> str:
    # The cell comes first, so that the critic must look it up and cannot echo the segment.
    column = passage.index.column_name(anchor.column)
    if is_gone:
        return f"{anchor.subject}, {column}: the table has no such row."
    truth = f'"{passage.cell(anchor.row, anchor.column)}"'
    outcome = "same" if said == anchor.said else "different"
    return f'{anchor.subject}, {column}: table {truth}, segment "{said}": {outcome}.'


def roll_call(passage: Passage, listed: RowList, left_out: int | None = None) -> str:
    """Each row that belongs in the list, and whether it is there."""
    calls = (
        f'"{passage.cell(row, listed.column)}" {"missing" if row == left_out else "listed"}'
        for row in sorted(item.row for item in listed.items)
    )
    return f"Rows: {', '.join(calls)}."
