"""Run judges over examples, and score them by segment and by response."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from critic.measuring.statistics import Outcome, figures
from critic.measuring.truth import Example, Truth
from dre.concurrency import gather
from dre.judges import Judge, Verdict, judge_in_order
from dre.llm import Session
from dre.pipeline.progress import progress_bar

BASELINE = 'always "DRE"'
_COSTS = ("calls", "cached_calls", "prompt_tokens", "completion_tokens")


async def measure(judge: Judge, session: Session, examples: list[Example]) -> dict[str, Any]:
    """An annotator is shown gold, as it is when it labels. The result says so."""
    sees_gold = getattr(judge, "reads_gold", True) and any(each.record.gold for each in examples)
    verdicts: list[list[Verdict]] = [[] for _ in examples]
    waiting = zip(examples, verdicts, strict=True)

    async def work() -> None:
        for example, given in waiting:
            case = replace(example.case, gold=example.record.gold) if sees_gold else example.case
            given += await judge_in_order(judge, case, example.segments)
            advance()

    started = time.perf_counter()
    with progress_bar(judge.name, len(examples)) as advance:
        await gather(work() for _ in range(2 * session.options.concurrency))
    costs = {key: sum(usage[key] for usage in session.usage()) for key in _COSTS}
    seconds = time.perf_counter() - started
    about = {"judge": judge.name, "saw_gold": sees_gold, **costs, "seconds": seconds}
    return about | _figures(examples, verdicts)


def baseline(examples: list[Example]) -> dict[str, Any]:
    verdicts = [[Verdict("dre") for _ in example.segments] for example in examples]
    return {
        "judge": BASELINE,
        "saw_gold": False,
        **dict.fromkeys(_COSTS, 0),
        "seconds": 0,
        **_figures(examples, verdicts),
    }


def _figures(examples: list[Example], verdicts: list[list[Verdict]]) -> dict[str, Any]:
    pairs = list(zip(examples, verdicts, strict=True))
    groups = defaultdict(list)
    for example, given in pairs:
        groups[example.group].append((example, given))
    return _levels(pairs) | {
        "groups": [
            {"model": model, "dataset": dataset, **_levels(members)}
            for (model, dataset), members in groups.items()
        ]
    }


def _levels(pairs: list[tuple[Example, list[Verdict]]]) -> dict[str, Any]:
    return {
        "response": figures([_outcome(e.table, e.truth, given) for e, given in pairs]),
        "segment": figures([each for e, given in pairs for each in _segment_outcomes(e, given)]),
    }


def _segment_outcomes(example: Example, verdicts: list[Verdict]) -> Iterator[Outcome]:
    for truth, verdict in zip(example.truths, verdicts, strict=True):
        if truth.has_dre is not None:
            yield _outcome(example.table, truth, [verdict])


def _outcome(table: str, truth: Truth, verdicts: list[Verdict]) -> Outcome:
    statuses = {verdict.status for verdict in verdicts}
    # Keeping a partly judged response only when it is flagged would inflate the recall.
    is_flagged = None if "unknown" in statuses else "dre" in statuses
    score = max(
        (float(v.status == "dre") if v.score is None else v.score for v in verdicts), default=0
    )
    kinds = [finding.kind for verdict in verdicts for finding in verdict.findings]
    # Only the first finding counts, or naming both kinds would always be right.
    has_right_kind = kinds[0] in truth.kinds if kinds and truth.kinds else None
    return Outcome(table, bool(truth.has_dre), is_flagged, score, has_right_kind)
