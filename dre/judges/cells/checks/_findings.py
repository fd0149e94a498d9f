"""How the checks word a finding."""

from dre.judges.cells.citations import Citation
from dre.judges.cells.index import TableIndex
from dre.records import Cell, Finding

MOST_CELLS = 20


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


def row_label(index: TableIndex, avoiding: int) -> int:
    """The column that best tells one row from another."""
    names = (c for c in range(len(index.table.header)) if c != avoiding and c not in index.numeric)
    return next(names, avoiding)


def shown(index: TableIndex, cell: Cell) -> str:
    text = " ".join(index.table.rows[cell[0]][cell[1]].split())
    return (text[:57] + "…" if len(text) > 60 else text) or "empty"
