"""Judge held-out examples with an exported critic, loaded as a user would load it."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from critic.measuring.statistics import Outcome, figures
from dre.concurrency import gather, run_blocking
from dre.io.versioned import Stored
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Session
from dre.pipeline.progress import progress_bar
from training.data.examples import REAL, Example

_UNDECIDED = 0.5


class Judged(NamedTuple):
    """The critic's judgment of one example. None where its reply could not be read."""

    judgment: str | None
    score: float | None = None

    @property
    def is_flagged(self) -> bool:
        return self.judgment not in (None, "clean")


class Judgments(Stored):
    """Of a set's examples, in order."""

    judgments: list[Judged]


def judge_examples(
    judge_string: str, examples: list[Example], title: str, concurrency: int = 256
) -> list[Judged]:
    async def judge_all() -> list[Judged]:
        async with Session(CallOptions(concurrency=concurrency, no_cache=True)) as session:
            judge = load_judge(judge_string, session)

            async def judge_one(each: Example) -> Judged:
                verdict = await judge.judge(each.case, each.before, each.segment, each.last)
                advance()
                if verdict.status == "unknown":
                    return Judged(None)
                return Judged(next((f.kind for f in verdict.findings), "clean"), verdict.score)

            return await gather(judge_one(examples[at]) for at in order)

    # Batches of equal length need little padding.
    order = sorted(range(len(examples)), key=lambda at: len(str(examples[at].messages("reason"))))
    with progress_bar(title, len(examples)) as advance:
        judged = dict(zip(order, run_blocking(judge_all()), strict=True))
    return [judged[at] for at in range(len(examples))]


def pick_threshold(examples: list[Example], verdicts: list[Judged]) -> float:
    """The one with the best balanced accuracy. The best F1 would have a weak critic flag all."""
    scored = [
        (v.score, e.has_dre) for e, v in zip(examples, verdicts, strict=True) if v.score is not None
    ]
    faulty = [score for score, has_dre in scored if has_dre]
    clean = [score for score, has_dre in scored if not has_dre]
    if not faulty or not clean:
        return _UNDECIDED

    def merit(threshold: float) -> tuple[float, float]:
        caught = sum(score >= threshold for score in faulty) * len(clean)
        alarms = sum(score >= threshold for score in clean) * len(faulty)
        return caught - alarms, -abs(threshold - _UNDECIDED)

    scores = sorted({*faulty, *clean})
    between = [(low + high) / 2 for low, high in pairwise(scores)]
    return max([_UNDECIDED, *between], key=merit)


def origins_of(example: Example) -> list[str]:
    return [REAL] if example.origin == REAL else ["synthetic", example.origin]


def figures_by(
    names_of: Callable[[Example], list[str]], examples: list[Example], judged: list[Judged]
) -> dict[str, Any]:
    """An unreadable reply counts as no flag, with a score of one half, and as a format failure."""
    groups = defaultdict(list)
    for example, each in zip(examples, judged, strict=True):
        for name in names_of(example):
            groups[name].append((example, each))
    return {
        name: figures([_outcome(*pair) for pair in pairs])
        | {"format_failures": sum(each.judgment is None for _, each in pairs) / len(pairs)}
        for name, pairs in sorted(
            groups.items(), key=lambda item: (item[0] != REAL, item[0] != "synthetic", item[0])
        )
    }


def _outcome(example: Example, judged: Judged) -> Outcome:
    written = _UNDECIDED if judged.judgment is None else float(judged.is_flagged)
    is_named = judged.is_flagged and example.has_dre
    return Outcome(
        example.table,
        example.has_dre,
        judged.is_flagged,
        written if judged.score is None else judged.score,
        judged.judgment == example.judgment if is_named else None,
    )
