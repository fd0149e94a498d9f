"""Turn sentences into claims: ground each in its tables, trace its figures and ask the judge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from dre.audit.arithmetic import Arithmetic
from dre.audit.layout import Layout
from dre.audit.results import Claim, Figure
from dre.audit.sentences import PLANS, Sentence
from dre.audit.sources import Source, SourceCell
from dre.audit.tracing import Trace, Tracer
from dre.audit.variants import group_variants, variants_meant
from dre.concurrency import gather
from dre.grounding.grounder import Grounder
from dre.grounding.links import Cell
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.records import Finding

_CLAIMS_ALL = re.compile(r"(?i)\b(?:only|all|every|no|none|sole|except)\b")
_NO_NOTE = "the judge found an error"
_SURE = 0.95
_MAX_SCOPES = 32  # are kept indexed
_MAX_JUDGED = 3  # tables for one claim

_Traced = tuple[Sentence, list[Figure], tuple[Source, ...]]


@dataclass
class _Scope:
    """The tables that a sentence may be about, indexed together."""

    sources: tuple[Source, ...]

    @cached_property
    def grounder(self) -> Grounder:
        if len(self.sources) == 1:
            return self.sources[0].grounder
        return Grounder([source.titled for source in self.sources])

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.grounder.index)

    @cached_property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.layout)

    @cached_property
    def case(self) -> Case:
        return Case.from_tables([source.titled for source in self.sources])

    def cell(self, cell: Cell) -> SourceCell:
        table, row, column = self.grounder.index.place(*cell)
        return SourceCell(self.sources[table], row, column)


class ClaimChecker:
    def __init__(self, judge: Judge, sources: list[Source], by_label: dict[str, Source]) -> None:
        self._judge, self._by_label = judge, by_label
        self._groups = group_variants([each for each in sources if each.table.size])
        self._scope = lru_cache(_MAX_SCOPES)(_Scope)

    async def check(self, sentences: list[Sentence]) -> list[Claim]:
        """A claim for each sentence that states a figure, or that a table contradicts."""
        traced: list[_Traced] = []
        for (_, sources), run in groupby(sentences, lambda s: (id(s.prose), self._sources(s))):
            traced += self._trace(list(run), self._scope(sources))
        claims = await gather(self._judged(*each) for each in traced)
        return [claim for claim in claims if claim.figures or claim.error]

    def _sources(self, sentence: Sentence) -> tuple[Source, ...]:
        referenced = [self._by_label[each] for each in sentence.labels if each in self._by_label]
        groups = (variants_meant(sentence, group, referenced) for group in self._groups)
        return tuple(source for group in groups for source in group)

    def _trace(self, sentences: list[Sentence], scope: _Scope) -> Iterator[_Traced]:
        """For the sentences of one paragraph: the figures of each, and the tables it is about."""
        text = "".join(each.text for each in sentences)
        grounding = scope.grounder.ground(text, before=sentences[0].before)
        tracer = Tracer(grounding, scope.layout, scope.arithmetic)
        start = grounding.passage.segment_start
        for sentence in sentences:
            end = start + len(sentence.text)
            figures = [_figure(each, sentence, start, scope) for each in tracer.trace(start, end)]
            about = [cell.source for figure in figures for cell in figure.cells]
            about += (scope.cell(each).source for each in tracer.pointed_at(start, end))
            about = list(dict.fromkeys(about))[:_MAX_JUDGED]
            yield sentence, figures, tuple(each for each in scope.sources if each in about)
            start = end

    async def _judged(
        self, sentence: Sentence, figures: list[Figure], sources: tuple[Source, ...]
    ) -> Claim:
        claim = Claim(sentence.written, sentence.place(), figures)
        if sources:
            case = self._scope(sources).case
            verdict = await self._judge.judge(case, sentence.before, sentence.text, True)
            if verdict.status == "unknown":
                claim.error = verdict.error or "the judge gave no verdict"
            claim.figures = self._merged(sentence, figures, verdict, sources)
        for figure in claim.untraced if sentence.cites_source else ():
            figure.status = "cited"
        return claim

    def _merged(
        self, sentence: Sentence, figures: list[Figure], verdict: Verdict, sources: Sequence[Source]
    ) -> list[Figure]:
        """`cells` adds to what tracing found. Any other judge alone says what is contradicted."""
        is_cells = isinstance(self._judge, CellsJudge)
        found = []
        for finding in verdict.findings:
            figure = _contradicted(finding, sentence, sources)
            is_overruled = is_cells and _is_overruled(figure, finding, sentence, figures)
            if _applies(finding, sentence) and not is_overruled:
                found.append(figure)
        if verdict.status == "dre" and not verdict.findings:
            found.append(Figure(0, "", sentence.place(), "contradicted", note=_NO_NOTE))
        for figure in figures:
            if figure.status == "contradicted" and not is_cells:
                figure.status, figure.cells, figure.note = "untraced", [], ""
        kept = [each for each in figures if not any(_overlap(each, other) for other in found)]
        return sorted(kept + found, key=lambda each: each.start)


def _figure(trace: Trace, sentence: Sentence, shift: int, scope: _Scope) -> Figure:
    start = trace.mention.start - shift
    words = sentence.text[start : trace.mention.end - shift]
    cells = [scope.cell(each) for each in trace.cells]
    note = trace.working
    if trace.status == "quoted":
        note = f"{cells[0].label} is {cells[0].text}"
    elif trace.status == "contradicted":
        note = f"{cells[0].label} is {cells[0].text}, not {words}"
    return Figure(start, words, sentence.place(start), trace.status, cells, note, trace.confidence)


def _contradicted(finding: Finding, sentence: Sentence, sources: Sequence[Source]) -> Figure:
    start, end = (max(at - len(sentence.before), 0) for at in (finding.start, finding.end))
    cells = [SourceCell(sources[finding.table], *cell) for cell in finding.cells]
    words, note = sentence.text[start:end].rstrip(), finding.note or _NO_NOTE
    return Figure(start, words, sentence.place(start), "contradicted", cells, note)


def _applies(finding: Finding, sentence: Sentence) -> bool:
    """Nobody asked a report for every row, and a sentence is judged before its list ends."""
    if finding.kind != "omitted_information" or finding.type == "false_absence":
        return True
    return not sentence.prose.is_item and _CLAIMS_ALL.search(sentence.text) is not None


def _is_overruled(
    found: Figure, finding: Finding, sentence: Sentence, traced: list[Figure]
) -> bool:
    """Whether it is about plans, or tracing accounts better for the words or the cell."""
    if PLANS.search(sentence.text):
        return True
    if traced and found.cells and found.cells[0].is_label:
        # A row's name is wrong only if the figures are that row's, and are not blamed themselves.
        rows = {each.cells[0][:2] for each in traced if each.status == "quoted"}
        if found.cells[0][:2] not in rows or any(each.status == "contradicted" for each in traced):
            return True
    for figure in traced:
        if _overlap(figure, found):
            # A wrong sign or scale leaves the digits of a sure quote as they are.
            is_sure = figure.confidence > _SURE and finding.type != "miscopied"
            if figure.status in ("derived", "contradicted") or (
                figure.status == "quoted" and is_sure
            ):
                return True
        elif figure.status == "contradicted" and figure.cells == found.cells:
            return True
    return False


def _overlap(one: Figure, other: Figure) -> bool:
    return one.start < other.start + len(other.words) and other.start < one.start + len(one.words)
