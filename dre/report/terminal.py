"""Views for the terminal. Users' text goes in as `Text`, so it is never read as markup."""

import re
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from dre.evaluation.metrics import KINDS, METRICS
from dre.records import Finding, Response
from dre.tables import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_WRONG, _TRUE = "bold red underline", "bold green"
_MOST_ROWS, _MOST_COLUMNS = 5, 6
_LOG_WIDTH = 160


def console() -> Console:
    out = Console(highlight=False)
    return out if out.is_terminal else Console(highlight=False, width=_LOG_WIDTH)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\r", "")), style)


def percent(estimate: dict[str, Any], separator: str = " ") -> str:
    if estimate["value"] is None:
        return "–"
    value, low, high = (100 * estimate[name] for name in ("value", "low", "high"))
    return f"{value:.1f}{separator}[{low:.1f}, {high:.1f}]"


def show_response(table: Table, response: Response) -> None:
    """The response with its wrong words marked, then each finding beside its cells."""
    out, findings = console(), sorted(response.findings, key=lambda finding: finding.start)
    marked, position = Text(), 0
    for number, finding in enumerate(findings, 1):
        start = max(finding.start, position)
        marked += plain(response.text[position:start])
        if finding.end > start:
            marked += plain(f"«{response.text[start : finding.end]}»", _WRONG)
        marked += plain(f"[{number}]", "red")
        position = max(position, finding.end)
    marked += plain(response.text[position:].rstrip())
    out.print(marked, soft_wrap=True)
    for number, finding in enumerate(findings, 1):
        line = response.text.count("\n", 0, finding.start) + 1
        heading = f"\n[{number}] line {line}, {finding.kind.replace('_', ' ')}: "
        out.print(plain(heading, "red") + plain(finding.note), soft_wrap=True)
        if finding.cells:
            out.print(_excerpt(table, finding))
    for error in dict.fromkeys(segment.error for segment in response.segments if segment.error):
        out.print(plain(f"\nA segment could not be judged: {error}", "yellow"))
    if response.status == "clean":
        out.print("\nNo DRE found.", style="green")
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


def group_label(group: dict[str, Any], groups: list[dict[str, Any]]) -> str:
    """The model and dataset, and whatever else tells this group from the others."""
    varying = [f for f in ("judge",) if len({other.get(f) for other in groups}) > 1]
    parts = [group.get(field) for field in ("model", "dataset", *varying)]
    return " · ".join(filter(None, parts)) or "all responses"


def show_scores(groups: list[dict[str, Any]]) -> None:
    out = console()
    separator = " " if out.width >= 140 else "\n"
    rates = Grid(box=box.SIMPLE_HEAD, caption="Percentages, with 95% intervals clustered by table")
    details = Grid(box=box.SIMPLE_HEAD)
    for grid, names in (
        (rates, ["n", *METRICS.values()]),
        (details, ["Incorrect citation", "Omitted information", "Unknown", "No answer"]),
    ):
        grid.add_column("Model · dataset", overflow="fold")
        for name in names:
            grid.add_column(name, justify="right")
    for group in groups:
        label = plain(group_label(group, groups))
        rates.add_row(
            label, str(group["n"]), *(plain(percent(group[m], separator)) for m in METRICS)
        )
        by_kind = (plain(percent(group["by_kind"][kind], separator)) for kind in KINDS)
        details.add_row(label, *by_kind, str(group["unknown"]), str(group["no_answer"]))
    out.print(rates, details)
    if any(group["judge"] == "cells" for group in groups):
        out.print("The cells judge misses more than half of all DREs, so true rates are higher.")
