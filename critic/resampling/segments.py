"""Rejection sampling: judge each segment, and sample a faulty one again from the accepted text."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from critic.resampling.bounds import Bounds
from dre.judges import Case, Judge, Verdict


class Draft(NamedTuple):
    text: str
    is_last: bool
    is_cut_off: bool = False

    @property
    def lacks_answer(self) -> bool:
        """It is empty or cut off, which is no better than a DRE."""
        return self.is_cut_off or not self.text.strip()


class Judged(NamedTuple):
    draft: Draft
    verdict: Verdict


@dataclass
class Trace:
    """The attempts behind one response, and what they cost."""

    kept: list[Judged] = field(default_factory=list)
    attempts: list[tuple[int, Judged]] = field(default_factory=list)  # with their offsets
    hints: list[str] = field(default_factory=list)  # the notes of what was rejected
    last_whole: list[Judged] = field(default_factory=list)  # to fall back on, if a retry fails
    calls: int = 0
    tokens: int = 0
    prompt_tokens: int = 0
    is_whole: bool = False  # whole responses were resampled
    kept_call: int = 0  # then the call that wrote `kept`
    error: str | None = None  # why resampling stopped early

    @property
    def text(self) -> str:
        return "".join(judged.draft.text for judged in self.kept)

    @property
    def is_finished(self) -> bool:
        return bool(self.kept) and self.kept[-1].draft.is_last


# Streams the segments that follow `trace.text`, and adds their tokens to the trace.
Drafts = Callable[[Trace], AsyncGenerator[Draft, None]]


async def resample_segments(
    drafts: Drafts,
    judge: Judge,
    case: Case,
    bounds: Bounds,
    trace: Trace,
    publish: Callable[[str], Awaitable[None]] | None = None,
) -> None:
    """Fill `trace`. Text given to `publish` has been seen, so it is never rewound."""
    kept, rejections = trace.kept, _Rejections(bounds.retries)
    max_segments = bounds.segments or float("inf")
    while not trace.is_finished and len(kept) < max_segments:
        async with aclosing(drafts(trace)) as stream:  # closing it cancels the generation
            async for draft in stream:
                before = trace.text
                judged = Judged(draft, await judge.judge(case, before, draft.text, draft.is_last))
                trace.attempts.append((len(before), judged))
                kept.append(judged)
                if draft.is_last and not draft.lacks_answer:
                    trace.last_whole = list(kept)
                is_faulty = judged.verdict.status == "dre"
                is_poor_retry = draft.lacks_answer and rejections.has_tried(len(kept) - 1)
                if (is_faulty and trace.tokens < bounds.tokens) or is_poor_retry:
                    trace.hints += [finding.note for finding in judged.verdict.findings]
                    rejections.rewind(kept)
                if publish and trace.text != before:
                    rejections.fixed = len(kept)
                    await publish(trace.text[len(before) :])
                if not kept or kept[-1] is not judged or len(kept) >= max_segments:
                    break


class _Rejections:
    def __init__(self, retries: int) -> None:
        self.fixed = 0  # segments that can no longer be rewound
        self._retries = retries
        self._by_start: dict[int, list[list[Judged]]] = {}

    def has_tried(self, position: int) -> bool:
        return position >= self.fixed and position in self._by_start

    def rewind(self, kept: list[Judged]) -> None:
        """Drop the faulty text. If its retries are spent, put its best attempt in its place."""
        start = max(_first_faulty(kept), self.fixed)
        self._by_start = {at: tried for at, tried in self._by_start.items() if at <= start}
        tried = self._by_start.setdefault(start, [])
        tried.append(kept[start:])
        del kept[start:]
        if len(tried) > self._retries:
            kept.extend(min(tried[::-1], key=_rank))  # on a tie, the one that is still streaming
            self.fixed = len(kept)


def _first_faulty(kept: list[Judged]) -> int:
    """The segment in which the last one's earliest finding starts, such as a list's first item."""
    findings = kept[-1].verdict.findings
    ends = accumulate(len(judged.draft.text) for judged in kept[:-1])
    start = min((finding.start for finding in findings), default=float("inf"))
    return sum(end <= start for end in ends)


def _rank(attempt: list[Judged]) -> tuple[bool, int, float]:
    """Lower is better."""
    draft, verdict = attempt[-1]
    return draft.lacks_answer, len(verdict.findings), verdict.score or 0
