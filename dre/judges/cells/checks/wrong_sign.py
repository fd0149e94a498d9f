"""The right digits with the wrong sign."""

import re
from collections.abc import Iterator

from dre.judges.cells.checks._findings import correction
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Statement
from dre.judges.cells.suspicions import Suspicion
from dre.judges.cells.tokens import words

# A dash counts as a minus only where it cannot be a bullet or a separator.
_SIGNED = re.compile(r"(?:\b(?:is|was|of|were|are)|[:=]) \**(?P<sign>[-−+]?|\$? ?\()\$?$")
_CLOSED = re.compile(r"\)(?! ?[-+*/×=])")
_MINUS = re.compile(r"[$ ]*[-−–]")
# Costs are written with either sign, and these words carry one of their own.
_DIRECTED = words("""
    loss deficit decrease decline drop negative down under expense cost tax less used outflow paid
    payment reduction fell absolute magnitude
""")


def wrong_sign(statement: Statement, given: Given, _past: Past) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    if subject is None or len(subject.rows) != 1 or statement.link:
        return
    (row,) = subject.rows
    for citation in statement.citations:
        mention, sentence = citation.mention, citation.sentence
        if mention.kind != "number" or not citation.named or mention.keys == ("0",):
            continue
        columns = [c for c in citation.named if row in mention.located.whole.get(c, ())]
        said = len(columns) == 1 and _SIGNED.search(
            sentence.text, max(mention.start - 12, 0), mention.start
        )
        if not said:
            continue
        cell = index.table.rows[row][columns[0]]
        is_said_negative = said["sign"] not in ("", "+")
        is_negative = _MINUS.match(cell) or ((said["sign"] or is_said_negative) and "(" in cell[:3])
        keys = {token.key for token in sentence.tokens[sentence.first : sentence.stop]}
        is_bracketed = said["sign"].endswith("(")
        if is_bracketed and not _CLOSED.match(sentence.text, mention.end):
            continue
        if not said["sign"] and "%" not in cell:
            continue  # an amount is often given by its size
        if bool(is_negative) != is_said_negative and keys.isdisjoint(_DIRECTED):
            finding = correction(citation, subject.label, [(row, columns[0])], index)
            written = f"({citation.text})" if is_bracketed else said["sign"] + citation.text
            finding.note = finding.note.removesuffix(citation.text) + written
            yield Suspicion(finding, set() if said["sign"] else {"sign_left_off"})
