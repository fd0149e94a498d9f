"""One column for two rows, written as a score, of which a side is wrong: "A beat B 30-16"."""

from collections.abc import Iterator
from dataclasses import replace

from dre.judges.cells.checks._findings import correction
from dre.judges.cells.checks._nearest import named_before
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_MOST_MENTIONS = 30
_ALIKE = 2  # two sides of a score differ by less than this factor


def wrong_score(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    if (
        not sentence.clauses
        or sentence.calculation_start < sentence.end
        or not sentence.is_asserted
    ):
        return
    index = given.index
    for score in sentence.mentions[:_MOST_MENTIONS]:
        if score.kind != "figures" or score.stop - score.first != 2 or score.located.places:
            continue
        is_record = sentence.text.endswith(("(", "( "), 0, score.start)
        if (
            is_record
            or not sentence.quote(score)
            .replace(" ", "")
            .replace("–", "-")
            .replace("-", "", 1)
            .isdigit()
        ):
            continue
        has_unit = any(m.columns and m.first == score.stop for m in sentence.mentions)
        if has_unit or sentence.word_before(score) == "between" or "difference" in sentence.words:
            continue
        names = {row: name for name, row in named_before(sentence, score, past)}
        if len(names) == 2 and not given.in_question(score):
            yield from _wrong_sides(sentence, score, names, index)


def _wrong_sides(
    sentence: Sentence, score: Mention, names: dict[int, str], index: TableIndex
) -> Iterator[Suspicion]:
    said = sorted(map(float, score.keys))
    truths = {
        column: sorted(
            (amount, row) for row in names if (amount := index.content(row, column).amount)
        )
        for column in sorted(index.measures)
    }
    truths = {column: pair for column, pair in truths.items() if len(pair) == 2}
    if any([amount for amount, _ in pair] == said for pair in truths.values()):
        return
    named = [
        min(m.columns)
        for m in sentence.mentions
        if len(m.columns) == 1 and m.columns <= truths.keys() and 0 < m.first - score.stop < 8
    ]
    halves = [
        column
        for column, pair in truths.items()
        if any(amount in said for amount, _ in pair) and pair[1][0] < _ALIKE * pair[0][0]
    ]
    if not (columns := named or halves):
        return
    column = min(
        columns, key=lambda c: sum(abs(a - b) for a, (b, _) in zip(said, truths[c], strict=True))
    )
    tokens = sorted(
        sentence.tokens[score.first : score.stop], key=lambda t: (float(t.key), -t.start)
    )
    for token, (amount, row) in zip(tokens, truths[column], strict=True):
        if float(token.key) != amount and (
            named or said[0] == said[1] or float(token.key) not in dict(truths[column])
        ):
            side = Citation(sentence, replace(score, start=token.start, end=token.end))
            finding = correction(side, names[row], [(row, column)], index)
            yield Suspicion(finding, signs(score_is_small=not named and said[1] < 100))
