"""A real value, put under a column that does not hold it."""

from collections.abc import Iterator

from dre.judges.cells.agreement import found_in
from dre.judges.cells.checks._doubts import statement_signs
from dre.judges.cells.checks._excuses import is_excused
from dre.judges.cells.checks._findings import correction, miscitation
from dre.judges.cells.given import Given
from dre.judges.cells.past import Past
from dre.judges.cells.statements import Statement
from dre.judges.cells.suspicions import Suspicion


def wrong_column(statement: Statement, given: Given, past: Past) -> Iterator[Suspicion]:
    subject, index = statement.subject, given.index
    for citation in statement.citations:
        mention = citation.mention
        if not citation.named or not mention.located.whole:
            continue
        rows = subject.rows if subject else index.rows
        homes = [
            (min(found & rows), column)
            for column, found in mention.located.whole.items()
            if column not in citation.named and not found.isdisjoint(rows)
        ]
        if not homes or found_in(mention, rows, citation.named, index):
            continue
        if is_excused(citation, statement, given, past):
            continue
        is_percent = citation.sentence.text.startswith("%", mention.end)
        if (
            is_percent
            and "%" not in index.table.rows[homes[0][0]][min(citation.named)]
            and not citation.is_firm
        ):
            continue  # "the share in 2017" is not the amount under 2017
        column, home = citation.column, index.column_name(homes[0][1])
        if subject and (citation.is_explicit or not mention.is_weak):
            finding = correction(citation, subject.label, [(homes[0][0], column)], index)
            finding.note += f", which stands under {home}"
        elif citation.is_explicit and mention.kind == "name" and not mention.is_weak:
            note = f"{citation.text} stands under {home}, not {index.column_name(column)}"
            finding = miscitation(citation, [(homes[0][0], column)], note)
        else:
            continue
        yield Suspicion(finding, statement_signs(citation, statement, given, past))
