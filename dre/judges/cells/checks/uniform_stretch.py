"""A value given to a whole stretch of rows, some of which lack it: "Weeks 1-4 are in May"."""

import re
from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.tokens import word_key, words

_STRETCH = re.compile(
    r"(?i)\b(?:(?P<noun>[a-z]+) (?P<low>\d{1,3})"
    r"(?: ?(?:[-–]|to|through) ?(?P<high>\d{1,3})\b| onwards?| and (?:later|beyond))"
    r"|the (?P<end>first|last) (?P<count>[1-9]\d{0,2}|[a-z]+)"
    r" (?:rows|entries|games|matches|races|episodes|weeks))"
)
_SAYS = re.compile(
    r":|(?:all )?(?:are|were|have|had|took place|fall)(?: all)?(?: played| held| dated)?"
    r"(?: (?:an?|the))?(?: \w+)??(?: (?:in|on|at|against|from|of|as))?(?: the)?"
)
_PART_OF = re.compile(r"(?<!all) (?:of|in|among|from|during|for) $")
_HEDGING = words("mostly mainly largely partly often usually sometimes etc")
_JOINS = re.compile(r",|,? ?(?:or|and)")
_ENDS = re.compile(r"(?: \w+)?[\"'*]*(?:[.,;(]| \(| and | but |$)")


def uniform_stretch(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if not sentence.clauses or not all(clause.is_asserted for clause in sentence.clauses):
        return
    stretch, index = _STRETCH.search(sentence.text, sentence.start, sentence.end), given.index
    if stretch is None or any(m.is_value and m.end < stretch.start() for m in sentence.mentions):
        return
    if sentence.words & _HEDGING or _PART_OF.search(
        sentence.text[sentence.start : stretch.start()]
    ):
        return
    values = [m for m in sentence.mentions if m.is_value and m.start >= stretch.end()]
    if not values or any(m.kind not in ("name", "date") or m.is_weak for m in values):
        return
    link = " ".join(re.findall(r":|\w+", sentence.text[stretch.end() : values[0].start].lower()))
    is_one_list = all(map(_JOINS.fullmatch, map(sentence.between, values, values[1:])))
    if not (_SAYS.fullmatch(link) and is_one_list and _ENDS.match(sentence.text, values[-1].end)):
        return
    holders = {row for value in values for rows in value.located.places.values() for row in rows}
    rows = _rows_in(stretch, index)
    others = [row for row in rows if row not in holders]
    if 0 < len(others) < len(rows):
        citation = Citation(sentence, next(value for value in values if value.located.places))
        cells = [(row, citation.column) for row in others]
        yield Suspicion(
            correction(citation, f"part of {stretch[0].lower()}", cells, index),
            signs(speaks_of_claim=past.speaks_of_claim(sentence) and given.in_question(values[0])),
        )


def _rows_in(stretch: re.Match[str], index: TableIndex) -> list[int]:
    if stretch["end"]:
        count = word_key(stretch["count"])
        if not count.isdecimal():
            return []
        is_first = stretch["end"].lower() == "first"
        return index.body[: int(count)] if is_first else index.body[-int(count) :]
    noun = word_key(stretch["noun"])
    header = index.phrases.following.get(noun)
    columns = index.counters & header.columns if header else set()
    if len(columns) != 1 or noun in cues.ROW_NOUNS:
        return []
    low, high = int(stretch["low"]), float(stretch["high"] or "inf")
    return [r for r in index.body if low <= (index.content(r, min(columns)).amount or -1) <= high]
