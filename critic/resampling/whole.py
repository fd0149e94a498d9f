"""Rejection sampling of whole responses, for APIs that cannot continue text."""

from collections.abc import Awaitable, Callable

from critic.resampling.segments import Bounds, Draft, Judged, Trace
from dre.judges import Case, Judge
from dre.llm import Completion
from dre.pipeline.annotate import judge_in_order
from dre.records.segments import SplitRule, split


async def resample_whole(
    draw: Callable[[Trace], Awaitable[Completion]],
    judge: Judge,
    case: Case,
    bounds: Bounds,
    trace: Trace,
    rule: SplitRule,
) -> None:
    """Fill `trace` with the first response that has no DRE, or else the one with the fewest."""
    tried: list[list[Judged]] = []
    while len(tried) <= bounds.retries and (not tried or trace.tokens < bounds.tokens):
        completion = await draw(trace)
        trace.tokens += completion.completion_tokens
        pieces, start, attempt = split(completion.text, rule), 0, []
        for text, verdict in zip(pieces, await judge_in_order(judge, case, pieces), strict=True):
            is_last = start + len(text) == len(completion.text)
            draft = Draft(text, is_last, is_last and completion.finish == "length")
            attempt.append(Judged(draft, verdict))
            trace.attempts.append((start, attempt[-1]))
            trace.hints += [finding.note for finding in verdict.findings]
            start += len(text)
        tried.append(attempt)
        trace.kept = min(tried, key=_badness)
        # A first draw that is cut off is no DRE, but a retry has to do better than the fault.
        if not _faults(trace.kept):
            return


def _faults(attempt: list[Judged]) -> int:
    return sum(judged.verdict.status == "dre" for judged in attempt)


def _badness(attempt: list[Judged]) -> tuple[bool, int]:
    return not attempt or attempt[-1].draft.is_barren, _faults(attempt)
