"""An audit for the terminal, and as one page with no script."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dre.audit.results import Audit, Claim, Problem
from dre.io.writing import replacing
from dre.report.terminal import plain

_MOST_ROWS = 5


def summary(audit: Audit) -> str:
    rate = "none could be checked" if audit.support_rate is None else f"{audit.support_rate:.0%}"
    counts = ", ".join(f"{count} {status}" for status, count in audit.counts.items())
    return (
        f"Support rate: {rate}. Claims: {counts}. "
        f"Values in tables and charts compared with a source: {audit.values_compared}."
    )


def print_audit(audit: Audit) -> None:
    lines = [f"{each.place}: {each.kind}: {each.note}" for each in audit.problems]
    lines += (
        f"{claim.place}: partly supported: no cell accounts for {', '.join(claim.untraced)}"
        for claim in audit.claims
        if claim.status == "partly supported"
    )
    for line in lines:
        print(plain(" ".join(line.split())).plain)
    print(summary(audit))


def write_page(audit: Audit, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("dre.audit", "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("audit.html").render(
        audit=audit, summary=summary(audit), excerpt=_excerpt
    )
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _excerpt(item: Claim | Problem) -> dict[str, Any] | None:
    if item.source is None or not item.cells:
        return None
    table, rows = item.source.table, list(dict.fromkeys(row for row, _ in item.cells))[:_MOST_ROWS]
    marked = [[(text, (r, c) in item.cells) for c, text in enumerate(table.rows[r])] for r in rows]
    return {"name": item.source.name, "header": table.header, "rows": marked}
