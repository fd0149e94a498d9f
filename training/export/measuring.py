"""Judge held-out examples with an exported critic, loaded as a user would load it."""

import asyncio
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from critic.measuring.statistics import Outcome, figures
from dre.concurrency import gather
from dre.judges import Verdict
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Session
from dre.pipeline.progress import progress_bar
from training.data.examples import REAL, Example

_UNDECIDED = 0.5


def judge_examples(folder: Path, examples: list[Example], title: str) -> list[Verdict]:
    async def judge_all() -> list[Verdict]:
        # No cache: it knows a model by its path, and this path is used again.
        async with Session(CallOptions(no_cache=True)) as session:
            judge = load_judge(f"critic:hf:{folder}", session)

            async def judge_one(each: Example) -> Verdict:
                verdict = await judge.judge(each.case, each.before, each.segment, each.last)
                advance()
                return verdict

            return await gather(judge_one(examples[at]) for at in order)

    # Batches of equal length need little padding.
    order = sorted(range(len(examples)), key=lambda at: len(str(examples[at].messages("reason"))))
    with progress_bar(title, len(examples)) as advance:
        verdicts = dict(zip(order, asyncio.run(judge_all()), strict=True))
    return [verdicts[at] for at in range(len(examples))]


def pick_threshold(examples: list[Example], verdicts: list[Verdict]) -> float:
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


def figures_by_origin(examples: list[Example], verdicts: list[Verdict]) -> dict[str, Any]:
    """An unreadable reply counts as no flag, with a score of one half, and as a format failure."""
    groups = defaultdict(list)
    for example, verdict in zip(examples, verdicts, strict=True):
        for name in [REAL] if example.origin == REAL else ["synthetic", example.origin]:
            groups[name].append((example, verdict))
    order = sorted(groups, key=lambda name: (name != REAL, name != "synthetic", name))
    return {
        name: figures([_outcome(*pair) for pair in groups[name]])
        | {
            "format_failures": sum(v.status == "unknown" for _, v in groups[name])
            / len(groups[name])
        }
        for name in order
    }


def _outcome(example: Example, verdict: Verdict) -> Outcome:
    is_flagged = verdict.status == "dre"
    score = _UNDECIDED if verdict.status == "unknown" else verdict.score
    is_named = is_flagged and example.has_dre
    return Outcome(
        example.table,
        example.has_dre,
        is_flagged,
        float(is_flagged) if score is None else score,
        verdict.findings[0].kind == example.judgment if is_named else None,
    )
