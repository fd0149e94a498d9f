"""A balance from the wrong end of a period: "at the start of 2017" for that of 31 December."""

import re
from collections.abc import Iterator

from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._findings import correction
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.past import Past
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.suspicions import Suspicion, signs

_OPENING = re.compile(r"(?i)\b(?:beginning|opening|start|january 1|1 january)\b")
_CLOSING = re.compile(r"(?i)\b(?:end|ending|closing|december 31|31 december)\b")
_CLAIM = re.compile(
    r"(?i)(?:(?P<opening>beginning|opening|start(?:ing)?)|end(?:ing)?|closing)"
    r"(?: balance)? (?:of|for|in)(?: the)?(?: fiscal)?(?: year)? (?P<year>\d{4})"
    r",?(?: it| they)?(?: is| was| are| were|:|,? at)[ *\\$]+(?=\d)"
)
_POINTS_FROM = re.compile(r"(?i)\b(?:from|since|after|before|to|than) (?:the )?$")
_LONGEST_TABLE = 40  # rows


def wrong_period_end(sentence: Sentence, given: Given, _past: Past) -> Iterator[Suspicion]:
    index = given.index
    if not index.has_years_as_columns or not sentence.clauses or not sentence.is_asserted:
        return
    since = sentence.start
    for claim in _CLAIM.finditer(sentence.text, sentence.start, sentence.end):
        lead, since = sentence.text[since : claim.start()], claim.end()
        if _OPENING.search(lead) or _CLOSING.search(lead) or _POINTS_FROM.search(lead):
            continue  # "the opening balance of the year ending in 2017", "since the end of 2016"
        amount = next((m for m in sentence.mentions if m.start == claim.end()), None)
        year = index.phrases.following.get(claim["year"])
        columns = (year.columns | year.hinted) & index.measures if year else frozenset()
        opening, closing = _rows_labelled(_OPENING, index), _rows_labelled(_CLOSING, index)
        if not amount or len(columns) != 1 or len(opening) != 1 or len(closing) != 1:
            continue
        meant = opening if claim["opening"] else closing
        if _is_balance(amount, opening | closing) and not found_in(amount, meant, columns, index):
            cell = min(meant), min(columns)
            label = index.table.rows[cell[0]][0]
            finding = correction(Citation(sentence, amount), label, [cell], index)
            yield Suspicion(finding, signs(in_context=given.in_context(amount)))


def _rows_labelled(pattern: re.Pattern[str], index: TableIndex) -> Rows:
    rows = index.rows if len(index.rows) <= _LONGEST_TABLE else ()
    return frozenset(row for row in rows if pattern.search(index.table.rows[row][0]))


def _is_balance(amount: Mention, balances: Rows) -> bool:
    """Any other number may be the balance of something else."""
    return amount.is_amount and not balances.isdisjoint(amount.located.rows)
