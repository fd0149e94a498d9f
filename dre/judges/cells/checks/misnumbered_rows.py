"""Values put in rows that no way of counting gives them: "Lyon is in rows 1, 4 and 7"."""

from collections.abc import Iterator

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import correction, miscitation, omission, row_label
from dre.judges.cells.citations import Citation
from dre.judges.cells.citing import is_limit_or_operand
from dre.judges.cells.given import Given
from dre.judges.cells.mentions import Mention
from dre.judges.cells.numbering import FIRST_ROW_NUMBERS, is_ordinal, numbers_in, only_row_number
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.stops import Stop, stops_in
from dre.judges.cells.suspicions import Suspicion, signs

_LONGEST_RANGE = 200


def misnumbered_rows(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    numbered = [each for each in sentence.mentions if each.kind == "row"]
    if len(numbered) != 1 or numbered[0].is_weak or not sentence.clauses:
        return
    if not all(c.is_asserted for c in sentence.clauses[:1]) or sentence.words & cues.SEPARATING:
        return
    asserted = {m for clause in sentence.clauses if clause.is_asserted for m in clause.mentions}
    stops = [stop for stop in stops_in(sentence, given.index) if asserted.issuperset(stop.mentions)]
    if stops and numbered[0] in asserted and only_row_number(sentence):
        yield from _one_row(numbered[0], stops, given, past)
    elif (
        len(stops) == 1
        and not stops[0].mentions[0].is_weak
        and numbered[0] in asserted
        and len(numbers_in(numbered[0])) > 1
    ):
        yield from _several_rows(numbered[0], stops[0], given, past)


def _one_row(mention: Mention, stops: list[Stop], given: Given, past: Past) -> Iterator[Suspicion]:
    index, stop, meant = given.index, stops[0], past.numbering.rows(mention)
    is_known = past.numbering.known is not None and not is_ordinal(mention)
    allowed = meant[:1] if is_known else meant
    own = index.locate(tuple(map(str, numbers_in(mention))) or mention.keys).whole
    is_own_number = any(not stop.rows.isdisjoint(own[c]) for c in own.keys() - index.measures)
    if (
        not meant
        or not (is_known or is_ordinal(mention))
        or is_own_number
        or any(not each.rows.isdisjoint(allowed) for each in stops)
    ):
        return
    wrong = next((m for m in stop.mentions if m.located.rows.isdisjoint(allowed)), None)
    if wrong is None or is_limit_or_operand(stop.sentence, wrong):
        return
    citation = Citation(stop.sentence, wrong)
    label = stop.sentence.quote(mention)
    yield Suspicion(
        correction(citation, label, [(meant[0], citation.column)], index),
        signs(
            numbering_unknown=not is_known,
            another_numbering_fits=not stop.rows.isdisjoint(meant),
            by_ordinal=is_ordinal(mention),
            row_only_located=citation.mention.start < mention.start
            or given.in_question(citation.mention),
            many_rows=len(stop.rows) > 1,
        ),
    )


def _several_rows(mention: Mention, stop: Stop, given: Given, past: Past) -> Iterator[Suspicion]:
    index, numbers, sentence = given.index, numbers_in(mention), stop.sentence
    is_range = len(numbers) == 2 and (
        not {"to", "through"}.isdisjoint(mention.keys)
        or not set("-–").isdisjoint(sentence.quote(mention))
    )
    if is_range:
        numbers = list(range(numbers[0], min(numbers[1], numbers[0] + _LONGEST_RANGE) + 1))
    readings = [{number - first for number in numbers} for first in FIRST_ROW_NUMBERS]
    said = max(readings, key=lambda rows: len(rows & stop.rows))
    if len(stop.rows) == 1 or sum(each.is_value for each in sentence.mentions) > len(stop.mentions):
        return  # each row may have a value of its own
    extra, missing = sorted((said - stop.rows) & index.rows), sorted(stop.rows - said)
    citation = Citation(sentence, stop.mentions[0])
    span = sentence.offset + mention.start, sentence.offset + mention.end
    shown = signs(numbering_unknown=past.numbering.known is None, row_range=is_range, row_list=True)
    if extra:
        note = f"Not all of these rows have {citation.text}"
        finding = miscitation(
            Citation(sentence, mention), [(r, citation.column) for r in extra], note
        )
        yield Suspicion(finding, shown | signs(right_count=len(said) == len(stop.rows)))
    elif 0 < len(missing) <= len(said) and not is_range:
        cells = [(row, row_label(index, citation.column)) for row in missing]
        yield Suspicion(
            omission(span, cells, f"{citation.text} is also in the row of", index), shown
        )
