"""Measure `dre audit`, and write the tables of docs/audit.md.

Usage: python -m scripts.quality.reports CORPUS
"""

import asyncio
import random
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dre.audit.auditing import audit_reports
from dre.audit.results import Problem
from dre.audit.sources import Source, read_sources
from dre.judges.cells import CellsJudge
from scripts.quality.corpus import read_items
from scripts.quality.measure import BEYOND_THE_GAME
from scripts.quality.pages import ROOT, fill, table

TRIALS, ERRORS_A_TRIAL = 20, 8
_NUMBER = re.compile(
    r"(?<![\w.\[])(?!(?:19|20)\d\d\b)\d+(?:,\d{3})*(?:\.\d+)?(?![\w\]]|\. [A-Z].*\n\d)"
)
_LABEL = re.compile(r"(?:Table|Figure|[Ss]ection|#) $")


class Site(NamedTuple):
    start: int
    end: int
    kind: str
    neighbours: list[str]


def contradictions(text: str, sources: list[Source]) -> list[Problem]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.md")
        path.write_text(text)
        audit = asyncio.run(audit_reports([path], sources, CellsJudge()))
    return [problem for problem in audit.problems if problem.is_contradiction]


def sites_in(text: str, sources: list[Source]) -> Iterator[Site]:
    """Each number that is the text of a cell, with the cells above and below that one."""
    beside = defaultdict(list)
    for rows in (source.table.rows for source in sources):
        for above, below in pairwise(rows):
            for pair in zip(above[1:], below[1:], strict=True):
                first, second = (cell.replace(",", "").lstrip("-") for cell in pair)
                if first != second and first[:1].isdigit() and second[:1].isdigit():
                    beside[first].append(second)
                    beside[second].append(first)
    for found in _NUMBER.finditer(text):
        before, plain = text[: found.start()], found[0].replace(",", "")
        if plain in beside and len(plain) > 1 and not _LABEL.search(before[-10:]):
            is_in_row = before.rpartition("\n")[2].startswith("|")
            kind = "chart" if before.count("```") % 2 else "table" if is_in_row else "prose"
            yield Site(*found.span(), kind, beside[plain])


def miscopied(written: str, site: Site, chance: random.Random) -> tuple[str, str]:
    if chance.random() < 0.5:
        other = chance.choice(site.neighbours)
        return f"{int(other):,}" if "," in written and other.isdigit() else other, "the next row's"
    at = chance.choice([at for at, each in enumerate(written) if each.isdigit()])
    digit = chance.choice([each for each in "123456789" if each != written[at]])
    return written[:at] + digit + written[at + 1 :], "a digit changed"


def planted(folder: Path) -> list[str]:
    text, sources = (folder / "report.md").read_text(), read_sources(sorted(folder.glob("*.csv")))
    sites, chance = list(sites_in(text, sources)), random.Random(0)
    caught, right = defaultdict(list), []
    for _ in range(TRIALS):
        changed, errors = text, []
        for site in sorted(chance.sample(sites, ERRORS_A_TRIAL), reverse=True):
            wrong, how = miscopied(text[site.start : site.end], site, chance)
            changed = changed[: site.start] + wrong + changed[site.end :]
            errors.append((site, how, wrong, text.count("\n", 0, site.start) + 1))
        problems, real = contradictions(changed, sources), set()
        for site, how, wrong, line in errors:
            met = {at for at, each in enumerate(problems) if _meets(each, site, wrong, line)}
            caught[how if site.kind == "prose" else site.kind].append(bool(met))
            real |= met
        right += [at in real for at in range(len(problems))]
    kinds = "a digit changed", "the next row's", "table", "chart"
    marks = [*(caught[kind] for kind in kinds), [m for k in kinds for m in caught[k]], right]
    return [*map(_share, marks), str(len(contradictions(text, sources)))]


def _meets(problem: Problem, site: Site, wrong: str, line: int) -> bool:
    is_there = (
        problem.kind == "wrong chart value" if site.kind == "chart" else problem.place.line == line
    )
    return (is_there and wrong in problem.words) or problem.note.endswith(f" on line {line}")


def summaries(corpus: Path, *, held_out: bool) -> list[str]:
    caught, right = [], []
    for item in read_items(corpus / "labelled-basketball.jsonl.gz"):
        if item.is_held_out is not held_out:
            continue
        sentences = re.finditer(r".+?(?: \. |$)", item.text)
        inside = [range(*s.span()) for s in sentences if not BEYOND_THE_GAME.search(s[0])]
        found = contradictions(item.text, [Source("box score", item.record.table)])
        starts = [problem.place.column - 1 for problem in found]
        spans = [(s["type"], range(s["start"] - 3, s["end"] + 3)) for s in item.label["spans"]]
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
    return [_share(caught), _share(right)]


def _share(marks: list[bool]) -> str:
    return f"{100 * sum(marks) / len(marks):.0f}% of {len(marks)}" if marks else "–"


def main(corpus: Path) -> None:
    recalls = "Prose, a digit changed", "Prose, the next row's value", "Tables", "Charts", "All"
    columns = [planted(ROOT / "data/reports" / name) for name in ("software", "transit")]
    names = [*(f"Recall: {each}" for each in recalls), "Precision", "Alarms with nothing planted"]
    sections = {
        "planted": table(
            ["", "`software` (held out)", "`transit` (tuned on)"],
            *map(list, zip(names, *columns, strict=True)),
        ),
        "summaries": table(
            ["Summaries", "Recall of number errors", "Precision"],
            ["Held out", *summaries(corpus, held_out=True)],
            ["Tuned on", *summaries(corpus, held_out=False)],
        ),
    }
    fill(ROOT / "docs/audit.md", sections)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__)))
