"""Read sentences into statements, carrying the subject from one to the next."""

import re

from dre.judges.cells import cues
from dre.judges.cells.citing import citations_in
from dre.judges.cells.clauses import Clause
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import (
    Run,
    Statement,
    Subject,
    are_parallel,
    group_runs,
    narrowed,
    to_statement,
)

_THIS_ROW = re.compile(
    r"\b(?:this|that|the) (?:row|entry)\b(?! (?:for|with|where|of|that|in)\b)|\bhere\b"
)
_LABEL_END = re.compile(r'[*"]*:')
_MOST_RIVALS = 60


class ProseReader:
    def __init__(self, index: TableIndex) -> None:
        self._index = index
        self._focus: Subject | None = None
        self._filled: set[int] = set()  # the columns given since the focus was set

    def forget(self) -> None:
        self._focus = None

    def pass_over(self, sentence: Sentence) -> None:
        """A sentence that cites nothing keeps the subject, unless it turns to another row."""
        names_row = self._focus and any(mention.kind == "row" for mention in sentence.mentions)
        if names_row and sentence.words.isdisjoint(cues.PRONOUNS):
            self.forget()

    def read(self, sentence: Sentence, clauses: list[Clause]) -> list[Statement]:
        parts = [
            (clause, group)
            for clause in clauses
            if clause.mentions
            for group in group_runs(citations_in(clause, self._index))
        ]
        if not parts:
            self.pass_over(sentence)
            return []
        if len(parts) == 1:
            return self._read_simple(*parts[0])
        self.forget()
        return self._read_compound(parts)

    def _read_simple(self, clause: Clause, group: list[Run]) -> list[Statement]:
        """A sentence about one row, which may be the row of the sentence before."""
        sentence = clause.sentence
        if not clause.is_asserted:
            # "Now let me find Lyon" asserts nothing, but says what comes next.
            self._refocus(to_statement(group, self._index) if len(group) == 1 else None)
            return []
        if self._refers_back(sentence, group):
            statement = Statement(self._focus, group)
            statement.is_looked_up = _THIS_ROW.search(sentence.between(None, None)) is not None
        else:
            statement = to_statement(group, self._index)
        _complete(statement, clause, has_rivals=True)
        self._refocus(statement)
        return [statement]

    def _read_compound(self, parts: list[tuple[Clause, list[Run]]]) -> list[Statement]:
        label = self._label(parts[0][1][0])
        is_parallel = are_parallel([group for clause, group in parts if clause.is_asserted])
        statements = []
        for at, (clause, group) in enumerate(parts):
            if not clause.is_asserted:
                continue
            if at and label and all(r[0].named and not r[0].named & label.columns for r in group):
                statement = Statement(label, group)
            else:
                statement = to_statement(group, self._index)
            if statement.subject is None and at and parts[at - 1][0] is clause:
                statement.subject = self._last_named(parts[at - 1][1])
            _complete(statement, clause, has_rivals=not is_parallel)
            statements.append(statement)
        return statements

    def _refers_back(self, sentence: Sentence, group: list[Run]) -> bool:
        focus, first = self._focus, group[0][0]
        if focus is None or any(mention.kind == "row" for mention in sentence.mentions):
            return False
        if any((c.named or c.columns) & focus.columns for run in group for c in run):
            return False
        # A line like "- Crowd: 12,000" is one more field of the record above it.
        opener = sentence.mentions[0]
        if opener.kind == "column" and opener.first == 0 and not first.named <= self._filled:
            return True
        opening = {token.key for token in sentence.tokens[sentence.first : first.mention.first][:3]}
        if not (opening & cues.PRONOUNS or _THIS_ROW.search(sentence.between(None, None))):
            return False
        return bool(first.named) or (len(focus.rows) == 1 and first.is_sure and "it" not in opening)

    def _refocus(self, statement: Statement | None) -> None:
        # What follows "Change in revenue:" is not revenue.
        if statement is None or statement.subject is None or statement.words & cues.DERIVING:
            self.forget()
            return
        if statement.subject is not self._focus:
            self._filled = set()
        self._filled.update(column for c in statement.citations for column in c.named)
        is_plural = any(citation.follows for citation in statement.subject.citations)
        self._focus = None if is_plural else narrowed(statement)

    def _label(self, run: Run) -> Subject | None:
        """The subject of a whole line that opens like "Monaco: …"."""
        lead, sentence = run[0], run[0].sentence
        opens = lead.mention.first - sentence.first <= bool(lead.named)
        if not opens or not _LABEL_END.match(sentence.text, lead.mention.end):
            return None
        subject = to_statement([[lead]], self._index).subject
        return subject if subject and len(subject.rows) == 1 else None

    def _last_named(self, group: list[Run]) -> Subject | None:
        """The subject of values that have none of their own: "…and Lyon, with a score of 3–1"."""
        subjects = (to_statement([run], self._index).subject for run in reversed(group))
        return next(filter(None, subjects), None)


def _complete(statement: Statement, clause: Clause, *, has_rivals: bool) -> None:
    statement.words = clause.words
    statement.is_looked_up |= clause.sentence.mentions[0].keys[0] == "row"
    if has_rivals:
        statement.rivals = _rivals(statement, clause.sentence)


def _rivals(statement: Statement, sentence: Sentence) -> Rows:
    """The rows of the sentence's other candidates for this statement's subject."""
    if statement.subject is None or not statement.values or len(sentence.mentions) < 3:
        return frozenset()
    own = {citation.mention for citation in (*statement.subject.citations, *statement.citations)}
    columns = statement.subject.columns
    is_numbered = statement.subject.citations[0].mention.is_weak
    return frozenset().union(
        *(
            mention.located.places.get(column, ())
            for mention in sentence.mentions[:_MOST_RIVALS]
            if mention not in own and (is_numbered or not mention.is_weak or mention.kind == "name")
            for column in columns
        )
    )
