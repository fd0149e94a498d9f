"""Step 7: follow the response down the table, in a list or in running prose."""

from dataclasses import dataclass, field

from dre.judges.cells.listings import ELLIPSIS
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import Stop

_LONGEST_STRIDE = 12
_FEW_ROWS = 3
_PATIENCE = 2  # sentences with no step, after which the walk has ended
_SHORTEST_WALK = 4


@dataclass(slots=True)
class Step:
    row: int
    stop: Stop
    passed: list[Stop]  # since the step before: what fits several rows, or rows out of order
    unread: int  # sentences since the step before that name no row


@dataclass(slots=True)
class Walk:
    opening: list[Sentence]
    steps: list[Step] = field(default_factory=list)
    closing: list[Stop] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    is_abridged: bool = False


class WalkCollector:
    def __init__(self) -> None:
        self._walk = Walk([])
        self._passed: list[Stop] = []
        self._idle = 0

    def add(self, sentence: Sentence, stops: list[Stop], before: list[Sentence]) -> list[Walk]:
        """Take one sentence, and return the walks that it ends."""
        ended: list[Walk] = []
        has_stepped = False
        for stop in stops:
            row = self._next_row(stop)
            if row is None and len(stop.rows) == 1 and self._starts_anew(min(stop.rows)):
                ended += self.close()
                row = min(stop.rows)
            if row is None:
                self._passed.append(stop)
                has_stepped |= bool(self._walk.steps) and self._walk.steps[-1].row + 1 in stop.rows
                continue
            if not self._walk.steps:
                self._walk.opening = [*before, sentence]
            self._walk.steps.append(Step(row, stop, self._passed, self._idle))
            self._passed, self._idle, has_stepped = [], 0, True
        self._idle = 0 if has_stepped else self._idle + 1
        for walk in [*ended, self._walk] if self._walk.steps else ended:
            walk.text.append(sentence.written)
        if self._walk.steps and (
            ELLIPSIS.search(sentence.written) or sentence.text.startswith(("...", "…"))
        ):
            self._walk.is_abridged = True
        return ended + (self.close() if self._idle > _PATIENCE else [])

    def abridge(self) -> None:
        self._walk.is_abridged = True

    def close(self) -> list[Walk]:
        walk, self._walk = self._walk, Walk([])
        walk.closing, self._passed, self._idle = self._passed, [], 0
        steps = walk.steps
        # A leap at either end, across other talk, is no part of the walk.
        while len(steps) > 1 and steps[-1].unread and steps[-1].row > steps[-2].row + 1:
            walk.closing.append(steps.pop().stop)
        while len(steps) > 1 and steps[1].unread and steps[1].row > steps[0].row + 1:
            del steps[0]
        return [walk] if len(steps) >= _SHORTEST_WALK else []

    def _next_row(self, stop: Stop) -> int | None:
        if len(stop.rows) > _FEW_ROWS:
            return None
        if not self._walk.steps:
            return min(stop.rows) if len(stop.rows) == 1 else None
        current = self._walk.steps[-1].row
        row = min((row for row in stop.rows if row > current), default=None)
        reach = _LONGEST_STRIDE if len(stop.rows) == 1 else 1
        return row if row is not None and row - current <= reach else None

    def _starts_anew(self, row: int) -> bool:
        """One glance back, or far ahead, does not end a walk; a second does."""
        steps = self._walk.steps
        if row == steps[-1].row:
            return False
        has_glanced = any(len(s.rows) == 1 and steps[-1].row not in s.rows for s in self._passed)
        return has_glanced or len(steps) < _SHORTEST_WALK or row <= steps[0].row
