"""The rows that the words of a clause pick out."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field

from dre.grounding.mentions import Kind, Mention
from dre.grounding.passage import Passage
from dre.judges.cells.candidates import Features
from dre.judges.cells.cues import bound_before, cues_of
from dre.judges.cells.sheet import Rows, Sheet, as_rows, limits_of

_MIN_RELATED = 0.4


@dataclass
class Selection:
    rows: Rows
    column: int = 0  # of the last filter
    qualities: list[float] = field(default_factory=list)  # of each filter by value
    limits: int = 0
    flags: int = 0
    unmatched: int = 0  # values that the table does not hold

    @property
    def filters(self) -> int:
        return len(self.qualities) + self.limits + self.flags

    def features(self, sheet: Sheet) -> Features:
        return {
            "rows": self.rows.bit_count(),
            "rows.share": self.rows.bit_count() / sheet.height,
            "filters": len(self.qualities),
            "quality": min(self.qualities, default=0),
            "quality.best": max(self.qualities, default=0),
            "limits": self.limits,
            "flags": self.flags,
            "unmatched": self.unmatched,
        }


def select(
    sheet: Sheet, passage: Passage, mentions: Sequence[Mention], *, either: bool = False
) -> Selection:
    """The rows that meet every filter. With `either`, two values of one column are alternatives."""
    chosen, named = Selection(sheet.body), sheet.named_columns(mentions)
    by_column: dict[int, Rows] = {}
    for mention in mentions:
        side = bound_before(passage.words, mention.position)
        if side and (found := _past(sheet, mention, side, named)):
            chosen.rows &= found[0]
            chosen.column, chosen.limits = found[1], chosen.limits + 1
        elif mention.kind is Kind.ROW:
            meant = (row - sheet.first_row for row, belief in mention.rows.items() if belief > 0.4)
            by_column[-1] = by_column.get(-1, 0) | as_rows(row for row in meant if row >= 0)
            chosen.qualities.append(0.5)
        elif found := _holding(sheet, mention, named):
            rows, chosen.column = found
            join = operator.or_ if either else operator.and_
            by_column[chosen.column] = join(by_column.get(chosen.column, rows), rows)
            chosen.qualities.append(max((mention.related | mention.matches).values()))
        elif columns := sheet.named_columns([mention]):
            column = max(columns, key=columns.__getitem__)
            cues = cues_of(passage.words[max(mention.position - 3, 0) : mention.position])
            if column not in by_column and ("lacking" in cues or column in sheet.flags):
                rows = sheet.flags.get(column, sheet.filled(column))
                chosen.rows &= ~rows if "lacking" in cues else rows
                chosen.column, chosen.flags = column, chosen.flags + 1
        else:
            chosen.unmatched += mention.is_value
    for rows in by_column.values():
        chosen.rows &= rows
    return chosen


def _holding(sheet: Sheet, mention: Mention, named: dict[int, float]) -> tuple[Rows, int] | None:
    """A value's rows and column. A word that is only near a cell in meaning must be very near."""
    if mention.is_value:
        return sheet.cells_of(mention, mention.matches, named)
    near = {entry: each for entry, each in mention.related.items() if each > _MIN_RELATED}
    return None if sheet.named_columns([mention]) else sheet.cells_of(mention, near, named)


def _past(
    sheet: Sheet, limit: Mention, side: int, named: dict[int, float]
) -> tuple[Rows, int] | None:
    """The rows past a limit, in the column that is named, or else one that it could be for."""
    compare = operator.gt if side > 0 else operator.lt
    fitting = []
    for number, column in sheet.measures.items():
        known = [value for value in column if value == value]
        for value in limits_of(limit):
            if min(known) - abs(min(known)) / 2 <= value <= max(known) + abs(max(known)) / 2:
                rows = as_rows(row for row, each in enumerate(column) if compare(each, value))
                fitting.append((named.get(number, 0), -rows.bit_count(), rows, number))
    return max(fitting)[2:] if fitting else None
