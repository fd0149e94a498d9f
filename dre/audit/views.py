"""An audit for the terminal, and as one HTML page with no script."""

from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from dre.audit.document import Place
from dre.audit.results import Audit, Claim, Figure
from dre.audit.sources import SourceCell
from dre.errors import printable

_MAX_ROWS, _MAX_COLUMNS = 12, 4  # of an excerpt; a wider table shows only the columns that matter


class Excerpt(NamedTuple):
    name: str
    header: list[str]
    rows: list[list[tuple[str, bool]]]  # each cell's text, and whether to mark it
    more: int  # rows that are left out


def summary(audit: Audit) -> list[str]:
    rate = "none could be checked" if audit.support_rate is None else f"{audit.support_rate:.0%}"
    kinds = ", ".join(f"{kind}: {count}" for kind, count in audit.finding_counts.items() if count)
    return [
        f"Findings: {len(audit.problems)} ({kinds})." if kinds else "Findings: 0.",
        f"Support rate: {rate}. Claims: {_listed(audit.counts)}.",
        f"Figures in claims: {_listed(audit.figure_counts)}.",
        f"Values in tables and charts compared with a source: {audit.values_compared}.",
    ]


def print_audit(audit: Audit) -> None:
    lines = [f"{each.place}: {each.kind}: {each.note}" for each in audit.problems]
    lines += [
        f"{figures[0].place}: {_status(claim)}: no cell accounts for "
        + "; ".join(each.words for each in figures)
        + " (the sentence cites a source)" * (figures[0].status == "cited")
        for claim in audit.claims
        if (figures := claim.untraced)
    ]
    for line in [*lines, *summary(audit)]:
        print(printable(" ".join(line.split())))
    if audit.rubric:
        print("Rubric (experimental):")
    for name, score in audit.rubric.items():
        reason = score.reason.replace("\n", "\n" + " " * 38)
        print(printable(f"  {name.replace('_', ' '):25} {score.shown:>8}  {reason}"))


def template(package: str, name: str) -> Template:
    """A page that may import `cells.html`, the excerpts of tables."""
    loader = ChoiceLoader([PackageLoader(each, ".") for each in (package, "dre.audit")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals["excerpts"] = _excerpts
    return environment.get_template(name)


def render_page(audit: Audit) -> str:
    # Where each figure stands: the number of its claim, and the claim.
    claim_at: dict[Place | None, tuple[int, Claim]] = {}
    for number, claim in enumerate(audit.claims, 1):
        claim_at |= dict.fromkeys([claim.place, *(f.place for f in claim.figures)], (number, claim))
    return template("dre.audit", "audit.html").render(
        audit=audit, summary=summary(audit), claim_at=claim_at, pieces=_pieces
    )


def _status(claim: Claim) -> str:
    return "not checkable" if claim.status == "contradicted" else claim.status


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _pieces(claim: Claim) -> Iterator[tuple[str, Figure | None]]:
    """The claim's text, cut at its figures, without Markdown's marks of emphasis."""
    at = 0
    for figure in (each for each in claim.figures if each.words):
        if figure.start >= at:
            yield claim.text[at : figure.start].replace("**", ""), None
            at = figure.start + len(figure.words)
            yield claim.text[figure.start : at].replace("**", ""), figure
    yield claim.text[at:].replace("**", ""), None


def _excerpts(cells: list[SourceCell]) -> Iterator[Excerpt]:
    for source in dict.fromkeys(each.source for each in cells):
        marked = {(each.row, each.column) for each in cells if each.source is source}
        table, rows = source.table, sorted({row for row, _ in marked})
        columns = list(range(len(table.header)))
        if len(columns) > _MAX_COLUMNS:
            columns = sorted({*source.index.key_columns[0], *(column for _, column in marked)})
        yield Excerpt(
            source.name,
            [table.header[column] for column in columns],
            [[(table.rows[r][c], (r, c) in marked) for c in columns] for r in rows[:_MAX_ROWS]],
            max(len(rows) - _MAX_ROWS, 0),
        )
