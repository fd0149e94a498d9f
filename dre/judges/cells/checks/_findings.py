"""What the checks share: when to stay silent, and how to word a finding."""

from dre.judges.cells import cues
from dre.judges.cells.citations import Citation
from dre.judges.cells.given import Given
from dre.judges.cells.index import TableIndex
from dre.judges.cells.statements import Statement
from dre.judges.cells.workings import Workings
from dre.records import Cell, Finding

MOST_CELLS = 20


def is_excused(citation: Citation, statement: Statement, given: Given, workings: Workings) -> bool:
    """Whether the value may come from the question, the context or the response's own sums."""
    mention, subject = citation.mention, statement.subject
    if statement.is_copied_row:
        return workings.produced(mention)
    if given.in_question(mention):
        if not mention.located.places or subject is None:
            return True
        cited = (*subject.citations, *statement.citations)
        is_restated = all(given.in_question(c.mention) for c in cited if c.is_sure)
        if is_restated and not _credits_table(statement):
            return True
    if mention.kind == "name":
        return False
    if not mention.is_weak and given.in_context(mention):
        return True
    sentence = citation.sentence
    names_total = "total" in sentence.words or any("total" in m.keys for m in sentence.mentions)
    if names_total and not citation.rows.isdisjoint(given.index.totals):
        return True
    is_sum = not statement.words.isdisjoint(cues.COMPUTING)
    is_label = mention.kind == "date" or mention.is_year
    is_derived = not statement.words.isdisjoint(cues.DERIVING) and not citation.is_explicit
    is_cell = is_label or (mention.located.whole and not mention.is_weak and not is_derived)
    return workings.produced(mention) or (is_sum and not is_cell)


def _credits_table(statement: Statement) -> bool:
    return statement.is_looked_up or not statement.words.isdisjoint(("listed", "show", "shown"))


def miscitation(citation: Citation, cells: list[Cell], note: str) -> Finding:
    start, end = citation.span
    return Finding(
        kind="incorrect_citation", start=start, end=end, cells=cells[:MOST_CELLS], note=note
    )


def correction(citation: Citation, label: str, cells: list[Cell], index: TableIndex) -> Finding:
    """A finding that reads "Crowd for Lake Oval is 14000, not 32000"."""
    truths = list(dict.fromkeys(shown(index, cell) for cell in cells[:MOST_CELLS]))
    truth = " or ".join(truths[:3]) + (" or others" if truths[3:] else "")
    name = index.column_name(cells[0][1])
    subject = f"{label} in {name}" if name[:4].isdigit() else f"{name} for {label}"
    return miscitation(citation, cells, f"{subject} is {truth}, not {citation.text}")


def omission(span: tuple[int, int], cells: list[Cell], reason: str, index: TableIndex) -> Finding:
    names = list(dict.fromkeys(shown(index, cell) for cell in cells[:MOST_CELLS]))
    note = f"{reason} {', '.join(names[:3])}{' and others' if names[3:] else ''}"
    start, end = span
    return Finding(
        kind="omitted_information", start=start, end=end, cells=cells[:MOST_CELLS], note=note
    )


def shown(index: TableIndex, cell: Cell) -> str:
    text = " ".join(index.table.rows[cell[0]][cell[1]].split())
    return (text[:57] + "…" if len(text) > 60 else text) or "empty"
