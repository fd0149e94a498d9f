"""What the checks remember of the text so far."""

from collections import deque

from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.numbering import Numbering, numbers_in, only_row_number
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import Stop
from dre.judges.cells.tokens import words
from dre.judges.cells.workings import Workings

_CLAIMING = words("claim statement question state stating part component break")
_CONSULTING = words("table data row look looking check checking find see")
_FEW_ROWS = 2
_RECENT = 700  # characters


class Past:
    def __init__(self, index: TableIndex) -> None:
        self.workings = Workings()
        self.numbering = Numbering(index)
        self.sentences: deque[Sentence] = deque(maxlen=3)
        self.confirmed = 0  # values found where the response put them
        self.pairs: dict[str, tuple[int, int]] = {}  # the columns that "9-17 WORD" has meant
        self._named_at: dict[int, int] = {}
        self._is_on_claim = False  # since the claim was last named, the table has not been

    def note(self, sentence: Sentence, stops: list[Stop]) -> None:
        self.sentences.append(sentence)
        self._is_on_claim |= "claim" in sentence.words
        self._is_on_claim &= sentence.words.isdisjoint(_CONSULTING)
        for stop in stops:
            if len(stop.rows) <= _FEW_ROWS:
                self._named_at.update(dict.fromkeys(stop.rows, stop.span[0]))
        if mention := only_row_number(sentence):
            if stops and numbers_in(mention):
                self.numbering.note(mention, stops[0].rows)
            if not stops or len(stops[0].rows) > _FEW_ROWS:
                meant = self.numbering.rows(mention)
                fitting = [row for row in meant if stops and row in stops[0].rows] or meant
                self._named_at.update(dict.fromkeys(fitting[:1], sentence.offset))

    def speaks_of_claim(self, sentence: Sentence) -> bool:
        """Whether this stands where the response is still taking the question apart."""
        is_near = any(not each.words.isdisjoint(_CLAIMING) for each in (*self.sentences, sentence))
        return is_near or (self._is_on_claim and sentence.words.isdisjoint(_CONSULTING))

    def has_named(self, row: int) -> bool:
        return row in self._named_at

    def named_lately(self, rows: Rows, now: int) -> Rows:
        return frozenset(row for row in rows if self._named_at.get(row, -_RECENT) > now - _RECENT)
