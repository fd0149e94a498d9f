"""What the response was told besides the table: the question and the context."""

from functools import cached_property

from dre.judges.cells.conditions import Condition, conditions_in, rows_meeting
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import Sentence, split_sentences
from dre.judges.cells.tokens import tokenize
from dre.text.dates import Date, find_dates


class Given:
    def __init__(self, index: TableIndex, question: str, context: str) -> None:
        self.index = index
        self._question = question
        self._context = f"{index.table.title or ''}\n{context}"

    @cached_property
    def question(self) -> list[Sentence]:
        return split_sentences(self._question, 0, self.index)

    @cached_property
    def question_keys(self) -> frozenset[str]:
        return frozenset(token.key for token in tokenize(self._question))

    @cached_property
    def conditions(self) -> list[Condition]:
        return conditions_in(self.question, self.index)

    @cached_property
    def asked_rows(self) -> Rows:
        """Those that the question picks out singly."""
        rows = [each.rows for each in self.conditions if not each.is_limit]
        return frozenset().union(
            *(each for each in [*rows, rows_meeting(self.conditions)] if len(each) == 1)
        )

    @cached_property
    def _context_keys(self) -> frozenset[str]:
        return frozenset(token.key for token in tokenize(self._context))

    @cached_property
    def _dates(self) -> list[Date]:
        return [date for found in find_dates(self._question) for date in found.readings]

    def in_question(self, mention: Mention) -> bool:
        if any(date.fits(asked) for date in mention.dates for asked in self._dates):
            return True
        shared = sum(key in self.question_keys for key in mention.keys)
        return (
            shared * 2 >= len(mention.keys)
            if mention.kind == "name"
            else shared == len(mention.keys)
        )

    def in_context(self, mention: Mention) -> bool:
        return self._context_keys.issuperset(mention.keys)
