"""Rejection sampling of whole responses, for models that cannot continue text."""

from collections.abc import Awaitable, Callable

from critic.resampling.bounds import Bounds
from critic.resampling.segments import Draft, Judged, Trace
from dre.judges import Case, Judge, Verdict, judge_in_order
from dre.llm import CallFailed, Completion
from dre.records.segments import SplitRule, split
from dre.text.reasoning import split_reasoning


class UnusableSample(CallFailed):
    """This sample cannot stand for the response, but the next one may."""


async def resample_whole(
    sample: Callable[[Trace], Awaitable[Completion]],
    judge: Judge,
    case: Case,
    bounds: Bounds,
    trace: Trace,
    rule: SplitRule,
) -> None:
    """Fill `trace` with the first response that has no DRE, or else the one with the fewest."""
    trace.is_whole, trace.kept = True, []
    for number in range(bounds.retries + 1):
        try:
            completion = await sample(trace)
        except UnusableSample:
            if not number:
                raise
            continue
        trace.tokens += completion.completion_tokens
        attempt = await _judged(completion, judge, case, trace, rule)
        if not number or _rank(attempt) < _rank(trace.kept):
            trace.kept, trace.kept_call = attempt, trace.calls - 1
        # A first sample that is cut off has no DRE, so it stands, as it would without us.
        if not _faults(trace.kept) or trace.tokens >= bounds.tokens:
            return


async def _judged(
    completion: Completion, judge: Judge, case: Case, trace: Trace, rule: SplitRule
) -> list[Judged]:
    whole = completion.text
    is_cut_off = completion.finish == "length" or split_reasoning(whole).cut_off
    if not whole.strip():
        return [Judged(Draft(whole, True, is_cut_off), Verdict("unknown"))]
    pieces, start, attempt = split(whole, rule), 0, []
    for text, verdict in zip(pieces, await judge_in_order(judge, case, pieces), strict=True):
        is_last = start + len(text) == len(whole)
        attempt.append(Judged(Draft(text, is_last, is_last and is_cut_off), verdict))
        trace.attempts.append((start, attempt[-1]))
        trace.hints += [finding.note for finding in verdict.findings]
        start += len(text)
    return attempt


def _faults(attempt: list[Judged]) -> int:
    return sum(judged.verdict.status == "dre" for judged in attempt)


def _rank(attempt: list[Judged]) -> tuple[bool, int]:
    """Lower is better."""
    return attempt[-1].draft.lacks_answer, _faults(attempt)
