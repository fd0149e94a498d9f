"""Audit a report: its references, its tables and charts, its claims, and their consistency."""

from collections.abc import Iterator
from pathlib import Path

from dre.audit.claims import ClaimChecker
from dre.audit.consistency import inconsistencies
from dre.audit.copies import Copy, CopyFinder
from dre.audit.document import Block, Chart, Place, Point, ReportTable
from dre.audit.points import points_of
from dre.audit.readers import read_report
from dre.audit.readers.pictures import read_carried_data
from dre.audit.references import broken_references, outline_of
from dre.audit.results import Audit, Kind, Problem
from dre.audit.sentences import sentences_of
from dre.audit.sources import Source
from dre.judges import Judge


async def audit_reports(paths: list[Path], files: list[Source], judge: Judge) -> Audit:
    audit = Audit()
    reports = [read_report(path) for path in paths]  # a bad file shows before any call is paid
    for path, blocks in zip(paths, reports, strict=True):
        for chart in (each for each in blocks if isinstance(each, Chart)):
            read_carried_data(chart, path.parent)
        await audit_blocks(blocks, files, judge, audit)
    used = {source.file for source in audit.used}
    for file in dict.fromkeys(source.file for source in files if source.file not in used):
        note = "no claim, table or chart draws on it"
        audit.problems.append(Problem("uncited source", Place(str(file), 1, 1), note))
    return audit


async def audit_blocks(
    blocks: list[Block], files: list[Source], judge: Judge, audit: Audit
) -> None:
    """Add one report's claims and findings to `audit`."""
    outline = outline_of(blocks)
    problems = list(broken_references(outline))
    names = {id(block): label for label, block in outline.labels.items()}

    truths: dict[int, Source] = {}  # for each of the report's tables, what to judge claims by
    finder = CopyFinder(files)
    for block in (each for each in blocks if isinstance(each, ReportTable)):
        caption = f"{outline.captions.get(id(block), '')} {block.table.title or ''}".strip()
        name = names.get(id(block), f"the table on line {block.place.line}")
        own = Source(name, block.table, title=caption)
        points = points_of(block.table, block.cell_places.__getitem__, caption)
        copy = finder.original_of(points, caption)
        # Where the table is all copied, a claim that repeats its mistake is wrong too.
        is_whole = copy and copy.named == len(points)
        truths[id(block)] = copy.source if copy and is_whole else own
        if files:
            problems += _compared(block.place, "wrong cell", points, copy, audit)
    sources = list(dict.fromkeys([*files, *truths.values()]))

    finder = CopyFinder(sources)
    for chart in (each for each in blocks if isinstance(each, Chart)):
        if chart.points:
            caption = f"{outline.captions.get(id(chart), '')} {chart.title}"
            copy = finder.original_of(chart.points, caption)
            problems += _compared(chart.place, "wrong chart value", chart.points, copy, audit)
        else:
            note = f"{chart.what}: {chart.why_unchecked}"
            problems.append(Problem("not checked", chart.place, note))

    by_label = {label: truths[id(b)] for label, b in outline.labels.items() if id(b) in truths}
    sentences = list(sentences_of(outline.body))
    claims = await ClaimChecker(judge, sources, by_label).check(sentences)
    figures = [figure for claim in claims for figure in claim.figures]
    problems += (
        Problem("contradicted claim", each.place, each.note, each.cells, each.words)
        for each in figures
        if each.status == "contradicted"
    )
    quoted = {each.place for each in figures if each.status == "quoted"}
    problems += (
        each
        for each in inconsistencies(sentences, lambda w: any(w in s.index.words for s in sources))
        if not quoted >= {each.place, each.other_place}  # two cells are two quantities
    )
    audit.claims += claims
    audit.problems += sorted(problems, key=lambda problem: problem.place)
    audit.used.update(cell.source for figure in figures for cell in figure.cells)


def _compared(
    place: Place, kind: Kind, points: list[Point], copy: Copy | None, audit: Audit
) -> Iterator[Problem]:
    what = "table" if kind == "wrong cell" else "chart"
    if copy is None:
        yield Problem("not checked", place, f"a {what}: no source has its labels or its values")
        return
    audit.used.add(copy.source)
    audit.values_compared += len(copy.compared)
    audit.chart_values_compared += len(copy.compared) * (what == "chart")
    for point, cell, agrees, _ in copy.compared:
        if not agrees:
            name = ", ".join([*point.labels, *filter(None, point.hints[:1])])
            note = f"{name} is {cell.text} in {copy.source.name}, not {point.value}"
            yield Problem(kind, point.place, note, [cell], point.value, around=(f"{name}: ", ""))
    if left := len(points) - len(copy.compared):
        note = f"{left} of this {what}'s {len(points)} values are not in {copy.source.name}"
        yield Problem("not checked", place, note)
