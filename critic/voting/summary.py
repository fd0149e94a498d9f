"""How the filtered vote compares with the simpler ways to pick an answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from critic.voting.selection import (
    answered,
    filtered_majority,
    least_faulty,
    majority,
    weighted_majority,
)
from critic.voting.stage import ballots_of, vote_for
from critic.voting.stored import has_unknown
from dre.evaluation.intervals import Proportion, mean_difference
from dre.records import Record

METHODS = {
    "average": "Average",
    "filter": "Filter",
    "majority": "Majority",
    "filter_majority": "Filter, then majority",
    "weighted": "Weighted by score",
    "oracle": "Oracle",
}
JUDGED_METHODS = ("filter", "filter_majority", "weighted")
_COUNTS = (
    *("n", "graded", "responses", "judge_calls", "unknown"),
    *("failed", "failed_responses", "no_answer"),
)


def summarize_votes(records: Iterable[Record]) -> dict[str, Any]:
    """Each method's accuracy, and its paired gain over the majority. A question counts once."""
    accuracies = {method: Proportion() for method in METHODS}
    gains: dict[str, dict[str, list[float]]] = {each: defaultdict(list) for each in JUDGED_METHODS}
    counts, is_oracle = Counter[str](), False
    for record in records:
        counts.update(_counts(record))
        is_oracle |= bool(record.vote and record.vote.oracle)
        if any(response.correct is not None for response in record.responses):
            counts["graded"] += 1
            table, own = "".join(each.digest() for each in record.tables), _accuracies(record)
            for method, accuracy in own.items():
                accuracies[method].add(table, accuracy)
                if method in gains:
                    gains[method][table].append(accuracy - own["majority"])
    return {
        **{method: asdict(rate.estimate()) for method, rate in accuracies.items()},
        "gain_over_majority": {name: asdict(mean_difference(by)) for name, by in gains.items()},
        "oracle_judge": is_oracle,
        **{name: counts[name] for name in _COUNTS},
    }


def _counts(record: Record) -> dict[str, int]:
    responses, vote = record.responses, record.vote
    written = [response for response in responses if not response.failure]
    return {
        "n": bool(responses),
        "responses": len(responses),
        "judge_calls": (vote and vote.judge_calls) or sum(len(r.segments) for r in responses),
        "unknown": sum(
            has_unknown(r) or (r.status == "unknown" and bool(r.answer)) for r in written
        ),
        "failed": bool(vote and vote.error) + sum(r.has_failed_call for r in written),
        "failed_responses": len(responses) - len(written),
        "no_answer": sum(not response.answer for response in written),
    }


def _accuracies(record: Record) -> dict[str, float]:
    ballots = ballots_of(record)
    keys, marks = [b.answer for b in ballots], [r.correct for r in record.responses]

    def is_right(winner: int | None) -> bool:
        return bool(vote_for(record, keys, winner).correct)

    without_verdicts = {
        "average": fmean(mark for mark in marks if mark is not None),
        "majority": is_right(majority(ballots, answered(ballots))),
        "oracle": any(marks),
    }
    if record.vote and record.vote.judge_calls is not None:  # lazy: the rest cannot be known
        return without_verdicts | {"filter_majority": bool(record.vote.correct)}
    return without_verdicts | {
        "filter": fmean([bool(marks[index]) for index in least_faulty(ballots)] or [0]),
        "filter_majority": is_right(filtered_majority(ballots)),
        "weighted": is_right(weighted_majority(ballots)),
    }
