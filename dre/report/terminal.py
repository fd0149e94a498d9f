"""Responses and tables in the terminal. Users' text goes in as `Text`, never as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from dre.errors import printable
from dre.evaluation.breakdowns import cells_of
from dre.records import Cell, Finding, Response
from dre.tables import Table

_WRONG, _TRUE = "bold red underline", "bold green"
_MAX_ROWS, _MAX_COLUMNS = 5, 6
_MAX_EXCERPTS = 20
_MAX_RESULT_ROWS = 10
_LOG_WIDTH = 160


def console() -> Console:
    out = Console(highlight=False)
    return out if out.is_terminal else Console(highlight=False, width=_LOG_WIDTH)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def show_steps(response: Response) -> None:
    """Print an agent's queries and charts, each with its result."""
    out = console()
    for number, step in enumerate(response.agent_steps or (), 1):
        out.print(f"Step {number}: {'chart' if step.spec else 'query'}", style="bold")
        out.print(plain("\n".join(filter(None, (step.sql, step.spec))), "cyan"), soft_wrap=True)
        if not step.result:
            out.print(plain(f"Error: {step.error}\n", "yellow"), soft_wrap=True)
            continue
        show_rows(out, [step.result.header, *step.result.rows[:_MAX_RESULT_ROWS]])
        if len(step.result.rows) > _MAX_RESULT_ROWS:
            out.print(f"The first {_MAX_RESULT_ROWS} of {len(step.result.rows):,} rows.\n")
        if step.has_literals:
            out.print("The model typed these numbers, so they are no evidence.\n", style="yellow")


def show_response(tables: Sequence[Table], response: Response) -> None:
    """Print the response with its wrong words marked, then each finding beside its cells."""
    out, findings = console(), sorted(response.findings, key=lambda finding: finding.start)
    tables = [*tables, *response.results]
    # A response that loops repeats one error; it gets one number.
    numbered: dict[object, tuple[int, Finding]] = {}
    marked, position = Text(), 0
    for finding in findings:
        key = finding.note, finding.table, *finding.cells
        number, _ = numbered.setdefault(key, (len(numbered) + 1, finding))
        start = max(finding.start, position)
        marked.append(plain(response.text[position:start]))
        if finding.end > start:
            marked.append(plain(f"«{response.text[start : finding.end]}»", _WRONG))
        marked.append(f"[{number}]", "red")
        position = max(position, finding.end)
    marked.append(plain(response.text[position:].rstrip()))
    out.print(marked, soft_wrap=True)
    for number, finding in numbered.values():
        line = response.text.count("\n", 0, finding.start) + 1
        heading = f"\n[{number}] line {line}, {finding.kind.replace('_', ' ')}: "
        chance = f" ({finding.score:.0%} sure)" if finding.score else ""
        out.print(plain(heading, "red") + plain(finding.note + chance), soft_wrap=True)
        if (cells := cells_of(finding, tables)) and number <= _MAX_EXCERPTS:
            table = tables[finding.table]
            if len(tables) > 1:
                title = f": {table.title}" if table.title else ""
                out.print(plain(f"In table {finding.table + 1}{title}"))
            out.print(_excerpt(table, cells))
    for error in dict.fromkeys(segment.error for segment in response.segments if segment.error):
        out.print(plain(f"\nA segment could not be judged: {error}", "yellow"))
    if findings:
        out.print(f"\n{len(findings)} DRE{'s' * (len(findings) > 1)} found.", style="red")
    elif response.status == "clean":
        _show_coverage(out, response)


def _show_coverage(out: Console, response: Response) -> None:
    coverage = response.coverage
    if coverage and not coverage.checked:
        cause = (
            f"none of the {coverage.values} values in the text could be compared with the table"
            if coverage.values
            else "the text cites no value that could be compared with the table"
        )
        out.print(f"\nNOTHING CHECKED: {cause}. It may still misread it.", style="bold yellow")
        return
    out.print("\nNo DRE found.", style="green")
    if coverage:
        counts = f"{coverage.checked} of the {coverage.values} values in the text"
        out.print(f"Compared {counts} with their rows. Any others are unchecked.")


def _excerpt(table: Table, cells: list[Cell]) -> Grid:
    rows = list(dict.fromkeys(row for row, _ in cells))[:_MAX_ROWS]
    wanted = dict.fromkeys([*(column for _, column in cells), *range(len(table.header))])
    columns = sorted(list(wanted)[:_MAX_COLUMNS])
    grid = Grid("row", box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        grid.add_column(plain(table.column_name(column)), overflow="fold")
    for row in rows:
        texts = [
            plain(f"»{table.rows[row][column]}«", _TRUE)
            if (row, column) in cells
            else plain(table.rows[row][column])
            for column in columns
        ]
        grid.add_row(str(row + 1), *texts)
    return grid


def show_rows(out: Console, rows: list[list[str]]) -> None:
    grid = Grid(box=box.SIMPLE_HEAD)
    for at, name in enumerate(rows[0]):
        grid.add_column(plain(name), justify="right" if at else "left", overflow="fold")
    for row in rows[1:]:
        grid.add_row(*map(plain, row))
    out.print(grid)
