"""Read sentences into statements, carrying the subject from one to the next."""

import re

from dre.judges.cells import cues
from dre.judges.cells.carried_columns import HeadingColumns
from dre.judges.cells.citations import Citation
from dre.judges.cells.citing import citations_in
from dre.judges.cells.clauses import Clause
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.numbering import Numbering, numbers_in, only_row_number
from dre.judges.cells.sentences import Sentence
from dre.judges.cells.statements import (
    Run,
    Statement,
    Subject,
    are_parallel,
    group_runs,
    narrowed,
    to_statement,
    within_sections,
)

_THIS_ROW = re.compile(
    r"\b(?:this|that|the) (?:row|entry)\b(?! (?:for|with|where|of|that|in|index|number)\b)"
    r"|\bhere\b"
    r"|\b(?:for|in|of) (?:this|that) (?!table|case|context|claim|column|data|list|step|way)\w+"
)
_LABEL_END = re.compile(r'[*"]*:')
_OBLIQUE = frozenset({"for", "against", "over", "of", "to", "with", "past", "from"})
_OF_SEVERAL = re.compile(r"(?i)\b(?:(?<!in )all|each|every|these|those|(?<!the )most)\b")
_MOST_RIVALS = 60
_MEMORY = 3  # sentences for which a subject stays in mind


class ProseReader:
    def __init__(self, index: TableIndex, numbering: Numbering) -> None:
        self._index, self._numbering = index, numbering
        self._focus: Subject | None = None
        self._filled: set[int] = set()  # the columns given since the focus was set
        # The last subject, which outlasts the focus, and is a less sure guide.
        self._latest: Subject | None = None
        self._age = 0
        self._heading = HeadingColumns(index)

    def forget(self) -> None:
        self._focus = None

    def pass_over(self, sentence: Sentence) -> None:
        """A sentence that cites nothing keeps the subject, unless it turns to another row."""
        self._age += 1
        self._heading.note(sentence)
        if not any(mention.kind == "row" for mention in sentence.mentions):
            return
        numbered = self._numbered(sentence, [])
        if numbered and numbered.subject:
            if ":" in sentence.ending:  # a heading, whose fields follow
                self._focus = self._latest = numbered.subject
                self._filled = set()
            elif self._latest is None or _is_another(numbered.subject, self._latest):
                self._focus, self._latest = None, numbered.subject
            self._age = 0
        elif sentence.words.isdisjoint(cues.PRONOUNS):
            self._focus = self._latest = None

    def read(self, sentence: Sentence) -> list[Statement]:
        parts = [
            (clause, group)
            for clause in sentence.clauses
            if clause.mentions
            for group in group_runs(citations_in(clause, self._index))
        ]
        if not parts:
            self.pass_over(sentence)
            return []
        self._heading.note(sentence)
        if len(parts) == 1:
            self._heading.apply([citation for run in parts[0][1] for citation in run])
            statements = self._read_simple(*parts[0])
        else:
            statements = self._read_compound(parts)
            self.forget()
        self._age += 1
        for at, statement in enumerate(statements):
            if at and not statement.values:  # "Ann led the Hawks" goes on about Ann
                continue
            within_sections(statement, sentence, self._index)
            if statement.subject and statement.link in ("", "pronoun", "field", "row_number"):
                self._latest = None if _is_aside(statement.subject) else narrowed(statement)
                self._age = 0
        return statements

    def _read_simple(self, clause: Clause, group: list[Run]) -> list[Statement]:
        """A sentence about one row, which may be the row of the sentence before."""
        sentence = clause.sentence
        if not clause.is_asserted:
            # "Now let me find Lyon" asserts nothing, but says what comes next.
            self._refocus(to_statement(group, self._index) if len(group) == 1 else None)
            self._latest, self._age = self._focus, 0
            return []
        if self._refers_back(sentence, group) and not self._corrects_number(group):
            link = "field" if sentence.mentions[0].kind == "column" else "pronoun"
            statement = Statement(self._focus, group, link=link)
            statement.is_looked_up = _THIS_ROW.search(sentence.between(None, None)) is not None
        else:
            statement = to_statement(group, self._index)
        self._refocus(_completed(statement, clause, has_rivals=True))
        if statement.subject and _is_aside(statement.subject):
            self.forget()
        return [statement, *self._borrowed(statement, clause, group, None)]

    def _read_compound(self, parts: list[tuple[Clause, list[Run]]]) -> list[Statement]:
        label = self._label(parts[0][1][0])
        is_parallel = are_parallel([group for clause, group in parts if clause.is_asserted])
        statements: list[Statement] = []
        previous: Statement | None = None
        for at, (clause, group) in enumerate(parts):
            if not clause.is_asserted:
                continue
            if at and label and all(r[0].named and not r[0].named & label.columns for r in group):
                statement = Statement(label, group)
            else:
                statement = to_statement(group, self._index)
            if statement.subject is None and at and parts[at - 1][0] is clause:
                statement.subject = self._last_named(parts[at - 1][1])
            elif previous and previous.subject and _is_about(previous, statement):
                statement.subject = previous.subject
            statements.append(_completed(statement, clause, has_rivals=not is_parallel))
            statements += self._borrowed(statement, clause, group, previous)
            previous = statement if statement.subject else previous
        return statements

    def _borrowed(
        self, own: Statement, clause: Clause, group: list[Run], previous: Statement | None
    ) -> list[Statement]:
        """A second reading of values that name no row: they are of the row named before."""
        sentence, first = clause.sentence, group[0][0]
        is_field = first.is_explicit and own.subject and own.subject.citations[0] is first
        if own.link or (own.subject and not is_field) or len(group[0]) > 1:
            return []
        if clause.words & {"another", "other"} and clause.words.isdisjoint(cues.PRONOUNS):
            return []
        if previous and previous.subject:
            found = Statement(narrowed(previous), group, link="earlier_clause")
        elif numbered := self._numbered(sentence, group):
            if _is_one_row(own):
                return []  # only the number can be off, and that is no DRE
            found = numbered
        elif (
            self._latest
            and self._age <= _MEMORY
            and not any(m.kind == "row" for m in sentence.mentions)
            and not _is_of_several(first)
        ):
            refers = clause.words & cues.PRONOUNS or _THIS_ROW.search(sentence.between(None, None))
            found = Statement(self._latest, group, link="far_pronoun" if refers else "carried")
        else:
            return []
        taken = found.subject.columns if found.subject else frozenset()
        if any((c.named or c.columns) & taken for run in group for c in run):
            return []
        if found.link != "row_number" and not any(run[0].named for run in group):
            return []
        return [_completed(found, clause, has_rivals=True)]

    def _numbered(self, sentence: Sentence, group: list[Run]) -> Statement | None:
        mention = only_row_number(sentence)
        if mention is None or not (rows := self._numbering.rows(mention)):
            return None
        subject = Subject(frozenset(rows[:1]), (Citation(sentence, mention),), frozenset(rows))
        return Statement(subject, group, link="row_number")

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
        if _is_of_several(first):
            return False
        return bool(first.named) or (len(focus.rows) == 1 and first.is_sure and "it" not in opening)

    def _corrects_number(self, group: list[Run]) -> bool:
        """Under "Row 5:", a field that names one row says which row is meant."""
        if self._focus is None or not self._focus.spare:
            return False
        own = to_statement(group, self._index).subject
        return own is not None and len(own.rows) == 1 and own.rows.isdisjoint(self._focus.spare)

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


def _is_of_several(first: Citation) -> bool:
    """After "they all" or "every crew", a value is not of the one row that was named before."""
    sentence = first.sentence
    return _OF_SEVERAL.search(sentence.text, sentence.start, first.mention.start) is not None


def _is_another(numbered: Subject, latest: Subject) -> bool:
    """A new number is a new row, though another way of counting could give it to the last one."""
    first = latest.citations[0].mention
    if first.kind == "row":
        return numbers_in(first) != numbers_in(numbered.citations[0].mention)
    return latest.rows.isdisjoint(numbered.spare)


def _is_one_row(statement: Statement) -> bool:
    """Whether it gives several values, and one row alone has them all."""
    if statement.subject is None or not statement.values:
        return False
    rows = statement.subject.rows.intersection(*(each.rows for each in statement.citations))
    return len(rows) == 1


def _is_aside(subject: Subject) -> bool:
    """A row named inside a long remark in brackets is not what the text goes on about."""
    lead = subject.citations[0]
    before = lead.sentence.text[max(lead.mention.start - 60, 0) : lead.mention.start]
    return "(" in before and len(before.rpartition(")")[2].partition("(")[2]) > 10


def _is_about(previous: Statement, statement: Statement) -> bool:
    """In "Ann led the way for the Hawks with 21 points", the points are Ann's."""
    if previous.values or not (previous.subject and statement.subject and statement.values):
        return False
    lead = statement.subject.citations[0]
    keys = [
        t.key for t in lead.sentence.tokens[max(lead.mention.first - 2, 0) : lead.mention.first]
    ]
    votes = [
        sum(not subject.rows.isdisjoint(c.rows) for c in statement.citations)
        for subject in (previous.subject, statement.subject)
    ]
    is_oblique = not _OBLIQUE.isdisjoint(keys) and any(c.is_unit for c in statement.citations)
    return is_oblique and votes[0] >= votes[1]


def _completed(statement: Statement, clause: Clause, *, has_rivals: bool) -> Statement:
    statement.words = clause.words
    statement.is_looked_up |= clause.sentence.mentions[0].keys[0] == "row"
    if has_rivals:
        statement.rivals = _rivals(statement, clause.sentence)
    return statement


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
