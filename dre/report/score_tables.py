"""The scores as CSV, Markdown and LaTeX. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from dre.errors import printable
from dre.evaluation.breakdowns import FACETS
from dre.evaluation.effort import MEANS, SHARES
from dre.evaluation.metrics import COUNTS
from dre.evaluation.observations import GroupKey
from dre.report.sheets import Sheet, all_sheets
from dre.report.wording import Document, notes, shown_metrics

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\~{}",
    "^": r"\^{}",
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "[": "{[}",
    "*": "{*}",
    "·": r"$\cdot$",
    "–": "--",
    "→": r"$\to$",
}


def flat_rows(document: Document) -> list[dict[str, Any]]:
    """A row for each group, in fractions, with a column for each end of each interval."""
    names = [*GroupKey._fields, *document.get("by", []), *COUNTS, "coverage", "corrected_by"]
    metrics, rows = shown_metrics(document), []
    has_agent = any("agent" in group for group in document["groups"])
    for group in document["groups"]:
        estimates = {name: group.get(name, {}) for name in metrics} | group["by_kind"]
        for facet in sorted(set(document.get("facets", [])) - {"kind"}):
            estimates |= {f"{facet}_{x}": group[f"by_{facet}"][x] for x in FACETS[facet]}
        row = {name: group.get(name) for name in names}
        if has_agent:
            used = group.get("agent", {})
            row |= {name: used.get(name) for name in MEANS}
            estimates |= {name: used.get(name, {}) for name in SHARES}
        for name, estimate in estimates.items():
            row[name] = estimate.get("value")
            row |= {f"{name}_{end}": estimate.get(end) for end in ("low", "high")}
        rows.append(row)
    return rows


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> object:
        # A spreadsheet would run text that begins like a formula.
        if not isinstance(value, str):
            return value
        is_number = re.fullmatch(r"[+-]?[\d.,]+%?", value)
        return value if is_number else re.sub(r"^(?=\s*[=+\-@]|\t)", "'", printable(value))

    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return out.getvalue()


def to_csv(document: Document) -> str:
    rows = flat_rows(document)
    return csv_text([rows[0], *(row.values() for row in rows)])


def markdown_text(text: str) -> str:
    return re.sub(r"[\\|`*_<\[&~$#]", r"\\\g<0>", " ".join(text.split()))


def markdown_table(sheet: Sheet) -> str:
    """Only the header and the first column hold names, so the figures need no escapes."""
    header, *rows = sheet
    lines = [
        [*map(markdown_text, header)],
        *([markdown_text(name), *figures] for name, *figures in rows),
    ]
    first, *others = (f"| {' | '.join(line)} |\n" for line in lines)
    return first + "|---" + "|--:" * len(header[1:]) + "|\n" + "".join(others)


def to_markdown(document: Document) -> str:
    remarks = "".join(f"- {markdown_text(note)}\n" for note in notes(document))
    return "\n".join([*map(markdown_table, all_sheets(document)), remarks])


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))


def latex_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A booktabs `tabular`, from the lines of its head and its cells, both already in LaTeX."""
    lines = [
        rf"\begin{{tabular}}{{l{'r' * len(rows[0][1:])}}}",
        r"\toprule",
        *head,
        r"\midrule",
        *map(latex_row, rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def to_latex(document: Document) -> str:
    """The notes are comments, so that the tables can go into any float."""
    escaped = ([[*map(latex_text, row)] for row in sheet] for sheet in all_sheets(document))
    tables = [latex_table([latex_row(header)], rows) for header, *rows in escaped]
    return "\n".join(tables) + "".join(f"% {' '.join(x.split())}\n" for x in notes(document))
