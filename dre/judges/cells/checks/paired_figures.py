"""Two cells written as one, like a record of "32-18" or "9-of-17", of which a part is wrong."""

from collections.abc import Iterator
from dataclasses import replace

from dre.judges.cells import cues
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.checks._nearest import named_before
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs
from dre.judges.cells.synonyms import OUTCOMES
from dre.judges.cells.tokens import phrase_keys

_Pair = tuple[int, int]
_MOST_MENTIONS = 60


def paired_figures(sentence: Sentence, given: Given, past: Past) -> Iterator[Suspicion]:
    index = given.index
    for clause in sentence.clauses if index.paired_columns else ():
        for figures in clause.mentions[:_MOST_MENTIONS] if clause.is_asserted else ():
            if figures.kind != "figures" or len(figures.keys) != 2 or figures.located.places:
                continue
            names = named_before(sentence, figures, past)
            if not names or given.in_question(figures):
                continue
            after = next((m for m in sentence.mentions if m.first == figures.stop), None)
            hinted = [
                pair for pair in index.paired_columns if after and after.columns.issuperset(pair)
            ]
            if pairs := hinted or _pairs_by_form(sentence, figures, index):
                yield from _wrong_parts(sentence, figures, names, pairs, index, past)


def _pairs_by_form(sentence: Sentence, figures: Mention, index: TableIndex) -> list[_Pair]:
    """A record stands in brackets or is called one; a share has an "of"."""
    is_share = figures.stop - figures.first == 3
    follows_name = any(m.kind == "name" and m.stop == figures.first for m in sentence.mentions)
    is_bracketed = sentence.text.endswith(("(", "( "), 0, figures.start)
    is_record = (follows_name and is_bracketed) or "record" in sentence.words
    return [
        pair
        for pair in index.paired_columns
        if (is_record if _is_record(pair, index) else is_share)
    ]


def _wrong_parts(
    sentence: Sentence,
    figures: Mention,
    names: list[tuple[str, int]],
    pairs: list[_Pair],
    index: TableIndex,
    past: Past,
) -> Iterator[Suspicion]:
    # The word after it tells which pair is meant, once the response has used it rightly.
    following = (token.key for token in sentence.tokens[figures.stop : figures.stop + 3])
    cue = next((key for key in following if key not in cues.COMMON), "")
    is_bracketed = sentence.text.endswith(("(", "( "), 0, figures.start)
    cells = [
        (name, row, pair)
        for name, row in names[
            : 1 if is_bracketed and len(pairs) == 1 and _is_record(pairs[0], index) else 3
        ]
        for pair in pairs
        if all(index.content(row, column).amount is not None for column in pair)
    ]
    if right := [pair for _, row, pair in cells if not _distance(figures, row, pair, index)]:
        past.pairs[cue] = right[0]
    if right or not cells:
        return
    name, row, _ = cells[0]
    is_usual = past.pairs.get(cue) in pairs
    pair = (
        past.pairs[cue] if is_usual else min(pairs, key=lambda p: _distance(figures, row, p, index))
    )
    fits = any(_holds(index, row, c, key) for c, key in zip(pair, figures.keys, strict=True))
    shown = signs(both_parts_differ=not fits, column_is_unclear=len(pairs) > 1 and not is_usual)
    tokens = sentence.tokens[figures.first], sentence.tokens[figures.stop - 1]
    for token, column in zip(tokens, pair, strict=True):
        if not _holds(index, row, column, token.key):
            part = Citation(sentence, replace(figures, start=token.start, end=token.end))
            yield Suspicion(correction(part, name, [(row, column)], index), set(shown))


def _is_record(pair: _Pair, index: TableIndex) -> bool:
    return phrase_keys(index.table.header[pair[0]])[0][-1] in OUTCOMES


def _distance(figures: Mention, row: int, pair: _Pair, index: TableIndex) -> float:
    cells = (index.content(row, column).amount or 0 for column in pair)
    return sum(abs(float(key) - cell) for key, cell in zip(figures.keys, cells, strict=True))


def _holds(index: TableIndex, row: int, column: int, key: str) -> bool:
    return key in index.content(row, column).numbers
