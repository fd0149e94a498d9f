"""Find each claim's table, judge it there, and say how far it is borne out."""

import re
from dataclasses import dataclass
from itertools import permutations

from dre.audit.results import Claim, Problem
from dre.audit.sentences import Sentence
from dre.audit.sources import Source
from dre.judges import Case, Judge, Verdict
from dre.judges.cells import CellsJudge
from dre.judges.cells.agreement import rounds_to
from dre.judges.cells.mentions import Mention
from dre.judges.cells.sentences import split_sentences
from dre.judges.protocol import Support

_MOST_TABLES = 3
_CLOSE = 0.7  # of the best table's score, for another to be tried too
_MOST_OPERANDS = 6


@dataclass
class _Trial:
    """Offsets count from the start of `Sentence.before`."""

    source: Source
    mentions: list[Mention]
    verdict: Verdict
    supports: list[Support]


class ClaimChecker:
    def __init__(self, judge: Judge, sources: list[Source], by_label: dict[str, Source]) -> None:
        self._judge, self._sources, self._by_label = judge, sources, by_label
        self._cells = judge if isinstance(judge, CellsJudge) else CellsJudge()
        self._cases = {source: Case(source.table) for source in sources}

    async def check(self, sentence: Sentence) -> Claim | None:
        """None for a sentence that states no figure and names nothing in a table."""
        claim = Claim(sentence.written, sentence.place())
        trials = [await self._try(sentence, source) for source in self._candidates(sentence)]
        trials.sort(key=lambda trial: -len(trial.supports))
        if trials and self._judge is not self._cells:
            case, trials = self._cases[trials[0].source], trials[:1]
            trials[0].verdict = await self._judge.judge(case, sentence.before, sentence.text, True)
        if trials:
            self._settle(claim, sentence, trials)
        has_figure = re.search(r"\d", sentence.text) and not sentence.prose.is_heading
        return claim if has_figure or claim.status != "not checkable" or claim.error else None

    def _candidates(self, sentence: Sentence) -> list[Source]:
        if named := [self._by_label[each] for each in sentence.labels if each in self._by_label]:
            return named
        own = {source: _relevance(sentence.text, source) for source in self._sources}
        scores = {
            source: score + _relevance(f"{sentence.heading} . {sentence.before}", source) / 10
            for source, score in own.items()
            if score >= 1
        }
        ranked = sorted(scores, key=lambda source: -scores[source])[:_MOST_TABLES]
        return [each for each in ranked if scores[each] >= _CLOSE * scores[ranked[0]]]

    async def _try(self, sentence: Sentence, source: Source) -> _Trial:
        verdict = await self._cells.judge(self._cases[source], sentence.before, sentence.text, True)
        return _Trial(source, _mentions(sentence.text, source), verdict, verdict.supports or [])

    def _settle(self, claim: Claim, sentence: Sentence, trials: list[_Trial]) -> None:
        shift = len(sentence.before)
        # A sentence may draw on two tables, so what one bears out is no error by another.
        borne_out = {each.start - shift for trial in trials for each in trial.supports}
        for trial in trials:
            for finding in trial.verdict.findings if not claim.problems else ():
                start, end = max(finding.start - shift, 0), max(finding.end - shift, 0)
                if start not in borne_out or self._judge is not self._cells:
                    place, words = sentence.place(start), sentence.text[start:end].strip()
                    note = finding.note or trial.verdict.reason or "the judge found an error"
                    claim.problems.append(
                        Problem(
                            "contradicted claim", place, note, trial.source, finding.cells, words
                        )
                    )
        best = trials[0]
        if claim.problems:
            claim.status, claim.source = "contradicted", claim.problems[0].source
            claim.cells = [cell for problem in claim.problems for cell in problem.cells]
        elif best.verdict.status == "unknown":
            claim.error = best.verdict.error or "the judge gave no verdict"
        elif self._judge is not self._cells or best.supports:
            is_whole = self._judge is not self._cells or not _unchecked(sentence, best, borne_out)
            claim.status = "supported" if is_whole else "partly supported"
            claim.source, claim.cells = best.source, [each.cell for each in best.supports]


def _mentions(text: str, source: Source) -> list[Mention]:
    return [each for part in split_sentences(text, 0, source.index) for each in part.mentions]


def _relevance(text: str, source: Source) -> float:
    """Names count most: a wrong number must not lead a claim away from its table."""
    mentions = {each.keys: each for each in _mentions(text, source)}.values()
    return sum(
        (0.5 if each.is_weak else 1)
        if each.kind == "column"
        else 0
        if each.is_weak
        else 0.3
        if each.is_amount
        else 1
        for each in mentions
        if each.columns or each.located.places
    )


def _unchecked(sentence: Sentence, trial: _Trial, borne_out: set[int]) -> list[Mention]:
    """The figures that are neither cells nor simple sums on the cells that are cited."""
    amounts = (trial.source.index.content(*each.cell).amount for each in trial.supports)
    pairs = permutations([each for each in amounts if each][:_MOST_OPERANDS], 2)
    derived = [f"{abs(x):.6f}" for a, b in pairs for x in (a - b, a + b, a / b, a / b - 1)]
    labels = trial.source.index.measures
    return [
        each
        for each in trial.mentions
        if each.kind in ("number", "figures") and not each.is_year and each.start not in borne_out
        if sentence.text[each.start].isdigit() and not each.located.whole.keys() - labels
        if not any(rounds_to(value, each.keys[0]) for value in derived)
    ]
