"""Views for the terminal. Users' text goes in as `Text`, so it is never read as markup."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from dre.evaluation.metrics import KINDS
from dre.records import Finding, Response
from dre.report.score_tables import (
    CELLS_CAVEAT,
    Summary,
    difference_rows,
    group_label,
    percent,
    rate_rows,
)
from dre.tables import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_WRONG, _TRUE = "bold red underline", "bold green"
_MOST_ROWS, _MOST_COLUMNS = 5, 6
_MOST_EXCERPTS = 20
_LOG_WIDTH = 160


def console() -> Console:
    out = Console(highlight=False)
    return out if out.is_terminal else Console(highlight=False, width=_LOG_WIDTH)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\r", "")), style)


def show_response(tables: Table | Sequence[Table], response: Response) -> None:
    """Print the response with its wrong words marked, then each finding beside its cells."""
    tables = [tables] if isinstance(tables, Table) else tables
    out, findings = console(), sorted(response.findings, key=lambda finding: finding.start)
    # A response that loops repeats one error; it gets one number.
    distinct = {(finding.note, finding.table, *finding.cells): finding for finding in reversed(findings)}
    numbers = {key: n for n, key in enumerate(sorted(distinct, key=lambda k: distinct[k].start), 1)}
    marked, position = Text(), 0
    for finding in findings:
        start = max(finding.start, position)
        marked.append(plain(response.text[position:start]))
        if finding.end > start:
            marked.append(plain(f"«{response.text[start : finding.end]}»", _WRONG))
        marked.append(f"[{numbers[finding.note, finding.table, *finding.cells]}]", "red")
        position = max(position, finding.end)
    marked.append(plain(response.text[position:].rstrip()))
    out.print(marked, soft_wrap=True)
    for key, number in numbers.items():
        finding = distinct[key]
        line = response.text.count("\n", 0, finding.start) + 1
        heading = f"\n[{number}] line {line}, {finding.kind.replace('_', ' ')}: "
        chance = f" ({finding.score:.0%} sure)" if finding.score else ""
        out.print(plain(heading, "red") + plain(finding.note + chance), soft_wrap=True)
        if finding.cells and number <= _MOST_EXCERPTS:
            out.print(_excerpt(tables[finding.table], finding))
    for error in dict.fromkeys(segment.error for segment in response.segments if segment.error):
        out.print(plain(f"\nA segment could not be judged: {error}", "yellow"))
    if response.status == "clean":
        out.print("\nNo DRE found.", style="green")
        if coverage := response.coverage:
            counts = f"{coverage.checked} of the {coverage.values} values in the text"
            out.print(f"Compared {counts} with their rows. Any others are unchecked.")
    elif findings:
        out.print(f"\n{len(findings)} DRE{'s' * (len(findings) > 1)} found.", style="red")


def _excerpt(table: Table, finding: Finding) -> Grid:
    rows = list(dict.fromkeys(row for row, _ in finding.cells))[:_MOST_ROWS]
    wanted = dict.fromkeys([*(column for _, column in finding.cells), *range(len(table.header))])
    columns = sorted(list(wanted)[:_MOST_COLUMNS])
    grid = Grid("row", box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        grid.add_column(plain(table.column_name(column)), overflow="fold")
    for row in rows:
        cells = [
            plain(f"»{table.rows[row][column]}«", _TRUE)
            if (row, column) in finding.cells
            else plain(table.rows[row][column])
            for column in columns
        ]
        grid.add_row(str(row + 1), *cells)
    return grid


def show_scores(document: Summary) -> None:
    out, groups = console(), document["groups"]
    separator = " " if out.width >= 140 else "\n"
    counted = {
        "unknown": "Unknown",
        "no_answer": "No answer",
        "cut_off": "Cut off",
        "nothing_checked": "Nothing checked",
    }
    details = [["Model · dataset", "Incorrect citation", "Omitted information", *counted.values()]]
    for group in groups:
        by_kind = (percent(group["by_kind"][kind], separator) for kind in KINDS)
        counts = (str(group.get(name, "–")) for name in counted)
        details.append([group_label(group, groups), *by_kind, *counts])
    for rows in (rate_rows(groups, separator), details, difference_rows(document, separator)):
        if rows:
            show_rows(out, rows)
    out.print("Percentages, with 95% intervals clustered by table.")
    if any(group["judge"] == "cells" and "labels" not in group for group in groups):
        out.print(CELLS_CAVEAT)


def show_rows(out: Console, rows: list[list[str]]) -> None:
    grid = Grid(box=box.SIMPLE_HEAD)
    for at, name in enumerate(rows[0]):
        grid.add_column(plain(name), justify="right" if at else "left", overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(plain, row))
    out.print(grid)
