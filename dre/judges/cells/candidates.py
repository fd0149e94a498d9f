"""What the checks return."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dre.grounding.links import Cell
from dre.grounding.passage import Passage
from dre.records import Finding, FindingType

Features = dict[str, float]
NOWHERE = (-1, -1)
_OMISSIONS = ("missing_row", "false_absence")


@dataclass
class Candidate:
    """A possible error. Its check's model turns the features into a score."""

    start: int  # into the passage
    end: int
    type: FindingType
    cells: list[Cell]
    note: Callable[[], str]
    features: Features
    score: float = 0
    source: Cell | None = None  # for a wrong value, the cell that it came from

    def finding(self, passage: Passage) -> Finding:
        places = [passage.index.place(*cell) for cell in self.cells]
        finding = Finding(
            kind="omitted_information" if self.type in _OMISSIONS else "incorrect_citation",
            type=self.type,
            start=max(self.start, passage.answer_start) + passage.shift,
            end=self.end + passage.shift,
            cells=[(place.row, place.column) for place in places],
            note=self.note(),
            score=round(self.score, 3),
        )
        if places and places[0].table:
            finding.table = places[0].table
        return finding


def flags(prefix: str, names: Iterable[str]) -> Features:
    return {f"{prefix}.{name}": 1 for name in names}
