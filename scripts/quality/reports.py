"""Measure `dre audit`, and write the tables of docs/audit.md.

Usage: python -m scripts.quality.reports [CORPUS]
"""

import asyncio
import random
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dre.audit.auditing import audit_reports
from dre.audit.results import Audit, Problem
from dre.audit.sources import Source, SourceCell, read_sources
from dre.judges.cells import CellsJudge
from scripts.judge.corpus import Item, read_corpus
from scripts.quality.pages import ROOT, fill, table

TUNED_ON, HELD_OUT = ("transit", "software"), ("hospital", "grocer")
TRIALS, ERRORS_PER_TRIAL = 25, 8
DIGIT, NEXT_ROW = "Prose, a digit changed", "Prose, the next row's value"

_NUMBER = re.compile(
    r"(?<![\w.\[])(?!(?:19|20)\d\d\b)\d+(?:,\d{3})*(?:\.\d+)?(?![\w\]]|\. [A-Z].*\n\d)"
)
_LABEL = re.compile(r"(?:Table|Figure|[Ss]ection|#) $")
_BEYOND_THE_GAME = re.compile(
    r"season|streak|straight|averag|in a row|\bgames\b|\btries\b|their last"
)


class Site(NamedTuple):
    """A number in the report, and the cells that have its text."""

    start: int
    end: int
    kind: str
    cells: list[SourceCell]


class Planted(NamedTuple):
    site: Site
    kind: str
    written: str
    line: int
    column: int

    def is_found_by(self, problem: Problem) -> bool:
        if self.kind == "Charts":
            return problem.kind == "wrong chart value" and self.written in problem.words
        places = filter(None, (problem.place, problem.other_place))
        return any(p.line == self.line and 0 <= self.column - p.column <= 2 for p in places)


def audited(text: str, sources: list[Source]) -> Audit:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.md")
        path.write_text(text)
        return asyncio.run(audit_reports([path], sources, CellsJudge()))


def contradictions(audit: Audit) -> list[Problem]:
    return [problem for problem in audit.problems if problem.is_contradiction]


def sites_in(text: str, sources: list[Source]) -> Iterator[Site]:
    cells = defaultdict(list)
    for source in sources:
        for row, line in enumerate(source.table.rows):
            for column in range(1, len(line)):
                cells[_digits(line[column])].append(SourceCell(source, row, column))
    for found in _NUMBER.finditer(text):
        before, digits = text[: found.start()], _digits(found[0])
        if digits in cells and len(digits) > 1 and not _LABEL.search(before[-10:]):
            is_in_row = before.rpartition("\n")[2].startswith("|")
            kind = "Charts" if before.count("```") % 2 else "Tables" if is_in_row else "Prose"
            yield Site(*found.span(), kind, cells[digits])


def _digits(text: str) -> str:
    return text.replace(",", "").lstrip("-")


def miscopied(written: str, site: Site, chance: random.Random) -> tuple[str, str]:
    neighbours = [
        other
        for source, row, column in site.cells
        for line in source.table.rows[max(row - 1, 0) : row + 2]
        if (other := _digits(line[column])) != _digits(written) and other[:1].isdigit()
    ]
    if neighbours and chance.random() < 0.5:
        other = chance.choice(neighbours)
        return f"{int(other):,}" if "," in written and other.isdigit() else other, NEXT_ROW
    at = chance.choice([at for at, each in enumerate(written) if each.isdigit()])
    digit = chance.choice([each for each in "123456789" if each != written[at]])
    return written[:at] + digit + written[at + 1 :], DIGIT


def plant(text: str, sites: list[Site], chance: random.Random) -> tuple[str, list[Planted]]:
    changed, at, errors = "", 0, []
    for site in sorted(chance.sample(sites, ERRORS_PER_TRIAL), key=lambda each: each.start):
        wrong, how = miscopied(text[site.start : site.end], site, chance)
        changed += text[at : site.start]
        line, column = changed.count("\n") + 1, len(changed) - changed.rfind("\n")
        errors.append(
            Planted(site, how if site.kind == "Prose" else site.kind, wrong, line, column)
        )
        changed, at = changed + wrong, site.end
    return changed + text[at:], errors


def measure(name: str, trials: int = TRIALS) -> dict[str, list[bool]]:
    """For each row of the docs' table, what succeeded and what failed in one report."""
    folder, chance = ROOT / "data/reports" / name, random.Random(0)
    text, sources = (folder / "report.md").read_text(), read_sources(sorted(folder.glob("*.csv")))
    sites, marks = list(sites_in(text, sources)), defaultdict(list)
    for _ in range(trials):
        changed, errors = plant(text, sites, chance)
        audit = audited(changed, sources)
        problems = contradictions(audit)
        untraced = [figure for claim in audit.claims for figure in claim.untraced]
        for error in errors:
            found = list(filter(error.is_found_by, problems))
            marks[error.kind].append(bool(found))
            if error.site.kind == "Prose":
                listed = (Problem("not checked", each.place, "") for each in untraced)
                marks["Prose"].append(bool(found))
                marks["listed"].append(bool(found) or any(map(error.is_found_by, listed)))
                if named := [cell for each in found for cell in each.cells]:
                    marks["cell"].append(named[0] in error.site.cells)
        marks["precision"] += (any(e.is_found_by(each) for e in errors) for each in problems)
    figures = [figure for claim in audited(text, sources).claims for figure in claim.figures]
    marks["alarms"] = [figure.status == "contradicted" for figure in figures]
    marks["traced"] = [figure.is_supported for figure in figures]
    return marks


ROWS = {
    "Prose": "Recall: numbers in prose",
    DIGIT: "… with a digit changed",
    NEXT_ROW: "… with the next row's value",
    "listed": "… found, or listed as untraced",
    "cell": "Findings in prose that name the right cell",
    "Tables": "Recall: tables",
    "Charts": "Recall: charts",
    "precision": "Precision",
    "alarms": "Nothing planted: figures contradicted",
    "traced": "Nothing planted: figures traced to cells",
}


def summaries(items: list[Item]) -> list[str]:
    caught, right = [], []
    for item in items:
        sentences = re.finditer(r".+?(?: \. |$)", item.text)
        inside = [range(*s.span()) for s in sentences if not _BEYOND_THE_GAME.search(s[0])]
        sources = [Source("box score", each) for each in item.case.tables]
        starts = [each.place.column - 1 for each in contradictions(audited(item.text, sources))]
        spans = [(s["type"], range(s["start"] - 3, s["end"] + 3)) for s in item.spans]
        caught += [
            any(start in span for start in starts)
            for kind, span in spans
            if kind == "number" and any(span[3] in each for each in inside)
        ]
        right += [
            any(start in span for _, span in spans)
            for start in starts
            if any(start in each for each in inside)
        ]
    return [share(caught), share(right)]


def share(marks: list[bool]) -> str:
    return f"{100 * sum(marks) / len(marks):.0f}% of {len(marks)}" if marks else "–"


def main(corpus: Path | None) -> None:
    header = [*(f"`{n}` (held out)" for n in HELD_OUT), *(f"`{n}` (tuned on)" for n in TUNED_ON)]
    results = [measure(name) for name in (*HELD_OUT, *TUNED_ON)]
    rows = ([title, *(share(marks[key]) for marks in results)] for key, title in ROWS.items())
    sections = {"planted": table(["", *header], *rows)}
    if corpus:
        games = [item for item in read_corpus([corpus]) if item.set == "summaries"]
        sections["summaries"] = table(
            ["Summaries", "Recall of number errors", "Precision"],
            ["Held out", *summaries([each for each in games if each.is_test])],
            ["Tuned on", *summaries([each for each in games if not each.is_test])],
        )
    fill(ROOT / "docs/audit.md", sections)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
