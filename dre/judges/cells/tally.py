"""How much of a text could be checked, so that silence is not taken for proof."""

from dre.judges.cells.index import TableIndex
from dre.judges.cells.listed_rows import ListedRows
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import Statement
from dre.judges.cells.support import supports
from dre.judges.protocol import Support
from dre.records import Coverage, Finding


class Tally:
    def __init__(self) -> None:
        self.supports: list[Support] = []
        self.cites_table = False
        self._values: set[int] = set()  # by where each starts
        self._checked: set[int] = set()

    def see(self, sentence: Sentence, mentions: list[Mention]) -> None:
        self.cites_table = self.cites_table or sentence.names_data or not sentence.tokens
        self._values.update(
            sentence.offset + mention.start
            for mention in mentions
            if mention.is_value and (not mention.is_weak or sentence.text[mention.start].isdigit())
        )

    def confirm(self, statement: Statement, index: TableIndex) -> int:
        found = list(supports(statement, index))
        self.supports += found
        self._checked.update(support.start for support in found)
        if found and statement.subject:
            self._checked.update(citation.span[0] for citation in statement.subject.citations)
        return len(found)

    def confirm_list(self, listed: ListedRows) -> None:
        self.cites_table = True
        for item, rows in zip(listed.listing.items, listed.items, strict=True):
            if rows and len(listed.items) > 1:
                self._checked.add(item.citations[0].span[0])

    def coverage(self, findings: list[Finding]) -> Coverage:
        checked = self._checked.union(finding.start for finding in findings)
        return Coverage(values=len(self._values), checked=len(self._values & checked))
