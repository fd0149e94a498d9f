"""The audit of a report, step by step."""

from collections.abc import Iterator
from pathlib import Path

from dre.audit.claims import ClaimChecker
from dre.audit.consistency import inconsistencies
from dre.audit.copies import Copy, find_original
from dre.audit.document import Block, Chart, Place, Point, ReportTable
from dre.audit.points import points_of
from dre.audit.readers import read_report
from dre.audit.references import broken_references, outline_of
from dre.audit.results import Audit, Kind, Problem
from dre.audit.sentences import sentences_of
from dre.audit.sources import Source, named_among
from dre.concurrency import gather
from dre.judges import Judge


async def audit_reports(paths: list[Path], files: list[Source], judge: Judge) -> Audit:
    audit = Audit()
    for blocks in [read_report(path) for path in paths]:  # a bad file shows before any call is paid
        await audit_blocks(blocks, files, judge, audit)
    used = {source.file for source in audit.used}
    for file in dict.fromkeys(source.file for source in files if source.file not in used):
        note = "no claim, table or chart draws on it"
        audit.problems.append(Problem("uncited source", Place(str(file), 1, 1), note))
    return audit


async def audit_blocks(
    blocks: list[Block], files: list[Source], judge: Judge, audit: Audit
) -> None:
    outline = outline_of(blocks)
    problems = list(broken_references(outline))
    names = {id(block): label for label, block in outline.labels.items()}

    truths: dict[int, Source] = {}  # for each of the report's tables, what to judge claims by
    for block in (each for each in blocks if isinstance(each, ReportTable)):
        own = Source(names.get(id(block), f"the table on line {block.place.line}"), block.table)
        points = points_of(block.table, block.cell_places.__getitem__, block.table.title or "")
        captions = outline.captions.get(id(block), ""), block.table.title or ""
        copy = find_original(points, named_among(files, list(captions)))
        # Where the table is all copied, a claim that repeats its mistake is wrong too.
        truths[id(block)] = copy.source if copy and _is_plain_copy(copy, points, own) else own
        if files:
            problems += _compared(block.place, "wrong cell", points, copy, audit)
    sources = list(dict.fromkeys([*files, *truths.values()]))

    for chart in (each for each in blocks if isinstance(each, Chart)):
        if chart.points:
            copy = find_original(chart.points, named_among(sources, [chart.title]))
            problems += _compared(chart.place, "wrong chart value", chart.points, copy, audit)
        else:
            problems.append(
                Problem("not checked", chart.place, f"{chart.what}: {chart.why_unchecked}")
            )

    by_label = {label: truths[id(b)] for label, b in outline.labels.items() if id(b) in truths}
    checker, sentences = ClaimChecker(judge, sources, by_label), list(sentences_of(outline.body))
    claims = list(filter(None, await gather(map(checker.check, sentences))))
    problems += [problem for claim in claims for problem in claim.problems]
    problems += inconsistencies(sentences, lambda word: any(word in s.index.terms for s in sources))
    audit.claims += claims
    audit.problems += sorted(problems, key=lambda problem: problem.place)
    audit.used.update(claim.source for claim in claims if claim.source)


def _is_plain_copy(copy: Copy, points: list[Point], own: Source) -> bool:
    """Whether the source has all of the table, under the same columns' names."""
    return (
        len(copy.compared) == len(points)
        and own.index.header_words <= copy.source.index.header_words
    )


def _compared(
    place: Place, kind: Kind, points: list[Point], copy: Copy | None, audit: Audit
) -> Iterator[Problem]:
    what = "table" if kind == "wrong cell" else "chart"
    if copy is None:
        yield Problem("not checked", place, f"a {what}: no source holds its values")
        return
    audit.used.add(copy.source)
    audit.values_compared += len(copy.compared)
    for point, (row, column), agrees in copy.compared:
        if not agrees:
            name = ", ".join([*point.labels, *filter(None, point.hints[:1])])
            truth = copy.source.table.rows[row][column]
            note = f"{name} is {truth} in {copy.source.name}, not {point.value}"
            yield Problem(kind, point.place, note, copy.source, [(row, column)], point.value)
    if left := len(points) - len(copy.compared):
        note = f"{left} of this {what}'s {len(points)} values are not in {copy.source.name}"
        yield Problem("not checked", place, note)
