"""Step 5: gather the citations that speak of the same row."""

from dataclasses import dataclass, field
from itertools import islice

from dre.judges.cells.citations import Citation
from dre.judges.cells.contents import Content
from dre.judges.cells.index import Rows, TableIndex
from dre.judges.cells.sentences import Sentence

Run = list[Citation]  # "A, B and C": values of one column
_WIDEST = 30


@dataclass(frozen=True, slots=True)
class Subject:
    """The row or rows that a statement is about, and the words that named them."""

    rows: Rows
    citations: tuple[Citation, ...]
    spare: Rows = frozenset()  # what it would be under another numbering of the rows

    @property
    def label(self) -> str:
        named = [citation for citation in self.citations if not citation.mention.is_weak]
        if not named:  # "Game 6", not "6"
            first = self.citations[0]
            return f"{first.sentence.word_before(first.mention)} {first.text}".strip()
        return ", ".join(citation.text for citation in named[:3])

    @property
    def columns(self) -> frozenset[int]:
        return frozenset().union(*(citation.columns for citation in self.citations))


@dataclass(slots=True)
class Statement:
    """Says that each of `values` stands in a row of `subject`."""

    subject: Subject | None
    values: list[Run]
    words: set[str] = field(default_factory=set)
    # Other rows that the sentence names, when its wording leaves open who has what.
    rivals: Rows = frozenset()
    is_copied_row: bool = False
    is_looked_up: bool = False  # said of "this row", so not a restatement of the question
    link: str = ""  # how it got a subject that its own words do not name

    @property
    def citations(self) -> list[Citation]:
        return [citation for run in self.values for citation in run]


def group_runs(citations: list[Citation]) -> list[list[Run]]:
    """A new group begins where a column comes round again: "A has 5 | and B has 3"."""
    runs: list[Run] = []
    for citation in citations:
        if runs and citation.follows is runs[-1][-1]:
            runs[-1].append(citation)
        else:
            runs.append([citation])
    groups: list[list[Run]] = []
    for run in runs:
        if not groups or any(_same_column(run[0], other[0]) for other in groups[-1][-_WIDEST:]):
            groups.append([])
        groups[-1].append(run)
    return groups


def are_parallel(groups: list[list[Run]]) -> bool:
    """Whether the groups give the same columns in the same order, so that none lends to another.

    A lone value at the end, as in "…, so B is lower", does not count.
    """
    while groups and len(groups[-1]) == 1:
        groups = groups[:-1]
    return len(groups) > 1 and all(
        len(group) == len(groups[0]) > 1
        and all(
            len(run) == 1 and _same_column(run[0], model[0])
            for run, model in zip(group, groups[0], strict=True)
        )
        for group in groups
    )


def to_statement(group: list[Run], index: TableIndex) -> Statement:
    # A heading such as "Women" holds nothing; `within_sections` puts it to use.
    group = [r for r in group if not any(map(index.is_section, islice(r[0].rows, 3)))] or group
    lead = next((run for run in group if all(_can_lead(each, index) for each in run)), None)
    if lead is None:
        return Statement(None, group)
    rows = frozenset().union(*(citation.rows for citation in lead))
    rest = [run for run in group if run is not lead]
    if any(map(index.is_section, islice(rows, 20))):
        return Statement(None, group)
    return Statement(Subject(rows, tuple(lead)), rest)


def within_sections(statement: Statement, sentence: Sentence, index: TableIndex) -> None:
    """A label that comes under several headings means the row under the one that is named."""
    subject = statement.subject
    if subject is None or not 1 < len(subject.rows) <= 20:
        return
    headings = [
        row
        for mention in sentence.mentions[:20]
        for row in islice(mention.located.whole.get(0, ()), 2)
        if index.is_section(row)
    ]
    if len(headings) == 1 and (rows := subject.rows & index.section_rows(headings[0])):
        statement.subject = Subject(rows, subject.citations)


def narrowed(statement: Statement) -> Subject | None:
    """The subject, down to the rows that also hold the statement's values."""
    subject = statement.subject
    for citation, *others in statement.values:
        if subject is None or others or not citation.is_sure:
            continue
        if rows := subject.rows & citation.rows or subject.spare & citation.rows:
            names = (*subject.citations, citation) if rows != subject.rows else subject.citations
            spare = subject.spare & citation.rows
            subject = Subject(rows, names, spare if len(spare) > 1 else frozenset())
    return subject


def _can_lead(citation: Citation, index: TableIndex) -> bool:
    """An amount is what a row has, not what names it."""
    if not citation.is_sure or citation.is_misplaced or not citation.columns:
        return False
    if citation.is_plain_word and len(_first_cell(citation, index).keys) > 3:
        return False  # one word of a long note
    if citation.mention.kind == "number" and not citation.mention.is_year:
        return bool(citation.named) and citation.columns.isdisjoint(index.measures)
    return citation.mention.kind != "figures" or 0 in citation.columns


def _first_cell(citation: Citation, index: TableIndex) -> Content:
    column = citation.column
    return index.content(min(citation.mention.located.places[column]), column)


def _same_column(first: Citation, second: Citation) -> bool:
    if first.named and second.named:
        return first.named == second.named
    if not first.is_sure or not second.is_sure:
        return first.is_sure == second.is_sure and bool(first.columns & second.columns)
    return not (first.named or first.columns).isdisjoint(second.named or second.columns)
