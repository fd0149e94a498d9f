"""The rows that a sentence passes by, whatever it says of them."""

from dataclasses import dataclass

from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence


@dataclass(slots=True)
class Stop:
    """Neighbouring values that fit the same rows."""

    sentence: Sentence
    mentions: list[Mention]
    rows: Rows

    @property
    def span(self) -> tuple[int, int]:
        offset = self.sentence.offset
        return offset + self.mentions[0].start, offset + self.mentions[-1].end


def stops_in(sentence: Sentence, index: TableIndex) -> list[Stop]:
    stops: list[Stop] = []
    previous = None
    for mention in sentence.mentions:
        rows = _rows_of(mention, previous, index)
        previous = mention
        if not rows:
            continue
        if stops and (shared := stops[-1].rows & rows):
            stops[-1].rows = shared
            stops[-1].mentions.append(mention)
        else:
            stops.append(Stop(sentence, [mention], rows))
    return stops


def _rows_of(mention: Mention, previous: Mention | None, index: TableIndex) -> Rows | None:
    located = mention.located
    if not mention.is_weak:
        return located.rows
    if previous and previous.stop == mention.first:  # "Week 3"
        for column in previous.columns - index.measures:
            if column in located.whole:
                return located.whole[column]
    return None
