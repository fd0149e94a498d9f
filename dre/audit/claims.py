"""Find each claim's table, judge it there, and say how far it is borne out."""

from collections.abc import Iterator
from dataclasses import dataclass

from dre.audit.figures import figures_in
from dre.audit.results import Claim, Problem
from dre.audit.sentences import Sentence
from dre.audit.sources import Source, named_among
from dre.audit.topics import Topic, topic_of
from dre.audit.tracing import Trace, trace
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.records import Cell

_MOST_TABLES = 3
_CLOSE = 0.5  # of the best table's relevance, for another to be tried too


@dataclass
class _Trial:
    source: Source
    verdict: Verdict  # its offsets count from the start of `Sentence.before`
    trace: Trace
    quoted: dict[int, Cell]  # by where the words start in the sentence


class ClaimChecker:
    def __init__(self, judge: Judge, sources: list[Source], by_label: dict[str, Source]) -> None:
        self._judge, self._sources, self._by_label = judge, sources, by_label
        self._cells = judge if isinstance(judge, CellsJudge) else CellsJudge()
        self._cases = {source: Case(source.table) for source in sources}

    async def check(self, sentence: Sentence) -> Claim | None:
        """None for a sentence that states no figure, and that no table speaks to."""
        claim = Claim(sentence.written, sentence.place())
        trials = [await self._try(sentence, *each) for each in self._candidates(sentence)]
        trials.sort(key=lambda trial: -len(trial.quoted) - len(trial.trace.derived) / 2)
        if trials and self._judge is self._cells:
            _settle(claim, sentence, trials)
        elif trials:
            await self._ask(claim, sentence, trials[0])
        if claim.problems:
            claim.status, claim.source = "contradicted", claim.problems[0].source
            claim.cells = [cell for problem in claim.problems for cell in problem.cells]
        has_figure = any(figures_in(sentence.text)) and not sentence.prose.is_heading
        return claim if has_figure or claim.status != "not checkable" or claim.error else None

    def _candidates(self, sentence: Sentence) -> list[tuple[Source, Topic]]:
        named = [self._by_label[each] for each in sentence.labels if each in self._by_label]
        texts = [sentence.text, *reversed(sentence.headings)]
        topics = [
            (s, topic_of(sentence, s.index)) for s in named or named_among(self._sources, texts)
        ]
        topics.sort(key=lambda each: -each[1].relevance)
        least = 0 if named or not topics else max(_CLOSE * topics[0][1].relevance, 0.5)
        return [each for each in topics[:_MOST_TABLES] if each[1].relevance >= least]

    async def _try(self, sentence: Sentence, source: Source, topic: Topic) -> _Trial:
        before = sentence.before
        verdict = await self._cells.judge(self._cases[source], before, sentence.text, True)
        traced = Trace() if sentence.is_of_plans else trace(sentence.text, topic, source.index)
        quoted = {figure.start: cell for figure, cell in traced.quoted.items()}
        quoted |= {each.start - len(before): each.cell for each in verdict.supports or ()}
        return _Trial(source, verdict, traced, dict(sorted(quoted.items())))

    async def _ask(self, claim: Claim, sentence: Sentence, trial: _Trial) -> None:
        """Another judge is asked about the best table alone, and has the last word."""
        case = self._cases[trial.source]
        trial.verdict = await self._judge.judge(case, sentence.before, sentence.text, True)
        claim.problems = [problem for _, problem in _findings(sentence, trial)]
        if trial.verdict.status == "unknown":
            claim.error = trial.verdict.error or "the judge gave no verdict"
        elif trial.verdict.status == "clean":
            claim.status, claim.source = "supported", trial.source
            claim.cells = list(trial.quoted.values())
        elif not claim.problems:
            note = "the judge found an error"
            claim.problems = [Problem("contradicted claim", claim.place, note, trial.source)]


def _settle(claim: Claim, sentence: Sentence, trials: list[_Trial]) -> None:
    """A sentence may draw on two tables, so what one bears out is no error by another."""
    best = trials[0]
    derived = {figure.start for trial in trials for figure in trial.trace.derived}
    found: dict[int, Problem] = {}
    for trial in trials:
        elsewhere = {start for other in trials if other is not trial for start in other.quoted}
        for start, problem in _findings(sentence, trial):
            if start not in elsewhere | derived and not sentence.is_of_plans:
                found.setdefault(start, problem)
    traced = derived.union(*(trial.quoted for trial in trials))
    for start, problem in _mismatches(sentence, best):
        is_quoted_elsewhere = any(start in trial.quoted for trial in trials[1:])
        if start not in derived and not is_quoted_elsewhere:
            found.setdefault(start, problem)
    claim.problems = [found[start] for start in sorted(found)]
    claim.error = best.verdict.error
    if traced:
        claim.untraced = [f.written for f in figures_in(sentence.text) if f.start not in traced]
        claim.status = "partly supported" if claim.untraced else "supported"
        claim.source, claim.cells = best.source, list(best.quoted.values())


def _findings(sentence: Sentence, trial: _Trial) -> Iterator[tuple[int, Problem]]:
    for finding in trial.verdict.findings:
        start, end = (max(at - len(sentence.before), 0) for at in (finding.start, finding.end))
        note, words = finding.note or "the judge found an error", sentence.text[start:end].strip()
        place = sentence.place(start)
        yield start, Problem("contradicted claim", place, note, trial.source, finding.cells, words)


def _mismatches(sentence: Sentence, trial: _Trial) -> Iterator[tuple[int, Problem]]:
    """A sentence that cites a source of its own may have its figure from there."""
    index, source = trial.source.index, trial.source
    for figure, (row, column) in trial.trace.mismatches:
        if not sentence.cites_source:
            label, truth = source.table.rows[row][0], source.table.rows[row][column]
            note = f"{index.column_name(column)} for {label} is {truth}, not {figure.written}"
            place, cells = sentence.place(figure.start), [(row, column)]
            yield (
                figure.start,
                Problem("contradicted claim", place, note, source, cells, figure.written),
            )
